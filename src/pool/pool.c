#include "pool/pool.h"

#include "base/clock.h"

#include <stdlib.h>

typedef struct Round {
    Pool *pool;
    PoolTask task;
    void (*release)(void *context, int member);
    void *context;
} Round;

/* A short team has one thread serve several devices in turn. Each is still timed alone. */
static void serve(void *context, int64_t index, int thread)
{
    (void)thread;
    const Round *round = context;
    Member *member = &round->pool->members[index];
    Device *device = member->device;
    member->error.status = device ? device->backend->enter(device, &member->error) : 0;
    double start = clock_seconds();
    if (round->release)
        round->release(round->context, (int)index);
    else if (!member->error.status)
        member->error.status = round->task(round->context, (int)index, &member->error);
    member->seconds = clock_seconds() - start;
}

int pool_run(Pool *pool, PoolTask task, void *context, starling_error *error)
{
    team_run_pinned(pool->team, pool->count, serve, &(Round){pool, task, NULL, context});
    for (const Member *member = pool->members; member < pool->members + pool->count; member++) {
        if (!member->error.status)
            continue;
        *error = member->error;
        bool is_devices_fault = member->device && error->status != STARLING_BAD_INPUT;
        return is_devices_fault ? error_prefix(error, "%s: ", member->device->name.text)
                                : error->status;
    }
    return 0;
}

void pool_release(Pool *pool, void (*task)(void *context, int member), void *context)
{
    team_run_pinned(pool->team, pool->count, serve, &(Round){pool, NULL, task, context});
}

typedef struct Opening {
    Pool *pool;
    const DeviceList *devices;
} Opening;

static int open_member(void *context, int index, starling_error *error)
{
    const Opening *opening = context;
    const DeviceName *name = &opening->devices->names[index];
    Member *member = &opening->pool->members[index];
    if (device_open(name, &member->device, error))
        return error_prefix(error, "%s: ", name->text);
    member->data.device = member->device;
    if (!opening->pool->rows)
        return 0;
    member->columns = calloc((size_t)dataset_column_count(opening->pool->rows), sizeof(void *));
    return member->columns ? 0 : NO_MEMORY(error);
}

static void close_member(void *context, int index)
{
    Member *member = &((Pool *)context)->members[index];
    arena_clear(&member->data);
    if (member->device)
        member->device->backend->close(member->device);
    free(member->columns);
    *member = (Member){0};
}

/* Only a device that never opened is dropped, so the rest may move to other threads. */
static int drop_failures(Pool *pool, starling_error *error)
{
    int kept = 0;
    for (int i = 0; i < pool->count; i++)
        if (pool->members[i].device && pool->members[i].error.status)
            return NO_MEMORY(error);
    for (int i = 0; i < pool->count; i++) {
        if (pool->members[i].device)
            pool->members[kept++] = pool->members[i];
        else
            text_format(&pool->warnings, "left out %s\n", pool->members[i].error.message);
    }
    if (kept) {
        pool->count = kept;
        return 0;
    }
    DeviceList cpu = {0};
    pool->count = 1;
    TRY(device_list_add(&cpu, "cpu", error));
    return pool_run(pool, open_member, &(Opening){pool, &cpu}, error);
}

int pool_open(const DeviceList *devices, bool required, Dataset *rows, Precision precision,
              Pool **pool, starling_error *error)
{
    double start = clock_seconds();
    Pool *opened = calloc(1, sizeof *opened);
    if (!opened) {
        dataset_close(rows);
        return NO_MEMORY(error);
    }
    *opened = (Pool){.rows = rows,
                     .precision = precision,
                     .members = calloc((size_t)devices->count, sizeof(Member)),
                     .count = devices->count};
    int status =
        opened->members ? team_open(devices->count, &opened->team, error) : NO_MEMORY(error);
    if (!status) {
        status = pool_run(opened, open_member, &(Opening){opened, devices}, error);
        if (status && !required)
            status = drop_failures(opened, error);
    }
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
    if (pool->team)
        pool_release(pool, close_member, pool);
    team_close(pool->team);
    dataset_close(pool->rows);
    text_free(&pool->warnings);
    free(pool->members);
    free(pool);
}
