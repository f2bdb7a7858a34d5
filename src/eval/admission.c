/* Gets a problem its devices, within the memory cap and beside other processes.
 *
 * A plan is made from the limits alone, so one that cannot fit is refused at once. Then everything
 * is taken in one attempt. If any card lacks the room, all is given back before the wait, so two
 * jobs can never each hold what the other needs. */
#include "base/clock.h"
#include "base/hash.h"
#include "eval/copies.h"
#include "eval/loading.h"
#include "eval/ranks.h"
#include "eval/replicas.h"
#include "eval/tables.h"
#include "eval/upload.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static const double RETRY_SECONDS = 0.1; /* and up to three times as much, at random */

/* A plan that is cut to what is free leaves the lesser of these to others. */
enum { FREE_MARGIN = 64 << 20, FREE_PER_MARGIN = 16 };

typedef struct Admission {
    Problem *problem;
    bool by_free_memory; /* plan for what is free now, and not for the whole card */
    bool is_measured, has_waited;
    bool is_short[MOST_DEVICES]; /* by seat, as is the next */
    double speeds[MOST_DEVICES];
    char reasons[MOST_DEVICES][256];
} Admission;

/* What the process has on a seat's card already, by the plan's own measure. */
static int64_t present_bytes(const Problem *problem, int seat)
{
    const Member *own = problem_member(problem, seat);
    const Pool *pool = problem->pool;
    bool has_context = false;
    for (int i = 0; i < pool_members(pool); i++)
        has_context |= share_a_card(&own->name, &pool->members[i].name) && pool->members[i].device;
    return arena_card_bytes(own->name.ordinal) + own->unforeseen +
           (has_context ? plan_card_need(&problem->plan, seat).context : 0);
}

static void describe_berth(const Admission *admission, int seat, Berth *berth)
{
    const Problem *problem = admission->problem;
    const Member *member = problem_member(problem, seat);
    const int64_t limit = problem->pool->memory.limit;
    *berth = (Berth){&member->name, &member->card,
                     .speed = admission->is_measured ? admission->speeds[seat] : 1};
    if (member->name.processor == PROCESSOR_CPU)
        return;
    berth->stack_bytes = cubin_stack_bytes(settle_binary(problem, problem->members[seat]));
    berth->allowed = smaller(limit, member->card.total_bytes / member->ranks_on_card);
    berth->allowed_by = berth->allowed == limit     ? "memory.limit allows"
                        : member->ranks_on_card > 1 ? "this rank's part of the card is"
                                                    : "the card has";
    berth->taken = arena_card_bytes(member->name.ordinal) + member->unforeseen;
    for (int other = 0; other < problem->seat_count; other++)
        if (share_a_card(&member->name, &problem_member(problem, other)->name))
            berth->taken -= replicas_present_bytes(problem, problem->members[other]) +
                            tables_present_bytes(problem, problem->members[other]);
}

static void limit_to_free(Problem *problem, int seat)
{
    Berth *berth = &problem->plan.berths[seat];
    int64_t free_bytes = 0;
    starling_error full;
    if (berth->name->processor == PROCESSOR_CPU)
        return;
    cuda_free_bytes(berth->name->ordinal, &free_bytes, &full);
    const int64_t usable = (free_bytes - smaller(FREE_MARGIN, free_bytes / FREE_PER_MARGIN)) /
                               problem_member(problem, seat)->ranks_on_card +
                           present_bytes(problem, seat);
    if (usable < berth->allowed) {
        berth->allowed = usable;
        berth->allowed_by = "it can have only";
    }
}

static int draw_up(const Admission *admission, starling_error *error)
{
    Problem *problem = admission->problem;
    Plan *plan = &problem->plan;
    *plan = (Plan){problem->cost,
                   &problem->layout,
                   problem_rows(problem),
                   plan->workload,
                   problem->pool->cluster,
                   problem->pool->memory.placement,
                   .count = problem->seat_count};
    for (int seat = 0; seat < plan->count; seat++)
        describe_berth(admission, seat, &plan->berths[seat]);
    for (int seat = 0; admission->by_free_memory && seat < plan->count; seat++)
        limit_to_free(problem, seat);
    return plan_make(plan, error);
}

/* Whole replicas may stay beside other problems' data. Anything else starts from empty devices. */
static int make_plan(const Admission *admission, starling_error *error)
{
    Problem *problem = admission->problem;
    Pool *pool = problem->pool;
    TRY(settle_compile(problem, error));
    pool_release(pool, problem_leave, problem);
    TRY(draw_up(admission, error));
    starling_error misfit;
    bool must_evict = problem_is_spread(problem) || plan_check(&problem->plan, &misfit) ||
                      !tables_can_be_listed(problem);
    for (int i = 0; i < pool_members(pool); i++)
        must_evict |= pool->members[i].holding.is_spread;
    TRY(cluster_any(pool->cluster, &must_evict, error));
    if (!must_evict)
        return 0;
    pool_evict(pool);
    return draw_up(admission, error);
}

static void mark_short(Admission *admission, int seat, const char *reason)
{
    admission->is_short[seat] = true;
    snprintf(admission->reasons[seat], sizeof admission->reasons[seat], "%s: %.200s",
             problem_member(admission->problem, seat)->name.text, reason);
}

/* Looks without touching the cards, where the driver allows that. */
static void find_full_cards(Admission *admission)
{
    const Problem *problem = admission->problem;
    for (int seat = 0; seat < problem->seat_count; seat++) {
        const DeviceName *name = &problem_member(problem, seat)->name;
        const int64_t spare =
            name->processor == PROCESSOR_GPU ? cuda_spare_bytes(name->ordinal) : -1;
        if (spare < 0)
            continue;
        const int64_t needed =
            plan_card_need(&problem->plan, seat).total - present_bytes(problem, seat);
        if (needed <= spare)
            continue;
        char reason[128];
        snprintf(reason, sizeof reason, "the job needs %s, and %s is free",
                 number_bytes(needed).text, number_bytes(spare).text);
        mark_short(admission, seat, reason);
    }
}

/* Turns a step's lack of a GPU or its memory into marks, and says whether any rank has one. */
static int review(Admission *admission, int status, bool *is_blocked, starling_error *error)
{
    const Problem *problem = admission->problem;
    for (int seat = 0; seat < problem->seat_count; seat++) {
        const Member *member = problem_member(problem, seat);
        if (status && member->error.status == STARLING_NO_RESOURCE &&
            member->name.processor == PROCESSOR_GPU)
            mark_short(admission, seat, member->error.message);
        *is_blocked |= admission->is_short[seat];
    }
    if (status && (status != STARLING_NO_RESOURCE || !*is_blocked))
        return status;
    return cluster_any(problem->pool->cluster, is_blocked, error);
}

/* Under a cap, the driver has the last word on the context, and on what the host program holds. */
static bool find_unforeseen(const Problem *problem)
{
    bool found = false;
    for (int seat = 0; problem->pool->memory.limit < INT64_MAX && seat < problem->seat_count;
         seat++) {
        Member *member = problem_member(problem, seat);
        if (member->name.processor == PROCESSOR_CPU)
            continue;
        const int64_t excess = cuda_process_bytes(member->name.ordinal) -
                               present_bytes(problem, seat) -
                               plan_card_need(&problem->plan, seat).local;
        member->unforeseen += larger(excess, 0);
        found |= excess > 0;
    }
    return found;
}

/* The open devices may tell more than the plan knew. */
static int refine_plan(Admission *admission, bool *is_blocked, starling_error *error)
{
    Problem *problem = admission->problem;
    bool is_stale = find_unforeseen(problem), measured = false;
    TRY(cluster_any(problem->pool->cluster, &is_stale, error));
    if (!admission->is_measured)
        TRY(review(admission, settle_measure(problem, &measured, error), is_blocked, error));
    if (*is_blocked)
        return 0;
    for (int seat = 0; measured && seat < problem->seat_count; seat++)
        admission->speeds[seat] = problem->plan.berths[seat].speed;
    admission->is_measured |= measured;
    if (!is_stale && !measured)
        return 0;
    TRY(make_plan(admission, error));
    TRY(plan_check(&problem->plan, error));
    return review(admission, settle_open(problem, error), is_blocked, error);
}

static int attempt(Admission *admission, bool *is_blocked, starling_error *error)
{
    Problem *problem = admission->problem;
    *is_blocked = false;
    TRY(make_plan(admission, error));
    for (int seat = 0; seat < problem->seat_count; seat++) {
        admission->is_short[seat] = false;
        if (!plan_check_berth(&problem->plan, seat, error))
            continue;
        if (!admission->by_free_memory)
            return error->status;
        mark_short(admission, seat, error->message);
    }
    find_full_cards(admission);
    TRY(review(admission, 0, is_blocked, error));
    if (!*is_blocked)
        TRY(review(admission, settle_open(problem, error), is_blocked, error));
    if (!*is_blocked)
        TRY(refine_plan(admission, is_blocked, error));
    return *is_blocked ? 0 : review(admission, settle_take(problem, error), is_blocked, error);
}

static const char *first_reason(const Admission *admission)
{
    for (int seat = 0; seat < admission->problem->seat_count; seat++)
        if (admission->is_short[seat])
            return admission->reasons[seat];
    return NULL;
}

/* Unless the cards were named, or all of them are short. */
static bool leave_out_short(Admission *admission, Text *warnings)
{
    Problem *problem = admission->problem;
    int kept[MOST_DEVICES], count = 0;
    for (int seat = 0; seat < problem->seat_count; seat++)
        if (!admission->is_short[seat])
            kept[count++] = problem->members[seat];
    if (!problem->pool->has_spare || !count || count == problem->seat_count)
        return false;
    for (int seat = 0; seat < problem->seat_count; seat++)
        if (admission->is_short[seat])
            text_format(warnings, "left out %s\n", admission->reasons[seat]);
    problem_reseat(problem, kept, count);
    return true;
}

/* Jobs that collided must not wake together. */
static int doze(Admission *admission, double seconds_left, starling_error *error)
{
    const Pool *pool = admission->problem->pool;
    const char *reason = first_reason(admission);
    char notice[400];
    snprintf(notice, sizeof notice, "waiting up to %.0f s more for %s", ceil(seconds_left),
             reason ? reason : "another rank's GPU");
    admission->has_waited = true;
    if (pool_announce(pool, notice))
        return FAIL(error, STARLING_NO_RESOURCE, "stopped while %s", notice);
    const double chance =
        (double)(hash_step((uint64_t)getpid(), (uint64_t)(1e9 * clock_seconds())) % 1000) / 1000;
    usleep((useconds_t)(1e6 * fmin(RETRY_SECONDS * (1 + 2 * chance), fmax(seconds_left, 0))));
    return 0;
}

/* The last resort of a job that named no device and did not ask to wait. */
static int give_up(Admission *admission, Text *warnings, starling_error *error)
{
    Problem *problem = admission->problem;
    const Pool *pool = problem->pool;
    const char *reason = first_reason(admission);
    if (!pool->has_spare || admission->has_waited || pool->cluster->link.size > 1 ||
        problem->members[0] == pool->count || !cost_runs_on_cpus(problem->cost)) {
        TRY(cluster_agree(pool->cluster,
                          !reason
                              ? 0
                              : FAIL(error, STARLING_NO_RESOURCE, "%s. %s", reason,
                                     admission->has_waited ? "memory.wait_seconds has run out"
                                                           : "memory.wait_seconds can wait for it"),
                          error));
        return FAIL(error, STARLING_NO_RESOURCE, "a GPU is full or busy");
    }
    for (int seat = 0; seat < problem->seat_count; seat++)
        text_format(warnings, "left out %s\n", admission->reasons[seat]);
    pool_announce(pool, "every GPU is full or busy, so the CPU stands in");
    problem_reseat(problem, &pool->count, 1);
    return 0;
}

static int take_devices(Admission *admission, Text *warnings, starling_error *error)
{
    Problem *problem = admission->problem;
    Pool *pool = problem->pool;
    const double deadline = clock_seconds() + pool->memory.wait_seconds;
    for (;;) {
        bool is_blocked = false;
        TRY(attempt(admission, &is_blocked, error));
        if (!is_blocked)
            return 0;
        pool_vacate(pool);
        admission->is_measured = false;
        bool has_fewer = leave_out_short(admission, warnings),
             has_time = clock_seconds() < deadline;
        TRY(cluster_any(pool->cluster, &has_fewer, error));
        TRY(cluster_any(pool->cluster, &has_time, error));
        if (has_fewer)
            continue;
        if (!has_time && admission->by_free_memory) {
            TRY(give_up(admission, warnings, error));
            continue;
        }
        /* A job that would stream even on an empty card has little to wait for. */
        const bool streams = !admission->by_free_memory && problem->plan.placement == PLACE_STREAM;
        if (has_time && !streams)
            TRY(doze(admission, deadline - clock_seconds(), error));
        admission->by_free_memory = !has_time || streams;
        text_free(warnings);
        problem_reseat(problem, problem->wanted, problem->wanted_count);
    }
}

static void warn_of_unlike(const Problem *problem, Text *warnings)
{
    const Text *first = settle_binary(problem, problem->members[0]);
    for (int seat = 1; seat < problem->seat_count; seat++) {
        if (settle_binary(problem, problem->members[seat]) == first)
            continue;
        text_format(
            warnings, "%s and %s are unlike, so the result's last bits may vary between runs\n",
            problem_member(problem, 0)->name.text, problem_member(problem, seat)->name.text);
        return;
    }
}

static void warn_of_estimate(const Problem *problem, Text *warnings)
{
    for (int seat = 0; problem->pool->memory.limit < INT64_MAX && seat < problem->seat_count;
         seat++) {
        const DeviceName *name = &problem_member(problem, seat)->name;
        if (name->processor == PROCESSOR_CPU || cuda_process_bytes(name->ordinal) >= 0)
            continue;
        text_add(warnings, "the driver gives no figure for this process, so memory.limit counts an "
                           "estimate of the context\n");
        return;
    }
}

/* A text table's rows are known only once it is parsed, and it is parsed once if that can be. */
static int count_rows(Loading *loading, starling_error *error)
{
    const Dataset *rows = loading->problem->pool->rows;
    if (rows && !dataset_is_counted(rows))
        TRY(loading_prepare(loading, error));
    return ranks_compare_problems(loading->problem, error);
}

static int settle(Problem *problem, Text *warnings, starling_error *error)
{
    Admission admission = {.problem = problem};
    Loading loading = {.problem = problem};
    problem_reseat(problem, problem->wanted, problem->wanted_count);
    TRY(settle_compile(problem, error));
    double start = clock_seconds();
    TRY(count_rows(&loading, error));
    problem->load_seconds += clock_seconds() - start;
    TRY(ranks_count_sharers(problem->pool, error));
    TRY(take_devices(&admission, warnings, error));
    start = clock_seconds();
    warn_of_unlike(problem, warnings);
    warn_of_estimate(problem, warnings);
    TRY(loading_fill(&loading, error));
    if (problem->pool->cluster->link.size > 1)
        TRY(ranks_compare_data(problem, warnings, error));
    TRY(settle_fill(problem, error));
    problem->load_seconds +=
        problem->layout.has_rows || problem->layout.table_count ? clock_seconds() - start : 0;
    return 0;
}

static int settle_with_equal_copies(Problem *problem, Text *warnings, starling_error *error)
{
    bool differ = false;
    TRY(settle(problem, warnings, error));
    TRY(copies_compare(problem, &differ, error));
    if (!differ)
        return 0;
    problem->layout.has_one_copy = problem->generated.layout.has_one_copy = true;
    for (int i = 0; i < COUNT_OF(problem->binaries); i++)
        text_free(&problem->binaries[i]);
    text_free(warnings);
    text_add(warnings,
             "the GPU compiler rounds its copies of this cost differently, so a slower "
             "kernel with one copy is used. Write a*b + c*d as fma(a, b, c*d) to avoid that\n");
    return settle(problem, warnings, error);
}

int problem_admit(Problem *problem, Workload workload, starling_error *error)
{
    Pool *pool = problem->pool;
    const Workload *current = &problem->plan.workload;
    const bool is_same =
        current->count == workload.count && current->is_resident == workload.is_resident;
    if (problem->tenant.is_settled && (is_same || !workload.is_resident)) {
        int status = is_same ? 0 : settle_reserve(problem, workload, error);
        problem->tenant.is_settled = !status;
        if (status != STARLING_NO_RESOURCE || pool->cluster->link.size > 1)
            return status ? status : replicas_generate(problem, error);
    }
    Text warnings = {0};
    problem->tenant.is_settled = false;
    problem->plan.workload = workload;
    int status = settle_with_equal_copies(problem, &warnings, error);
    for (int i = 0; i < problem->layout.column_count; i++)
        dataset_release(pool->rows, problem->layout.columns[i]);
    if (status && problem->programs[problem->members[0]].code)
        pool_evict(pool);
    problem->tenant.is_settled = !status;
    pool_warn(pool, text_string(&warnings));
    text_free(&warnings);
    return status;
}
