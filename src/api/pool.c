/* The public functions of pools and problems. */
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
    made->constants = cJSON_Duplicate(json_at(job->root, "constants"), true);
    int status = job_rows(job, &rows, error);
    if (!status)
        status = job_open_pool(job, NULL, rows, &made->cluster, &made->pool, error);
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
    cJSON_Delete(pool->constants);
    free(pool);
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
    int status = job_cost(job, pool->pool->rows, pool->pool->precision, &made->cost, error);
    if (!status)
        status = job_blame(job, problem_create(pool->pool, &made->cost.cost, &made->problem, error),
                           error);
    if (!status)
        status = problem_admit(made->problem, (Workload){job_batch_size(job), false}, error);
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
