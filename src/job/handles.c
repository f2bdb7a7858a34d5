#include "job/handles.h"

#include "base/number.h"
#include "device/points.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Takes over `rows`. */
static int open_pool(const starling_job *job, const DeviceList *devices, Dataset *rows,
                     Cluster *cluster, Pool **pool, starling_error *error)
{
    DeviceList own;
    Pool wanted = {rows, job_precision(job, rows), .cluster = cluster,
                   .has_spare = !devices && !json_at(job->root, "devices")};
    int status = job_memory(job, &wanted.memory, error);
    if (!status && !devices)
        status = job_devices(job, rows, &cluster->link, &own, error);
    if (status) {
        dataset_close(rows);
        return status;
    }
    return pool_open(&wanted, devices ? devices : &own, pool, error);
}

int starling_pool_open(const starling_job *job, starling_pool **pool, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    Dataset *rows = NULL;
    *pool = NULL;
    TRY(job_check(job, error));
    starling_pool *made = calloc(1, sizeof *made);
    if (!made)
        return NO_MEMORY(error);
    made->cluster.link = ALONE;
    made->constants = cJSON_Duplicate(json_at(job->root, "constants"), true);
    int status = job_rows(job, &rows, error);
    if (!status)
        status = open_pool(job, NULL, rows, &made->cluster, &made->pool, error);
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
    problem_free(pool->keeper.problem);
    job_cost_free(&pool->keeper.cost);
    pool_close(pool->pool);
    cJSON_Delete(pool->constants);
    free(pool);
}

static int create(Pool *pool, const starling_job *job, starling_problem *problem,
                  starling_error *error)
{
    return job_blame(job, problem_create(pool, &problem->cost.cost, &problem->problem, error),
                     error);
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
        status = create(pool->pool, job, made, error);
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

int problem_open_alone(const starling_job *job, const DeviceList *devices, Cluster *cluster,
                       starling_problem *problem, starling_error *error)
{
    Dataset *rows = NULL;
    Pool *pool = NULL;
    *problem = (starling_problem){0};
    TRY(job_rows(job, &rows, error));
    int status = job_cost(job, rows, job_precision(job, rows), &problem->cost, error);
    if (status) {
        dataset_close(rows);
        return status;
    }
    TRY(open_pool(job, devices, rows, cluster, &pool, error));
    status = create(pool, job, problem, error);
    if (status)
        pool_close(pool);
    return status;
}

void problem_close_alone(starling_problem *problem)
{
    Pool *pool = problem->problem ? problem->problem->pool : NULL;
    problem_free(problem->problem);
    pool_close(pool);
    job_cost_free(&problem->cost);
}

int64_t starling_problem_dimension(const starling_problem *problem)
{
    return problem->cost.cost.dimension;
}

int problem_evaluate_values(Problem *problem, const double *points, int64_t count, double *costs,
                            double *totals, starling_error *error)
{
    const Layout *layout = &problem->layout;
    const Workload *before = &problem->plan.workload;
    TRY(problem_admit(problem,
                      (Workload){before->is_resident ? count : larger(count, before->count), false},
                      error));
    char *packed = calloc((size_t)count, (size_t)point_bytes(layout));
    if (!packed)
        return NO_MEMORY(error);
    for (int64_t i = 0; i < count; i++)
        point_pack(layout, problem->cost, points + i * layout->dimension,
                   packed + i * point_bytes(layout));
    Batch batch = {.points = packed, .count = count};
    batch.costs = costs;
    batch.totals = totals;
    int status = problem_evaluate(problem, &batch, error);
    free(packed);
    return status;
}

int starling_evaluate(starling_problem *problem, const double *points, int64_t count, double *costs,
                      starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    const Layout *layout = &problem->problem->layout;
    if (count < 0)
        return BAD_INPUT(error, "the count of points is %" PRId64 "; it must be 0 or more", count);
    for (int64_t i = 0; i < count; i++)
        if (check_point(&problem->cost.cost, layout->precision, points + i * layout->dimension,
                        error))
            return error_prefix(error, "point %" PRId64 ": ", i);
    return count ? problem_evaluate_values(problem->problem, points, count, costs, NULL, error) : 0;
}
