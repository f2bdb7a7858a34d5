#include "runtime/pool.h"

#include "base/clock.h"
#include "runtime/queues.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Round {
    Pool *pool;
    PoolTask task;
    void (*release)(void *context, int member);
    void *context;
    double deadline;
} Round;

/* A process that was suspended sees one long tick, which counts as a short one. */
static const double TICK_SECONDS = 0.25;

/* For a late device to leave its task by itself. */
static const double GRACE_SECONDS = 2;

typedef struct Turn {
    const Round *round;
    int index;
} Turn;

static void take_turn(void *context)
{
    const Turn *turn = context;
    starling_error *error = &turn->round->pool->members[turn->index].error;
    error->status = turn->round->task(turn->round->context, turn->index, error);
}

/* A short team has one thread serve several devices in turn. Each is still timed alone. */
static void serve(void *context, int64_t index, int thread)
{
    (void)thread;
    const Round *round = context;
    Member *member = &round->pool->members[index];
    Device *device = member->device;
    member->error.status = device ? device->backend->enter(device, &member->error) : 0;
    const bool is_watched_gpu =
        device && device->name.processor == PROCESSOR_GPU && round->deadline < INFINITY;
    Turn turn = {round, (int)index};
    double start = clock_seconds();
    if (round->release)
        round->release(round->context, (int)index);
    else if (!member->error.status && is_watched_gpu)
        guard_run_patiently(&device->guard, take_turn, &turn);
    else if (!member->error.status)
        take_turn(&turn);
    member->seconds = clock_seconds() - start;
}

static bool has_fault(const Pool *pool)
{
    for (int i = 0; i < pool_members(pool); i++)
        if (pool->members[i].device && pool->members[i].device->guard.fault)
            return true;
    return false;
}

/* After one fault the CPUs are not waited for: they may be stuck behind a lock that it has left. */
static void set_lateness(const Pool *pool, Lateness of_gpus, Lateness of_cpus)
{
    for (int i = 0; i < pool_members(pool); i++) {
        Device *device = pool->members[i].device;
        if (device)
            device->guard.lateness = device->name.processor == PROCESSOR_GPU ? of_gpus : of_cpus;
        if (device && device->guard.lateness && device->backend->wake)
            device->backend->wake(device);
    }
    if (of_cpus)
        team_signal(pool->team, GUARD_WAKE);
}

static void run_round(Round round)
{
    const Pool *pool = round.pool;
    if (pool->is_wrecked)
        return;
    const double tick = isinf(round.deadline) ? INFINITY : fmin(TICK_SECONDS, round.deadline / 4);
    queues_pause(round.pool);
    team_start_pinned(pool->team, pool_members(pool), serve, &round);
    int64_t ticks = 0;
    while (!team_join_within(pool->team, tick)) {
        const double overdue = (double)++ticks * tick - round.deadline;
        const Lateness lateness = overdue < 0               ? IN_TIME
                                  : overdue < GRACE_SECONDS ? LATE
                                                            : LONG_OVERDUE;
        set_lateness(pool, lateness, has_fault(pool) ? LATE : lateness);
    }
    if (ticks)
        set_lateness(pool, IN_TIME, IN_TIME);
}

int pool_run(Pool *pool, PoolTask task, void *context, starling_error *error)
{
    return pool_run_within(pool, INFINITY, task, context, error);
}

int pool_run_within(Pool *pool, double deadline, PoolTask task, void *context,
                    starling_error *error)
{
    if (pool->is_wrecked)
        return FAIL(
            error, STARLING_DEVICE_FAILED,
            "a cost has crashed or hung within the C library, so this pool cannot be used again");
    run_round((Round){pool, task, NULL, context, deadline});
    for (const Member *member = pool->members; member < pool->members + pool_members(pool);
         member++) {
        if (!member->error.status)
            continue;
        *error = member->error;
        return error->status == STARLING_BAD_INPUT ? error->status
                                                   : error_prefix(error, "%s: ", member->name.text);
    }
    return 0;
}

void pool_release(Pool *pool, void (*task)(void *context, int member), void *context)
{
    run_round((Round){pool, NULL, task, context, INFINITY});
}

static void evict_member(void *context, int index)
{
    const Pool *pool = context;
    Member *member = &pool->members[index];
    starling_error ignored;
    if (member->device)
        member->device->backend->wait(member->device, &ignored);
    for (const Tenant *tenant = pool->tenants; tenant; tenant = tenant->next)
        tenant->leave(tenant->context, index);
    arena_clear(&member->data);
    if (member->columns)
        memset(member->columns, 0, dataset_column_count(pool->rows) * sizeof *member->columns);
    member->shelf.count = 0;
    member->holding = (Holding){0};
    member->filled_from = NULL;
}

void pool_evict(Pool *pool)
{
    pool_release(pool, evict_member, pool);
    for (Tenant *tenant = pool->tenants; tenant; tenant = tenant->next)
        tenant->is_settled = false;
}

static void close_device(void *context, int index)
{
    Member *member = &((Pool *)context)->members[index];
    if (member->device)
        member->device->backend->close(member->device);
    member->device = NULL;
    member->unforeseen = 0;
}

void pool_vacate(Pool *pool)
{
    pool_evict(pool);
    pool_release(pool, close_device, pool);
}

Listener pool_listener(const Pool *pool, bool of_load)
{
    return pool->progress && !(of_load && pool->progress_has_pool)
               ? (Listener){pool->progress, pool->progress_context}
               : pool->watcher;
}

void pool_warn(Pool *pool, const char *lines)
{
    if (!strstr(text_string(&pool->warnings), lines))
        text_add(&pool->warnings, lines);
}

bool pool_announce(const Pool *pool, const char *notice)
{
    const starling_progress progress = {.iteration = -1,
                                        .best_cost = INFINITY,
                                        .seconds_left = -1,
                                        .notice = notice,
                                        .is_wrecked = pool->is_wrecked};
    const Listener listener = pool_listener(pool, false);
    return listener.function && listener.function(&progress, listener.context);
}

void pool_wreck(Pool *pool)
{
    const bool is_news = !pool->is_wrecked;
    pool->is_wrecked = true;
    if (is_news)
        pool_announce(pool, "the cost has failed within the C library");
}

static int describe(Member *member, starling_error *error)
{
    int nvrtc = 0;
    if (member->name.processor == PROCESSOR_CPU)
        return 0;
    TRY(cuda_describe(member->name.ordinal, &member->card, error));
    if (member->name.size > member->card.multiprocessors)
        return FAIL(error, STARLING_NO_RESOURCE, "the card has only %d multiprocessors",
                    member->card.multiprocessors);
    return nvrtc_version(member->card.target.cuda_version, &nvrtc, error);
}

static int enrol(Pool *pool, const DeviceList *devices, starling_error *error)
{
    DeviceList spare = {0};
    TRY(device_list_add(&spare, "cpu", error));
    for (int i = 0; i < devices->count; i++) {
        Member *member = &pool->members[pool->count];
        *member = (Member){.name = devices->names[i]};
        if (!describe(member, error)) {
            pool->count++;
            continue;
        }
        error_prefix(error, "%s: ", member->name.text);
        if (!pool->has_spare)
            return error->status;
        text_format(&pool->warnings, "left out %s\n", error->message);
    }
    pool->members[pool->count] = (Member){.name = spare.names[0]};
    pool->count += !pool->count;
    pool->has_spare &= pool->members[0].name.processor == PROCESSOR_GPU;
    for (int i = 0; pool->rows && i < pool_members(pool); i++)
        if (!(pool->members[i].columns =
                  calloc((size_t)dataset_column_count(pool->rows), sizeof(Replica))))
            return NO_MEMORY(error);
    return team_open(pool_members(pool), &pool->team, error);
}

int pool_open(const Pool *wanted, const DeviceList *devices, Pool **pool, starling_error *error)
{
    double start = clock_seconds();
    Pool *opened = calloc(1, sizeof *opened);
    if (!opened) {
        dataset_close(wanted->rows);
        return NO_MEMORY(error);
    }
    *opened = *wanted;
    opened->members = calloc((size_t)devices->count + 1, sizeof(Member));
    int status = opened->members ? enrol(opened, devices, error) : NO_MEMORY(error);
    if (status) {
        pool_close(opened);
        return status;
    }
    opened->open_seconds = clock_seconds() - start;
    *pool = opened;
    return 0;
}

void pool_close(Pool *pool)
{
    if (!pool)
        return;
    if (pool->is_wrecked) {
        static Pool *_Atomic wrecks; /* in use for good, and so no leak */
        pool->next_wreck = atomic_exchange(&wrecks, pool);
        return;
    }
    if (pool->team)
        pool_vacate(pool);
    queues_free(pool->queues);
    team_close(pool->team);
    for (int i = 0; pool->members && i < pool_members(pool); i++)
        free(pool->members[i].columns);
    dataset_close(pool->rows);
    text_free(&pool->warnings);
    free(pool->members);
    free(pool);
}
