#include "runtime/memory/admission.h"

#include "base/clock.h"
#include "base/hash.h"
#include "runtime/data/columns.h"
#include "runtime/data/loading.h"
#include "runtime/data/missing.h"
#include "runtime/data/tables.h"
#include "runtime/island_kernels.h"
#include "runtime/memory/allocation.h"
#include "runtime/ranks.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static const double RETRY_SECONDS = 0.1; /* and up to three times as much, at random */

/* A plan that is cut to what is free leaves the lesser of these to others. */
enum { FREE_MARGIN = 64 << 20, FREE_PER_MARGIN = 16 };

typedef struct Admission {
    Deployment *deployment;
    Text *warnings;
    bool by_free_memory; /* plan for what is free now, and not for the whole card */
    bool is_blocked;     /* in this attempt, a card of some rank is full or busy */
    bool is_measured, has_waited;
    double speeds[MOST_DEVICES];       /* by active device, as is the next */
    char shortages[MOST_DEVICES][256]; /* why it cannot be had now, or "" */
} Admission;

/* ---- The plan ---- */

/* What the process has on a device's card already, by the plan's own measure. */
static int64_t present_bytes(const ActiveDevice *active)
{
    const PoolDevice *home = active->home;
    const Pool *pool = active->deployment->pool;
    bool has_context = false;
    for (int i = 0; i < pool_size(pool); i++)
        has_context |= share_a_card(&home->name, &pool->devices[i].name) && pool->devices[i].device;
    return arena_card_bytes(home->name.ordinal) + home->unforeseen +
           (has_context ? plan_card_need(&active->deployment->plan, active->index).context : 0);
}

/* Data that is on the card and that the plan will use again does not count as taken. */
static void describe_card(const ActiveDevice *active)
{
    const Deployment *deployment = active->deployment;
    const PoolDevice *home = active->home;
    const int64_t limit = deployment->pool->memory.limit;
    DevicePlan *plan = active->plan;
    plan->stack_bytes = binary_stack_bytes(active->binary);
    plan->allowed = smaller(limit, home->card.total_bytes / home->ranks_on_card);
    plan->allowed_by = plan->allowed == limit    ? "memory.limit allows"
                       : home->ranks_on_card > 1 ? "this rank's part of the card is"
                                                 : "the card has";
    plan->taken = arena_card_bytes(home->name.ordinal) + home->unforeseen;
    for (int i = 0; i < deployment->count; i++) {
        const ActiveDevice *other = &deployment->active[i];
        if (share_a_card(&home->name, &other->home->name))
            plan->taken -= columns_present_bytes(other) + tables_present_bytes(other);
    }
}

static void limit_to_free(const ActiveDevice *active)
{
    int64_t free_bytes = 0;
    gpu_free_bytes(&active->home->name, &free_bytes, &(starling_error){0});
    free_bytes -= smaller(FREE_MARGIN, free_bytes / FREE_PER_MARGIN);
    const int64_t usable = free_bytes / active->home->ranks_on_card + present_bytes(active);
    if (usable < active->plan->allowed) {
        active->plan->allowed = usable;
        active->plan->allowed_by = "it can have only";
    }
}

/* Plans for the devices as they are now, with whatever data is on them. */
static int plan_as_is(const Admission *admission, starling_error *error)
{
    Deployment *deployment = admission->deployment;
    Plan *plan = &deployment->plan;
    *plan = (Plan){deployment->cost,
                   deployment->layout,
                   places_rows(deployment->layout) ? deployment_rows(deployment) : 0,
                   plan->workload,
                   deployment->work ? deployment->work->footprint : NULL,
                   deployment->pool->cluster,
                   deployment->pool->memory.placement,
                   .count = deployment->count};
    for (int i = 0; i < plan->count; i++) {
        const PoolDevice *home = deployment->active[i].home;
        plan->devices[i] = (DevicePlan){&home->name, &home->card,
                                        .speed = admission->is_measured ? admission->speeds[i] : 1};
        if (is_gpu(&home->name))
            describe_card(&deployment->active[i]);
    }
    for (int i = 0; admission->by_free_memory && i < plan->count; i++)
        if (is_gpu(plan->devices[i].name))
            limit_to_free(&deployment->active[i]);
    return plan_make(plan, error);
}

/* Whole replicas may stay beside other problems' data. Anything else starts from empty devices. */
static int plan_code_as_is(const Admission *admission, starling_error *error)
{
    Deployment *deployment = admission->deployment;
    Pool *pool = deployment->pool;
    TRY(deployment_compile(deployment, error));
    pool_release(pool, deployment->user.release, deployment);
    TRY(plan_as_is(admission, error));
    bool must_evict =
        deployment_is_spread(deployment) || plan_check(&deployment->plan, &(starling_error){0});
    for (int i = 0; i < deployment->count; i++)
        must_evict |= deployment->active[i].home->table_count + deployment->layout->table_count >
                      COUNT_OF(pool->devices->tables);
    for (int i = 0; i < pool_size(pool); i++)
        must_evict |= pool->devices[i].shard.is_spread;
    TRY(cluster_any(pool->cluster, &must_evict, error));
    if (!must_evict)
        return 0;
    pool_evict(pool);
    return plan_as_is(admission, error);
}

/* Islands are given up before anything else is. */
static int make_plan(const Admission *admission, starling_error *error)
{
    Deployment *deployment = admission->deployment;
    TRY(island_kernels_choose(deployment, true, error));
    TRY(plan_code_as_is(admission, error));
    if (!deployment->layout->islands.axes)
        return 0;
    bool lacks_room = (deployment_is_spread(deployment) && !deployment->plan.wanted) ||
                      plan_check(&deployment->plan, &(starling_error){0});
    TRY(cluster_any(deployment->pool->cluster, &lacks_room, error));
    if (!lacks_room)
        return 0;
    TRY(island_kernels_choose(deployment, false, error));
    return plan_code_as_is(admission, error);
}

/* ---- One attempt ---- */

static void note_shortage(Admission *admission, int index, const char *reason)
{
    snprintf(admission->shortages[index], sizeof admission->shortages[index], "%s: %.200s",
             admission->deployment->active[index].home->name.text, reason);
}

/* Looks without touching the card, where the driver allows that. */
static void check_free_memory(Admission *admission, const ActiveDevice *active)
{
    const int64_t spare = gpu_spare_bytes(&active->home->name);
    const int64_t needed =
        plan_card_need(&active->deployment->plan, active->index).total - present_bytes(active);
    if (spare < 0 || needed <= spare)
        return;
    char reason[128];
    snprintf(reason, sizeof reason, "the job needs %s, and %s is free", number_bytes(needed).text,
             number_bytes(spare).text);
    note_shortage(admission, active->index, reason);
}

/* Takes the `status` of a step. A GPU that was busy or out of memory is a shortage and no failure.
 * Sets `is_blocked` if any rank has one. */
static int review(Admission *admission, int status, starling_error *error)
{
    const Deployment *deployment = admission->deployment;
    for (int i = 0; i < deployment->count; i++) {
        const PoolDevice *home = deployment->active[i].home;
        if (status && home->error.status == STARLING_NO_RESOURCE && is_gpu(&home->name))
            note_shortage(admission, i, home->error.message);
        admission->is_blocked |= *admission->shortages[i] != 0;
    }
    if (status && (status != STARLING_NO_RESOURCE || !admission->is_blocked))
        return status;
    return cluster_any(deployment->pool->cluster, &admission->is_blocked, error);
}

/* Under a cap, the driver has the last word on the context, and on what the host program holds.
 * Says whether it counts more than the plan did. */
static bool find_unforeseen(const Deployment *deployment)
{
    bool found = false;
    for (int i = 0; deployment->pool->memory.limit < INT64_MAX && i < deployment->count; i++) {
        PoolDevice *home = deployment->active[i].home;
        const int64_t excess = gpu_process_bytes(&home->name) -
                               present_bytes(&deployment->active[i]) -
                               plan_card_need(&deployment->plan, i).local;
        home->unforeseen += larger(excess, 0);
        found |= excess > 0;
    }
    return found;
}

/* The open devices may tell more than the plan knew: their real contexts, and their speeds. */
static int refine_plan(Admission *admission, starling_error *error)
{
    Deployment *deployment = admission->deployment;
    bool is_stale = find_unforeseen(deployment), measured = false;
    TRY(cluster_any(deployment->pool->cluster, &is_stale, error));
    if (!admission->is_measured)
        TRY(review(admission, allocation_measure(deployment, &measured, error), error));
    if (admission->is_blocked || (!is_stale && !measured))
        return 0;
    for (int i = 0; measured && i < deployment->count; i++)
        admission->speeds[i] = deployment->plan.devices[i].speed;
    admission->is_measured |= measured;
    TRY(make_plan(admission, error));
    TRY(plan_check(&deployment->plan, error));
    return review(admission, deployment_load_code(deployment, error), error);
}

/* Takes the devices and the memory, or else sets `is_blocked`. */
static int attempt(Admission *admission, starling_error *error)
{
    Deployment *deployment = admission->deployment;
    admission->is_blocked = false;
    TRY(make_plan(admission, error));
    for (int i = 0; i < deployment->count; i++) {
        *admission->shortages[i] = 0;
        const int status = plan_check_device(&deployment->plan, i, error);
        if (status && !admission->by_free_memory)
            return status;
        if (status)
            note_shortage(admission, i, error->message);
        check_free_memory(admission, &deployment->active[i]);
    }
    TRY(review(admission, 0, error));
    if (!admission->is_blocked)
        TRY(review(admission, deployment_load_code(deployment, error), error));
    if (!admission->is_blocked)
        TRY(refine_plan(admission, error));
    return admission->is_blocked ? 0 : review(admission, allocation_take(deployment, error), error);
}

/* ---- When cards are full or busy ---- */

/* NULL if the shortage is on another rank. */
static const char *first_shortage(const Admission *admission)
{
    for (int i = 0; i < admission->deployment->count; i++)
        if (*admission->shortages[i])
            return admission->shortages[i];
    return NULL;
}

/* Warns of each device that is short, and goes on with `others`. */
static void replace_devices(const Admission *admission, const DeviceNumbers *others)
{
    for (int i = 0; i < admission->deployment->count; i++)
        if (*admission->shortages[i])
            text_format(admission->warnings, "left out %s\n", admission->shortages[i]);
    deployment_activate(admission->deployment, others);
}

/* Returns false if the job named its cards, or if all or none of them are short. */
static bool leave_out_short(const Admission *admission)
{
    const Deployment *deployment = admission->deployment;
    DeviceNumbers kept = {0};
    for (int i = 0; i < deployment->count; i++)
        if (!*admission->shortages[i])
            kept.numbers[kept.count++] =
                (int)(deployment->active[i].home - deployment->pool->devices);
    if (!deployment->pool->has_fallback || !kept.count || kept.count == deployment->count)
        return false;
    replace_devices(admission, &kept);
    return true;
}

/* The pause is random, so that jobs which collided do not try again together. */
static int pause_before_retry(Admission *admission, double seconds_left, starling_error *error)
{
    const char *reason = first_shortage(admission);
    char notice[400];
    snprintf(notice, sizeof notice, "waiting up to %.0f s more for %s", ceil(seconds_left),
             reason ? reason : "another rank's GPU");
    admission->has_waited = true;
    if (pool_announce(admission->deployment->pool, notice))
        return FAIL(error, STARLING_NO_RESOURCE, "stopped while %s", notice);
    const double chance =
        (double)(hash_step((uint64_t)getpid(), (uint64_t)(1e9 * clock_seconds())) % 1000) / 1000;
    usleep((useconds_t)(1e6 * fmin(RETRY_SECONDS * (1 + 2 * chance), fmax(seconds_left, 0))));
    return 0;
}

/* The last resort of a job that named no device and did not ask to wait. Any other job fails. */
static int fall_back_to_cpu(const Admission *admission, starling_error *error)
{
    const Deployment *deployment = admission->deployment;
    const Pool *pool = deployment->pool;
    if (pool->has_fallback && !admission->has_waited && pool->cluster->link.size == 1 &&
        is_gpu(&deployment->active[0].home->name) && cost_runs_on_cpus(deployment->cost)) {
        pool_announce(pool, "every GPU is full or busy, so the CPU stands in");
        replace_devices(admission, &(DeviceNumbers){{pool->count}, 1});
        return 0;
    }
    const char *reason = first_shortage(admission);
    const char *advice = admission->has_waited ? "memory.wait_seconds has run out"
                                               : "memory.wait_seconds can wait for it";
    const int status = reason ? FAIL(error, STARLING_NO_RESOURCE, "%s. %s", reason, advice) : 0;
    TRY(cluster_agree(pool->cluster, status, error));
    return FAIL(error, STARLING_NO_RESOURCE, "a GPU is full or busy");
}

/* Tries fewer cards, then waiting, then a plan for the memory that is free, and then the CPU. */
static int take_devices(Admission *admission, starling_error *error)
{
    Deployment *deployment = admission->deployment;
    Pool *pool = deployment->pool;
    const double deadline = clock_seconds() + pool->memory.wait_seconds;
    for (;;) {
        TRY(attempt(admission, error));
        if (!admission->is_blocked)
            return 0;
        pool_close_devices(pool);
        admission->is_measured = false;
        bool has_fewer = leave_out_short(admission), has_time = clock_seconds() < deadline;
        TRY(cluster_any(pool->cluster, &has_fewer, error));
        TRY(cluster_any(pool->cluster, &has_time, error));
        if (has_fewer)
            continue;
        if (!has_time && admission->by_free_memory) {
            TRY(fall_back_to_cpu(admission, error));
            continue;
        }
        /* A job that would stream even on an empty card has little to wait for. */
        const bool streams =
            !admission->by_free_memory && deployment->plan.placement == PLACE_STREAM;
        if (has_time && !streams)
            TRY(pause_before_retry(admission, deadline - clock_seconds(), error));
        admission->by_free_memory = !has_time || streams;
        text_free(admission->warnings);
        deployment_activate(deployment, &deployment->wanted);
    }
}

/* ---- The whole admission ---- */

static void warn_of_devices(const Deployment *deployment, Text *warnings)
{
    const ActiveDevice *first = deployment->active, *unlike = NULL;
    bool is_estimated = false;
    for (const ActiveDevice *active = first; active < first + deployment->count; active++) {
        unlike = !unlike && active->binary != first->binary ? active : unlike;
        is_estimated |= deployment->pool->memory.limit < INT64_MAX && is_gpu(&active->home->name) &&
                        gpu_process_bytes(&active->home->name) < 0;
    }
    if (unlike)
        text_format(warnings,
                    "%s and %s are unlike, so the result's last bits may vary between runs\n",
                    first->home->name.text, unlike->home->name.text);
    if (is_estimated)
        text_add(warnings, "the driver gives no figure for this process, so memory.limit counts an "
                           "estimate of the context\n");
}

int admission_run(Deployment *deployment, Text *warnings, starling_error *error)
{
    Pool *pool = deployment->pool;
    deployment_activate(deployment, &deployment->wanted);
    TRY(island_kernels_choose(deployment, true, error));
    TRY(deployment_prefer_what_compiles(deployment, error));
    TRY(deployment_compile(deployment, error));

    /* The plan needs the number of rows, which a text table gives only once it is parsed. */
    double start = clock_seconds();
    deployment->watched_seconds = 0;
    TRY(loading_select(deployment, error));
    if (pool->rows && !dataset_is_counted(pool->rows))
        TRY(loading_prepare(deployment, error));
    TRY(ranks_compare_costs(deployment, error));
    deployment->load_seconds += clock_seconds() - start;

    TRY(ranks_count_sharers(pool, error));
    TRY(take_devices(&(Admission){deployment, .warnings = warnings}, error));
    warn_of_devices(deployment, warnings);
    bool suit = false;
    TRY(island_kernels_suit(deployment, &suit, error));
    if (suit && !deployment->layout->islands.axes)
        text_add(warnings, NO_ROOM_FOR_ISLANDS);

    start = clock_seconds();
    TRY(tables_load(deployment, error));
    TRY(columns_load(deployment, error));
    if (!deployment->layout->each.axes)
        TRY(missing_describe(deployment, error));
    if (pool->cluster->link.size > 1)
        TRY(ranks_compare_data(deployment, warnings, error));
    if (deployment->layout->has_rows || deployment->layout->table_count)
        deployment->load_seconds += clock_seconds() - start;
    return 0;
}

int admission_end(Deployment *deployment, int status, Text *warnings)
{
    Pool *pool = deployment->pool;
    for (int i = 0; i < deployment->layout->column_count; i++)
        dataset_release(pool->rows, deployment->layout->columns[i]);
    /* Without code it has taken nothing, unless it needs none. */
    if (status && (deployment->active[0].code || !deployment->work))
        pool_evict(pool);
    deployment->user.is_ready = !status;
    if (!strstr(text_string(&pool->warnings), text_string(warnings)))
        text_add(&pool->warnings, text_string(warnings));
    text_free(warnings);
    return status;
}
