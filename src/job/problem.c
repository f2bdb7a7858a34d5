#include "job/problem.h"

#include "base/number.h"
#include "eval/pool_evaluator.h"
#include "model/points.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Takes over `rows`. */
int job_open_pool(const starling_job *job, const DeviceList *devices, Dataset *rows,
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

int job_create_problem(Pool *pool, const starling_job *job, starling_problem *problem,
                       starling_error *error)
{
    return job_blame(job, problem_create(pool, &problem->cost.cost, &problem->problem, error),
                     error);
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
    TRY(job_open_pool(job, devices, rows, cluster, &pool, error));
    status = job_create_problem(pool, job, problem, error);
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

int problem_search(Problem *problem, SearchOptions *options, Observer observer, Outcome *outcome,
                   starling_error *error)
{
    PoolEvaluator pooled;
    pool_evaluator_open(&pooled, problem, (Listener){observer.progress, observer.progress_context});
    const int status = search_run(&pooled.evaluator, options, observer, outcome, error);
    pool_evaluator_close(&pooled);
    return status;
}
