/* The cost at one point. */
#include "job/handles.h"

#include <inttypes.h>
#include <math.h>

/* Before the data is loaded. */
static int check_request(const starling_job *job, const double *point, int64_t dimension,
                         starling_error *error)
{
    if (dimension != job_dimension(job))
        return BAD_INPUT(error,
                         "the point has %" PRId64 " numbers, and the variables need %" PRId64,
                         dimension, job_dimension(job));
    Dataset *rows = NULL;
    TRY(job_rows(job, &rows, error));
    JobCost cost;
    int status = job_cost(job, rows, job_precision(job, rows), &cost, error);
    if (!status)
        status = check_point(&cost.cost, job_precision(job, rows), point, error);
    job_cost_free(&cost);
    dataset_close(rows);
    return status;
}

static int evaluate(Problem *problem, const double *point, char **json, starling_error *error)
{
    double cost = 0, totals[MOST_TOTALS] = {0};
    TRY(problem_evaluate_values(problem, point, 1, &cost, totals, error));
    cJSON *root = cJSON_CreateObject();
    json_add_number(root, "cost", cost + 0.0);
    if (!isfinite(cost))
        cJSON_AddStringToObject(root, "nonfinite", json_nonfinite_word(cost));
    cJSON *object = cJSON_AddObjectToObject(root, "totals");
    for (int i = 0; i < problem->cost->total_count; i++)
        json_add_number(object, problem->cost->totals[i].name, totals[i]);
    json_add_lines(root, "warnings", text_string(&problem->pool->warnings));
    return json_finish(root, json, error);
}

int starling_eval_watched(const starling_job *job, const double *point, int64_t dimension,
                          starling_progress_function progress, void *context, char **json,
                          starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *json = NULL;
    TRY(job_check(job, error));
    TRY(check_request(job, point, dimension, error));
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
