/* Searching for a job, and the result. */
#include "job/handles.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct starling_result {
    Outcome outcome;
    int64_t dimension;
    char *json;
};

static void add_best(cJSON *root, const Cost *cost, const Outcome *outcome)
{
    cJSON *best = cJSON_AddObjectToObject(root, "best");
    json_add_number(best, "cost", outcome->cost);
    if (outcome->cost == INFINITY) {
        cJSON_AddNullToObject(best, "x");
        cJSON_AddNullToObject(best, "variables");
    } else {
        json_add_numbers(best, "x", outcome->point, cost->dimension);
        cJSON *variables = cJSON_AddObjectToObject(best, "variables");
        for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++) {
            if (v->is_vector)
                json_add_numbers(variables, v->name, outcome->point + v->offset, v->count);
            else
                json_add_number(variables, v->name, outcome->point[v->offset]);
        }
    }
    json_add_number(best, "violation", 0);
}

static void add_devices(cJSON *root, const Problem *problem)
{
    cJSON *list = cJSON_AddArrayToObject(root, "devices");
    for (int seat = 0; seat < problem->seat_count; seat++) {
        const Device *device = problem_device(problem, seat);
        cJSON *item = json_append_object(list);
        cJSON_AddStringToObject(item, "name", device->name.text);
        cJSON_AddStringToObject(item, "description", device->description);
        json_add_number(item, "evaluations", (double)problem->usage[seat].evaluations);
        json_add_number(item, "busy_seconds", problem->usage[seat].busy_seconds);
        json_add_number(item, "uploaded_bytes", (double)device->uploaded_bytes);
        json_add_number(item, "peak_bytes", (double)device->peak_bytes);
    }
}

static void add_rows(cJSON *root, const Problem *problem, const Outcome *outcome)
{
    double read = 0, rows = (double)problem_rows(problem);
    for (int seat = 0; seat < problem->seat_count; seat++)
        read += problem->programs[problem->members[seat]].rows_read;
    cJSON *object = cJSON_AddObjectToObject(root, "rows");
    json_add_number(object, "count", rows);
    json_add_number(object, "share_read", read / rows / (double)outcome->evaluations);
}

static cJSON *describe(const Problem *problem, const SearchOptions *options, const Outcome *outcome)
{
    cJSON *root = cJSON_CreateObject();
    add_best(root, problem->cost, outcome);
    cJSON_AddStringToObject(root, "stop", outcome->stop);
    json_add_number(root, "iterations", (double)outcome->iteration);
    json_add_number(root, "evaluations", (double)outcome->evaluations);
    json_add_number(root, "nonfinite", (double)outcome->nonfinite);
    char seed[24];
    snprintf(seed, sizeof seed, "%llu", options->rule.seed);
    cJSON_AddStringToObject(root, "seed", seed);
    cJSON_AddStringToObject(root, "precision",
                            problem->layout.precision == FLOAT32 ? "float32" : "float64");
    cJSON *seconds = cJSON_AddObjectToObject(root, "seconds");
    json_add_number(seconds, "open", problem->pool->open_seconds);
    json_add_number(seconds, "load", problem->load_seconds);
    json_add_number(seconds, "compile", problem->compile_seconds);
    json_add_number(seconds, "search", outcome->seconds);
    if (problem->layout.has_rows)
        add_rows(root, problem, outcome);
    add_devices(root, problem);
    json_add_lines(root, "warnings", text_string(&problem->pool->warnings));
    return root;
}

static int search(Problem *problem, const SearchOptions *options, Observer observer,
                  starling_result **result, starling_error *error)
{
    starling_result *made = calloc(1, sizeof *made);
    if (!made)
        return NO_MEMORY(error);
    made->dimension = problem->layout.dimension;
    int status = search_run(problem, options, &observer, &made->outcome, error);
    if (!status && made->outcome.cost == INFINITY)
        status = FAIL(error, STARLING_NO_SOLUTION,
                      "no finite cost was found in %lld evaluations: all were NaN or infinite. Try "
                      "`starling eval` at a "
                      "point, and look for NaN in the data",
                      (long long)made->outcome.evaluations);
    if (made->outcome.evaluations &&
        json_finish(describe(problem, options, &made->outcome), &made->json, error))
        status = error->status;
    if (made->json)
        *result = made;
    else
        starling_result_free(made);
    return status;
}

/* The job given to a search need not be the one that the problem was made from. */
static int check_sampling(const Problem *problem, starling_error *error)
{
    bool can_sample = problem->layout.has_rows;
    for (int i = 0; i < problem->cost->total_count; i++)
        can_sample &= problem->cost->totals[i].reduction <= STARLING_MEAN;
    return can_sample ? 0
                      : BAD_INPUT(error, "swarm.coarse_to_fine needs a problem whose cost is made "
                                         "of sums and means over rows");
}

int starling_search(starling_problem *problem, const starling_job *job,
                    starling_progress_function progress, void *context, starling_result **result,
                    starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *result = NULL;
    TRY(job_check(job, error));
    SearchOptions options;
    int status = job_search(job, job_swarm_size(job), &options, error);
    if (!status && options.coarse_to_fine)
        status = check_sampling(problem->problem, error);
    if (!status)
        status =
            search(problem->problem, &options,
                   (Observer){.progress = progress, .progress_context = context}, result, error);
    free((char *)options.history);
    return status;
}

int starling_run(const starling_job *job, starling_progress_function progress, void *context,
                 starling_result **result, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *result = NULL;
    TRY(job_check(job, error));
    SearchOptions options;
    starling_problem problem = {0};
    int status = job_search(job, job_swarm_size(job), &options, error);
    if (!status)
        status = problem_open_alone(job, NULL, &problem, error);
    if (!status)
        status =
            search(problem.problem, &options,
                   (Observer){.progress = progress, .progress_context = context}, result, error);
    problem_close_alone(&problem);
    free((char *)options.history);
    return status;
}

double starling_result_cost(const starling_result *result)
{
    return result->outcome.cost;
}

const double *starling_result_point(const starling_result *result, int64_t *dimension)
{
    if (dimension)
        *dimension = result->dimension;
    return result->outcome.cost < INFINITY ? result->outcome.point : NULL;
}

const char *starling_result_json(const starling_result *result)
{
    return result->json;
}

void starling_result_free(starling_result *result)
{
    if (!result)
        return;
    free(result->outcome.point);
    free(result->json);
    free(result);
}
