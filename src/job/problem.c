#include "job/problem.h"

#include "eval/pool_evaluator.h"

#include <stdlib.h>

int job_open_pool(const starling_job *job, const DeviceList *devices, JobWork work,
                  Cluster *cluster, Pool **pool, starling_error *error)
{
    DeviceList own;
    Pool wanted = {work.rows, work.precision, .cluster = cluster,
                   .has_fallback = !devices && !json_at(job->root, "devices")};
    int status = job_memory(job, &wanted.memory, error);
    if (!status && !devices)
        status = job_devices(job, work, &cluster->link, &own, error);
    if (status) {
        dataset_close(work.rows);
        return status;
    }
    return pool_open(&wanted, devices ? devices : &own, pool, error);
}

int problem_open_with_pool(const starling_job *job, const DeviceList *devices, Cluster *cluster,
                           starling_problem *problem, starling_error *error)
{
    Dataset *rows = NULL;
    Pool *pool = NULL;
    *problem = (starling_problem){.alone = {.link = ALONE}};
    TRY(job_rows(job, &rows, error));
    Precision precision = job_precision(job, rows);
    int status = job_cost_widening(job, rows, &precision, &problem->cost, error);
    if (status) {
        dataset_close(rows);
        return status;
    }
    TRY(job_open_pool(job, devices, (JobWork){rows, precision, &problem->cost.cost},
                      cluster ? cluster : &problem->alone, &pool, error));
    status =
        job_blame(job, problem_create(pool, &problem->cost.cost, &problem->problem, error), error);
    if (status)
        pool_close(pool);
    return status;
}

void problem_close_with_pool(starling_problem *problem)
{
    Pool *pool = problem->problem ? problem->problem->pool : NULL;
    problem_free(problem->problem);
    pool_close(pool);
    job_cost_free(&problem->cost);
}

int problem_evaluate_values(Problem *problem, const double *values, Request request,
                            starling_error *error)
{
    /* The scratch memory of larger requests is kept. */
    const Workload before = problem->deployment.plan.workload;
    const int64_t count = larger(request.count, before.is_resident ? 0 : before.count);
    TRY(problem_admit(problem, (Workload){.count = count}, error));
    void *points = pack_points(problem->cost, problem->layout, values, request.count);
    request.points = points;
    const int status = points ? problem_evaluate(problem, &request, error) : NO_MEMORY(error);
    free(points);
    return status;
}

void add_derivatives(cJSON *root, const GeneratedSource *generated)
{
    const DerivativeLayout *layout = &generated->layout.derivatives;
    cJSON *object = json_add_object(root, "derivatives");
    json_add_text(object, "cost", layout->has_gradient ? "exact" : "finite differences");
    if (generated->layout.has_residuals)
        json_add_text(object, "residuals", layout->has_jacobian ? "exact" : "finite differences");
    if (generated->layout.relation_count)
        json_add_text(object, "constraints",
                      layout->has_constraint_gradients ? "exact" : "finite differences");
    if (generated->obstacle.length)
        json_add_text(object, "reason", text_string(&generated->obstacle));
}

void add_products(cJSON *root, const GeneratedSource *generated, Target target)
{
    const ProductLayout *layout = &generated->layout.products;
    if (!layout->length && !generated->product_obstacle.length)
        return;
    cJSON *object = json_add_object(root, "products");
    json_add_number(object, "sums", layout->sum_count);
    if (generated->product_obstacle.length)
        json_add_text(object, "reason", text_string(&generated->product_obstacle));
    if (!layout->length)
        return;
    const Tuning tuning = tuning_for(&generated->layout, target);
    json_add_number(object, "length", layout->length);
    json_add_text(object, "kernel",
                  tuning.products.uses_tensor_cores ? "tensor cores"
                  : tuning.scans_products           ? "blocked product"
                                                    : "written term");
}

void problem_add_warnings(cJSON *root, const Problem *problem)
{
    Text warnings = {0};
    text_add_new_lines(&warnings, &problem->deployment.generated.warnings);
    text_add_new_lines(&warnings, &problem->pool->warnings);
    if (warnings.failed)
        json_add(root, "warnings", NULL);
    else
        json_add_lines(root, "warnings", text_string(&warnings));
    text_free(&warnings);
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
