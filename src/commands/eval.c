/* The cost at one point. */
#include "commands/command_cost.h"
#include "commands/gradient.h"
#include "commands/point_values.h"
#include "eval/pool_evaluator.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void describe(cJSON *root, const starling_job *job, Problem *problem,
                     const PointValues *values, const double *totals)
{
    PoolEvaluator pooled;
    pool_evaluator_open(&pooled, problem, (Listener){0});
    point_values_add(root, values, job, &pooled.evaluator);
    pool_evaluator_close(&pooled);
    cJSON *object = json_add_object(root, "totals");
    for (int i = 0; i < problem->cost->total_count && !problem->cost->sums_objectives; i++) {
        const Total *total = &problem->cost->totals[i];
        if (total->bins)
            json_add_numbers(object, total->name, totals + problem->layout->first_bins[i],
                             total->bins);
        else
            json_add_number(object, total->name, totals[i]);
    }
    if (problem->pool->rows)
        job_add_rows(root, problem->pool->rows);
    problem_add_warnings(root, problem);
}

static int evaluate(const starling_job *job, Problem *problem, const double *point,
                    bool with_gradient, cJSON *root, starling_error *error)
{
    if (with_gradient && problem->cost->objective_count)
        return BAD_INPUT(error, "--gradient is for one cost, and not for cost.objectives");
    TRY(check_point(problem->cost, problem->layout->precision, point, error));
    if (with_gradient)
        TRY(gradient_admit(problem, error));
    PointValues values = {0};
    Request request = point_values_request(&values, problem->cost, problem->layout->relation_count);
    request.totals = calloc((size_t)problem->layout->given_count + 1, sizeof *request.totals);
    const int status =
        request.totals ? problem_evaluate_values(problem, point, request, error) : NO_MEMORY(error);
    if (!status)
        describe(root, job, problem, &values, request.totals);
    free(request.totals);
    return !status && with_gradient ? gradient_add(root, problem, point, error) : status;
}

static int check_dimension(int64_t given, int64_t needed, starling_error *error)
{
    return given == needed
               ? 0
               : BAD_INPUT(error,
                           "the point has %" PRId64 " numbers, and the variables need %" PRId64,
                           given, needed);
}

static int add_values(const starling_job *job, const double *point, int64_t dimension,
                      bool with_gradient, Listener listener, cJSON *root, starling_error *error)
{
    TRY(job_check(job, error));
    if (!job_has_groups(job))
        TRY(check_dimension(dimension, job_dimension(job), error));
    if (job_has_command(job) && !with_gradient)
        return command_cost_evaluate(job, point, listener, root, error);
    starling_problem problem;
    int status = problem_open_with_pool(job, NULL, NULL, &problem, error);
    status = status ? status : check_dimension(dimension, problem.cost.cost.dimension, error);
    if (!status) {
        problem.problem->pool->watcher = listener;
        status = evaluate(job, problem.problem, point, with_gradient, root, error);
    }
    problem_close_with_pool(&problem);
    return status;
}

static int open_and_evaluate(const starling_job *job, const double *point, int64_t dimension,
                             bool with_gradient, Listener listener, char **json,
                             starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *json = NULL;
    cJSON *root = cJSON_CreateObject();
    const int status = add_values(job, point, dimension, with_gradient, listener, root, error);
    if (status)
        cJSON_Delete(root);
    return status ? status : json_finish(root, json, error);
}

int starling_eval_watched(const starling_job *job, const double *point, int64_t dimension,
                          starling_progress_function progress, void *context, char **json,
                          starling_error *error)
{
    return open_and_evaluate(job, point, dimension, false, (Listener){progress, context}, json,
                             error);
}

int starling_eval_gradient(const starling_job *job, const double *point, int64_t dimension,
                           starling_progress_function progress, void *context, char **json,
                           starling_error *error)
{
    return open_and_evaluate(job, point, dimension, true, (Listener){progress, context}, json,
                             error);
}

int starling_eval(const starling_job *job, const double *point, int64_t dimension, char **json,
                  starling_error *error)
{
    return starling_eval_watched(job, point, dimension, NULL, NULL, json, error);
}
