/* A round runs one task on every device's thread, while the caller's thread keeps the deadline. */
#include "base/clock.h"
#include "runtime/queues.h"

#include <math.h>

/* Time is counted in ticks, so a process that was suspended sees one tick and is not late. */
static const double TICK_SECONDS = 0.25;

/* For a late device to leave its task by itself. */
static const double GRACE_SECONDS = 2;

typedef struct Round {
    Pool *pool;
    PoolTask task; /* or else the next */
    ReleaseTask release;
    void *context;
    double deadline;
    int number; /* set in each device's own copy */
} Round;

static void run_task(void *context)
{
    const Round *round = context;
    starling_error *error = &round->pool->devices[round->number].error;
    error->status = round->task(round->context, round->number, error);
}

/* With fewer threads than devices, one thread serves several in turn. Each is still timed alone. */
static void serve(void *context, int64_t number, int thread)
{
    (void)thread;
    Round round = *(const Round *)context;
    round.number = (int)number;
    PoolDevice *own = &round.pool->devices[number];
    Device *device = own->device;
    own->error.status = device ? device->backend->enter(device, &own->error) : 0;
    const double start = clock_seconds();
    if (round.release)
        round.release(round.context, round.number);
    else if (!own->error.status && device && is_gpu(&own->name) && round.deadline < INFINITY)
        guard_run_patiently(&device->guard, run_task, &round);
    else if (!own->error.status)
        run_task(&round);
    own->seconds = clock_seconds() - start;
}

static bool has_fault(const Pool *pool)
{
    for (int i = 0; i < pool_size(pool); i++)
        if (pool->devices[i].device && pool->devices[i].device->guard.fault)
            return true;
    return false;
}

static void set_lateness(const Pool *pool, Lateness of_gpus, Lateness of_cpus)
{
    for (int i = 0; i < pool_size(pool); i++) {
        Device *device = pool->devices[i].device;
        if (device)
            device->guard.lateness = is_gpu(&device->name) ? of_gpus : of_cpus;
        if (device && device->guard.lateness && device->backend->wake)
            device->backend->wake(device);
    }
    if (of_cpus)
        team_signal(pool->team, GUARD_WAKE);
}

static void run_round(Round round)
{
    Pool *pool = round.pool;
    const double tick = isinf(round.deadline) ? INFINITY : fmin(TICK_SECONDS, round.deadline / 4);
    queues_pause(pool);
    team_start_pinned(pool->team, pool_size(pool), serve, &round);
    int64_t ticks = 0;
    while (!team_join_within(pool->team, tick)) {
        const double overdue = (double)++ticks * tick - round.deadline;
        const Lateness lateness = overdue < 0               ? IN_TIME
                                  : overdue < GRACE_SECONDS ? LATE
                                                            : LONG_OVERDUE;
        /* After one fault the CPUs are not waited for: they may be stuck behind a lock it held. */
        set_lateness(pool, lateness, has_fault(pool) ? LATE : lateness);
    }
    if (ticks)
        set_lateness(pool, IN_TIME, IN_TIME);
}

int pool_run(Pool *pool, double deadline, PoolTask task, void *context, starling_error *error)
{
    if (pool->is_poisoned)
        return FAIL(
            error, STARLING_DEVICE_FAILED,
            "a cost has crashed or hung within the C library, so this pool cannot be used again");
    run_round((Round){pool, task, NULL, context, .deadline = deadline});
    for (const PoolDevice *own = pool->devices; own < pool->devices + pool_size(pool); own++) {
        if (!own->error.status)
            continue;
        *error = own->error;
        return error->status == STARLING_BAD_INPUT ? error->status
                                                   : error_prefix(error, "%s: ", own->name.text);
    }
    return 0;
}

void pool_release(Pool *pool, ReleaseTask task, void *context)
{
    if (!pool->is_poisoned)
        run_round((Round){pool, NULL, task, context, .deadline = INFINITY});
}
