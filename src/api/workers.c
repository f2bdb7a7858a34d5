/* The caller's own work on a pool's devices. */
#include "job/problem.h"
#include "runtime/queues.h"

#include <stdlib.h>

/* The keeper is a problem with no cost to speak of. It opens the devices and holds the arrays that
 * the caller asked for, under the same rules as any other. */
static int admit_keeper(starling_pool *pool, starling_error *error)
{
    if (!pool->keeper.problem) {
        starling_job *job = NULL;
        TRY(starling_job_parse(
            "{\"variables\": [{\"name\": \"starling_x\", \"min\": 0, \"max\": 0}],"
            "\"cost\": {\"expression\": \"0\"}}",
            NULL, &job, error));
        if (pool->constants)
            cJSON_AddItemReferenceToObject(job->root, "constants", pool->constants);
        job_cost_free(&pool->keeper.cost);
        int status =
            job_cost(job, pool->pool->rows, pool->pool->precision, &pool->keeper.cost, error);
        starling_job_free(job);
        TRY(status);
        pool->keeper.cost.cost.also_columns = pool->kept;
        pool->keeper.cost.cost.also_count = pool->kept_count;
        TRY(problem_create(pool->pool, &pool->keeper.cost.cost, &pool->keeper.problem, error));
    }
    return problem_admit(pool->keeper.problem, (Workload){1, false}, error);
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
        while (place < pool->kept_count && pool->kept[place] != column)
            place++;
        if (place == STARLING_MOST_COLUMNS)
            return BAD_INPUT(error, "a pool keeps at most %d arrays", STARLING_MOST_COLUMNS);
        if (place < pool->kept_count)
            continue;
        problem_free(pool->keeper.problem);
        pool->keeper.problem = NULL;
        pool->kept[pool->kept_count++] = column;
    }
    return admit_keeper(pool, error);
}

void starling_pool_release(starling_pool *pool)
{
    pool_vacate(pool->pool);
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
    const Member *member = &pool->pool->members[device];
    if ((!member->device || pool->kept_count) && !pool->pool->is_searching)
        TRY(admit_keeper(pool, error));
    if (!member->device)
        return FAIL(error, STARLING_NO_RESOURCE, "%s was left out, as it is full or busy",
                    member->name.text);
    return queues_post(pool->pool, (Errand){device, task, context}, error);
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
