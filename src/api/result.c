/* The public result of a search, and the report that output.report asks for. */
#include "api/result.h"

#include "data/array/npz_write.h"
#include "job/result/each/summary.h"
#include "report/page.h"

#include <stdlib.h>
#include <string.h>

struct starling_result {
    double cost, violation, cost_error;
    int objectives;
    Front front;
    double *point; /* NULL if no cost was finite */
    int64_t dimension;
    char *json;
    EachArrays arrays; /* all zeros without `each` */
};

static int check_solution(const Ending *ending, starling_error *error)
{
    const Outcome *outcome = ending->outcome;
    const Text *missing =
        ending->problem ? &ending->problem->problem->deployment.missing : &(Text){0};
    if (ending->arrays)
        return each_check_solved(ending->arrays, error);
    if (outcome->best.cost == INFINITY)
        return FAIL(error, STARLING_NO_SOLUTION,
                    "no finite cost was found in %lld evaluations: all were NaN or infinite%s. %s",
                    (long long)outcome->evaluations,
                    ending->problem && ending->problem->problem->layout->relation_count
                        ? ", or had a constraint that was"
                        : "",
                    missing->length ? missing->data : "Try `starling eval` at a point");
    return outcome->best.violation == 0
               ? 0
               : FAIL(error, STARLING_NO_SOLUTION,
                      "no feasible point was found in %lld evaluations. The nearest misses the "
                      "constraints by %s",
                      (long long)outcome->evaluations, number_text(outcome->best.violation).text);
}

/* The copy's arrays are at `room`, which follows the result. */
static Front copy_front(const Front *front, const Cost *cost, double *room)
{
    if (!front->count)
        return (Front){0};
    const size_t coordinates = (size_t)front->count * cost->dimension;
    const size_t costs = (size_t)front->count * cost->objective_count;
    return (Front){front->count, memcpy(room, front->points, coordinates * sizeof *room),
                   memcpy(room + coordinates, front->costs, costs * sizeof *room)};
}

/* The result takes over any arrays. */
static int make(const Ending *ending, starling_result **result, starling_error *error)
{
    const Cost *cost = ending->cost;
    const Outcome *outcome = ending->outcome;
    const char *report = ending->options->outputs[OUTPUT_REPORT];
    const bool has_point = outcome->best.cost < INFINITY;
    const Front *front = &outcome->front;
    const size_t bytes = cost->dimension * sizeof(double);
    const size_t front_bytes = front->count * (bytes + cost->objective_count * sizeof(double));
    cJSON *root = cJSON_CreateObject();
    char *json = NULL;
    bool lacks_fit = false;
    if (result_describe(ending, root, &lacks_fit, error)) {
        cJSON_Delete(root);
        return error->status;
    }
    TRY(json_finish(root, &json, error));
    if (!(*result = malloc(sizeof **result + bytes + front_bytes))) {
        free(json);
        return NO_MEMORY(error);
    }
    double *point = (double *)(*result + 1);
    **result = (starling_result){cost_sign(cost) * outcome->best.cost + 0.0,
                                 has_point ? outcome->best.violation : 0,
                                 outcome->assessment.error,
                                 cost->objective_count,
                                 copy_front(front, cost, point + cost->dimension),
                                 has_point ? memcpy(point, outcome->point, bytes) : NULL,
                                 cost->dimension,
                                 json,
                                 ending->arrays ? *ending->arrays : (EachArrays){0}};
    const char *npz = ending->options->outputs[OUTPUT_ARRAYS];
    int written = npz ? starling_result_write_arrays(*result, npz, error) : 0;
    const char *table = ending->options->outputs[OUTPUT_FRONT];
    if (table && front->points)
        written = result_write_front(cost, front, table, error);
    if (report && !written)
        written = report_write(json, ending->failure, report, error);
    TRY(check_solution(ending, error));
    return written ? written : lacks_fit ? NO_MEMORY(error) : 0;
}

int result_make(const Ending *ending, starling_result **result, starling_error *error)
{
    if (!ending->outcome->each.problems)
        return make(ending, result, error);
    EachArrays arrays = {0};
    Ending whole = *ending;
    whole.arrays = &arrays;
    int status = each_arrays_make(&arrays, ending->cost, &ending->outcome->each, error);
    status = status ? status : make(&whole, result, error);
    if (!*result)
        allocations_free(&arrays.memory);
    return status;
}

const starling_named_array *starling_result_arrays(const starling_result *result, int *count)
{
    *count = result->arrays.count;
    return result->arrays.list;
}

int starling_result_write_arrays(const starling_result *result, const char *npz_path,
                                 starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    return result->arrays.count
               ? npz_write(result->arrays.list, result->arrays.count, npz_path, error)
               : BAD_INPUT(error, "only the result of a job with \"each\" has arrays");
}

double starling_result_cost(const starling_result *result)
{
    return result->cost;
}

double starling_result_violation(const starling_result *result)
{
    return result->violation;
}

double starling_result_cost_error(const starling_result *result)
{
    return result->cost_error;
}

int64_t starling_result_front(const starling_result *result, const double **points,
                              const double **costs, int *objectives)
{
    if (objectives)
        *objectives = result->objectives;
    *points = result->front.points;
    *costs = result->front.costs;
    return result->front.count;
}

const double *starling_result_point(const starling_result *result, int64_t *dimension)
{
    if (dimension)
        *dimension = result->dimension;
    return result->point;
}

const char *starling_result_json(const starling_result *result)
{
    return result->json;
}

void starling_result_free(starling_result *result)
{
    if (!result)
        return;
    free(result->json);
    allocations_free(&result->arrays.memory);
    free(result);
}
