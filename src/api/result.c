/* The public result of a search, and the report that output.report asks for. */
#include "api/result.h"

#include "data/array/npz_write.h"
#include "job/result/each/summary.h"
#include "report/page.h"

#include <stdlib.h>
#include <string.h>

struct starling_result {
    double cost, violation;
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

/* The result takes over any arrays. */
static int make(const Ending *ending, starling_result **result, starling_error *error)
{
    const Cost *cost = ending->cost;
    const Outcome *outcome = ending->outcome;
    const char *report = ending->options->outputs[OUTPUT_REPORT];
    const bool has_point = outcome->best.cost < INFINITY;
    const size_t bytes = cost->dimension * sizeof(double);
    cJSON *root = cJSON_CreateObject();
    char *json = NULL;
    bool lacks_fit = false;
    if (result_describe(ending, root, &lacks_fit, error)) {
        cJSON_Delete(root);
        return error->status;
    }
    TRY(json_finish(root, &json, error));
    if (!(*result = malloc(sizeof **result + bytes))) {
        free(json);
        return NO_MEMORY(error);
    }
    **result = (starling_result){cost_sign(cost) * outcome->best.cost + 0.0,
                                 has_point ? outcome->best.violation : 0,
                                 has_point ? memcpy(*result + 1, outcome->point, bytes) : NULL,
                                 cost->dimension,
                                 json,
                                 ending->arrays ? *ending->arrays : (EachArrays){0}};
    const char *npz = ending->options->outputs[OUTPUT_ARRAYS];
    int written = npz ? starling_result_write_arrays(*result, npz, error) : 0;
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
