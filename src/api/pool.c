/* The public functions of pools and problems. */
#include "data/dataset_select.h"
#include "job/problem.h"

#include <inttypes.h>
#include <stdlib.h>

int starling_pool_open(const starling_job *job, starling_pool **pool, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    Dataset *rows = NULL;
    *pool = NULL;
    TRY(job_check_parts(job, 0, error));
    starling_pool *made = calloc(1, sizeof *made);
    if (!made)
        return NO_MEMORY(error);
    made->cluster.link = ALONE;
    made->keys = cJSON_Duplicate(job->root, true);
    int status = made->keys ? job_rows(job, &rows, error) : NO_MEMORY(error);
    if (!status)
        status = job_open_pool(job, NULL, (JobWork){rows, .precision = job_precision(job, rows)},
                               &made->cluster, &made->pool, error);
    if (status)
        starling_pool_close(made);
    else
        *pool = made;
    return status;
}

void starling_pool_close(starling_pool *pool)
{
    if (!pool)
        return;
    deployment_close(&pool->acquired);
    allocations_free(&pool->needs.memory);
    pool_close(pool->pool);
    cJSON_Delete(pool->keys);
    free(pool);
}

/* A pool's automatic precision can widen while nothing depends on it. */
static int read_cost(const starling_pool *handle, const starling_job *job, JobCost *cost,
                     starling_error *error)
{
    Pool *pool = handle->pool;
    Precision precision = pool->precision;
    const cJSON *each = json_at(job->root, "each");
    if (each && !cJSON_Compare(each, json_at(handle->keys, "each"), true))
        return BAD_INPUT(error,
                         "the pool was not opened with this \"each\", which shapes its rows");
    starling_job own = *job;
    own.pool_keys = handle->keys;
    const int64_t changes = dataset_changes(pool->rows);
    const int status = json_at(handle->keys, "precision")
                           ? job_cost(&own, pool->rows, precision, cost, error)
                           : job_cost_widening(&own, pool->rows, &precision, cost, error);
    /* Variables per group depend on the selection, so reading them may have changed it. */
    if (dataset_changes(pool->rows) != changes)
        pool_evict(pool);
    TRY(status);
    if (precision != pool->precision && (pool->users))
        return BAD_INPUT(
            error,
            "this cost needs float64, and the pool is in use in float32. Open the pool "
            "with a \"precision\". By itself, %s",
            cost->cost.precision_reason);
    if (precision != pool->precision)
        pool_evict(pool);
    pool->precision = precision;
    return 0;
}

int starling_problem_create(starling_pool *pool, const starling_job *job,
                            starling_problem **problem, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *problem = NULL;
    TRY(job_check(job, error));
    starling_problem *made = calloc(1, sizeof *made);
    if (!made)
        return NO_MEMORY(error);
    int status = read_cost(pool, job, &made->cost, error);
    if (!status)
        status = job_blame(job, problem_create(pool->pool, &made->cost.cost, &made->problem, error),
                           error);
    if (!status && job_uses_derivatives(job))
        status = problem_trace(made->problem, error);
    /* The search of `each` has other kernels, and takes the devices itself. */
    if (!status && !made->cost.cost.is_each)
        status = problem_admit(made->problem, (Workload){.count = job_batch_size(job)}, error);
    if (status)
        starling_problem_free(made);
    else
        *problem = made;
    return status;
}

void starling_problem_free(starling_problem *problem)
{
    if (!problem)
        return;
    problem_free(problem->problem);
    job_cost_free(&problem->cost);
    free(problem);
}

int64_t starling_problem_dimension(const starling_problem *problem)
{
    return problem->cost.cost.dimension;
}

int starling_evaluate(starling_problem *problem, const double *points, int64_t count, double *costs,
                      starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    const Layout *layout = problem->problem->layout;
    if (count < 0)
        return BAD_INPUT(error, "the count of points is %" PRId64 "; it must be 0 or more", count);
    for (int64_t i = 0; i < count; i++)
        if (check_point(&problem->cost.cost, layout->precision, points + i * layout->dimension,
                        error))
            return error_prefix(error, "point %" PRId64 ": ", i);
    return count ? problem_evaluate_values(problem->problem, points,
                                           (Request){.count = count, .costs = costs}, error)
                 : 0;
}
