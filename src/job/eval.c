/* The cost at one point. */
#include "job/handles.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static int describe(const Problem *problem, double cost, const double *totals, char **json,
                    starling_error *error)
{
    cJSON *root = cJSON_CreateObject();
    json_add_number(root, "cost", cost + 0.0);
    if (!isfinite(cost))
        cJSON_AddStringToObject(root, "nonfinite", json_nonfinite_word(cost));
    cJSON *object = cJSON_AddObjectToObject(root, "totals");
    for (int i = 0; i < problem->cost->total_count; i++) {
        const Total *total = &problem->cost->totals[i];
        if (total->bins)
            json_add_numbers(object, total->name, totals + problem->layout.first_bins[i],
                             total->bins);
        else
            json_add_number(object, total->name, totals[i]);
    }
    json_add_lines(root, "warnings", text_string(&problem->pool->warnings));
    return json_finish(root, json, error);
}

static int evaluate(Problem *problem, const double *point, char **json, starling_error *error)
{
    TRY(check_point(problem->cost, problem->layout.precision, point, error));
    double cost = 0, *totals = calloc((size_t)problem->layout.given_count + 1, sizeof *totals);
    int status = totals ? problem_evaluate_values(problem, point, 1, &cost, totals, error)
                        : NO_MEMORY(error);
    if (!status)
        status = describe(problem, cost, totals, json, error);
    free(totals);
    return status;
}

int starling_eval_watched(const starling_job *job, const double *point, int64_t dimension,
                          starling_progress_function progress, void *context, char **json,
                          starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *json = NULL;
    TRY(job_check(job, error));
    if (dimension != job_dimension(job))
        return BAD_INPUT(error,
                         "the point has %" PRId64 " numbers, and the variables need %" PRId64,
                         dimension, job_dimension(job));
    starling_problem problem;
    Cluster alone = {.link = ALONE};
    int status = problem_open_alone(job, NULL, &alone, &problem, error);
    if (!status) {
        problem.problem->pool->watcher = (Listener){progress, context};
        status = evaluate(problem.problem, point, json, error);
    }
    problem_close_alone(&problem);
    return status;
}

int starling_eval(const starling_job *job, const double *point, int64_t dimension, char **json,
                  starling_error *error)
{
    return starling_eval_watched(job, point, dimension, NULL, NULL, json, error);
}
