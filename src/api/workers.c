/* The caller's own work on a pool's devices. */
#include "job/problem.h"
#include "runtime/data/columns.h"
#include "runtime/memory/admission.h"
#include "runtime/queues.h"

#include <stdlib.h>

/* Opens the devices and loads the acquired columns, under the same rules as for a problem. */
static int acquire(starling_pool *pool, starling_error *error)
{
    Deployment *acquired = &pool->acquired;
    if (acquired->user.is_ready)
        return columns_generate(acquired, error);
    if (!acquired->pool) {
        allocations_free(&pool->needs.memory);
        pool->needs = (Cost){.also_columns = pool->columns,
                             .also_count = pool->needs.also_count,
                             .where = json_string(pool->keys, "where"),
                             .skips_missing = json_at(pool->keys, "missing")};
        TRY(job_constants(json_at(pool->keys, "constants"), pool->pool->precision, &pool->needs,
                          error));
        if (deployment_open(acquired, pool->pool, &pool->needs, NULL, error)) {
            deployment_close(acquired);
            return error->status;
        }
    }
    Text warnings = {0};
    return admission_end(acquired, admission_run(acquired, &warnings, error), &warnings);
}

int starling_pool_acquire(starling_pool *pool, const char *const *names, int count,
                          starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    const Dataset *rows = pool->pool->rows;
    for (int i = 0; i < count; i++) {
        int column = rows ? dataset_find(rows, names[i]) : -1, place = 0;
        if (column < 0)
            return BAD_INPUT(error, "there is no array \"%s\". %s", names[i],
                             rows ? dataset_hint(rows) : "The job has no rows.");
        while (place < pool->needs.also_count && pool->columns[place] != column)
            place++;
        if (place == STARLING_MOST_COLUMNS)
            return BAD_INPUT(error, "a pool keeps at most %d arrays", STARLING_MOST_COLUMNS);
        if (place < pool->needs.also_count)
            continue;
        pool->acquired.user.is_ready = false;
        deployment_close(&pool->acquired);
        pool->columns[pool->needs.also_count++] = column;
    }
    return acquire(pool, error);
}

void starling_pool_release(starling_pool *pool)
{
    pool_close_devices(pool->pool);
}

int starling_pool_device_count(const starling_pool *pool)
{
    return pool->pool->count;
}

int starling_pool_queue(starling_pool *pool, int device, starling_task task, void *context,
                        starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    if (device < 0 || device >= pool->pool->count || !task)
        return BAD_INPUT(error, "a task needs a function, and a device from 0 to %d, not %d",
                         pool->pool->count - 1, device);
    const PoolDevice *own = &pool->pool->devices[device];
    if ((!own->device || pool->needs.also_count) && !pool->pool->is_searching)
        TRY(acquire(pool, error));
    if (!own->device)
        return FAIL(error, STARLING_NO_RESOURCE, "%s was left out, as it is full or busy",
                    own->name.text);
    return queues_post(pool->pool, (QueuedTask){device, task, context}, error);
}

int starling_pool_call(starling_pool *pool, int device, starling_task task, void *context,
                       starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    TRY(starling_pool_queue(pool, device, task, context, error));
    return queues_wait(pool->pool, device, error);
}

int starling_pool_wait(starling_pool *pool, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    return queues_wait(pool->pool, -1, error);
}
