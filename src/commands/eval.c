/* The cost at one point. */
#include "commands/gradient.h"
#include "eval/pool_evaluator.h"
#include "search/constraints/violation.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void add_constraints(cJSON *root, const starling_job *job, Problem *problem,
                            const double *values)
{
    PoolEvaluator pooled;
    pool_evaluator_open(&pooled, problem, (Listener){0});
    const double tolerance = json_number(job->root, "swarm.equality_tolerance", 0);
    json_add_number(root, "violation", point_violation(&pooled.evaluator, tolerance, values));
    json_add_numbers(root, "constraints", values, problem->layout->relation_count);
    pool_evaluator_close(&pooled);
}

static void describe(cJSON *root, const Problem *problem, double cost, const double *totals)
{
    json_add_number(root, "cost", cost + 0.0);
    if (!isfinite(cost))
        json_add_text(root, "nonfinite", json_nonfinite_word(cost));
    cJSON *object = json_add_object(root, "totals");
    for (int i = 0; i < problem->cost->total_count; i++) {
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
                    bool with_gradient, char **json, starling_error *error)
{
    TRY(check_point(problem->cost, problem->layout->precision, point, error));
    if (with_gradient)
        TRY(gradient_admit(problem, error));
    double cost = 0, *totals = calloc((size_t)problem->layout->given_count + 1, sizeof *totals);
    double values[2 * MOST_CONSTRAINTS];
    const Request request = {.count = 1,
                             .costs = &cost,
                             .totals = totals,
                             .constraints = problem->layout->relation_count ? values : NULL};
    int status =
        totals ? problem_evaluate_values(problem, point, request, error) : NO_MEMORY(error);
    cJSON *root = status ? NULL : cJSON_CreateObject();
    if (!status)
        describe(root, problem, cost, totals);
    if (!status && request.constraints)
        add_constraints(root, job, problem, values);
    free(totals);
    if (!status && with_gradient && (status = gradient_add(root, problem, point, error)))
        cJSON_Delete(root);
    return status ? status : json_finish(root, json, error);
}

static int check_dimension(int64_t given, int64_t needed, starling_error *error)
{
    return given == needed
               ? 0
               : BAD_INPUT(error,
                           "the point has %" PRId64 " numbers, and the variables need %" PRId64,
                           given, needed);
}

static int open_and_evaluate(const starling_job *job, const double *point, int64_t dimension,
                             bool with_gradient, Listener listener, char **json,
                             starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *json = NULL;
    TRY(job_check(job, error));
    if (!job_has_groups(job))
        TRY(check_dimension(dimension, job_dimension(job), error));
    starling_problem problem;
    int status = problem_open_with_pool(job, NULL, NULL, &problem, error);
    status = status ? status : check_dimension(dimension, problem.cost.cost.dimension, error);
    if (!status) {
        problem.problem->pool->watcher = listener;
        status = evaluate(job, problem.problem, point, with_gradient, json, error);
    }
    problem_close_with_pool(&problem);
    return status;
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
