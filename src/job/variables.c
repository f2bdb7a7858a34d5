/* A job's `variables`. */
#include "base/number.h"
#include "device/points.h"
#include "job/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COORDINATES = 1000000 };

int64_t job_dimension(const starling_job *job)
{
    int64_t dimension = 0;
    for (const cJSON *item = json_at(job->root, "variables")->child; item; item = item->next)
        dimension += (int64_t)json_number(item, "count", 1);
    return dimension;
}

static int read_bounds(const cJSON *item, const char *side, const Variable *variable,
                       double *bounds, starling_error *error)
{
    const cJSON *node = json_at(item, side), *element = node->child;
    if (element && cJSON_GetArraySize(node) != variable->count)
        return BAD_INPUT(error, "variable \"%s\": \"%s\" lists %d bounds, but \"count\" is %d",
                         variable->name, side, cJSON_GetArraySize(node), variable->count);
    for (int i = 0; i < variable->count; i++) {
        bounds[variable->offset + i] = element ? element->valuedouble : node->valuedouble;
        element = element ? element->next : NULL;
    }
    return 0;
}

/* A step is a few widths at most, and must not overflow. */
static int check_range(double lower, double upper, Precision precision, starling_error *error)
{
    const double largest = precision == FLOAT32 ? 1e35 : 1e305;
    const char *name = precision_name(precision);
    if (lower > upper)
        return BAD_INPUT(error, "min %s is above max %s", number_text(lower).text,
                         number_text(upper).text);
    if (lower < -largest || upper > largest)
        return BAD_INPUT(error, "min %s and max %s must be within %s of zero in %s",
                         number_text(lower).text, number_text(upper).text,
                         number_text(largest).text, name);
    if (bound_inward(precision, lower, upper) > bound_inward(precision, upper, lower))
        return BAD_INPUT(error, "%s has no number from min %s to max %s; set \"precision\"", name,
                         number_text(lower).text, number_text(upper).text);
    return 0;
}

static int read_variable(const cJSON *item, const Variable *variable, Precision precision,
                         Cost *cost, starling_error *error)
{
    if (!text_is_name(variable->name) || strlen(variable->name) > LONGEST_NAME)
        return BAD_INPUT(error,
                         "variable \"%.200s\": a name has up to %d letters, digits and "
                         "underscores, and does not start with a digit",
                         variable->name, LONGEST_NAME);
    for (const Variable *other = cost->variables; other < variable; other++)
        if (strcmp(other->name, variable->name) == 0)
            return BAD_INPUT(error, "two variables are named \"%s\"", variable->name);
    TRY(read_bounds(item, "min", variable, cost->lower, error));
    TRY(read_bounds(item, "max", variable, cost->upper, error));
    for (int i = 0, d = variable->offset; i < variable->count; i++, d++)
        if (check_range(cost->lower[d], cost->upper[d], precision, error))
            return error_prefix(error,
                                variable->is_vector ? "variable \"%s[%d]\": " : "variable \"%s\": ",
                                variable->name, i);
    return 0;
}

int job_variables(const cJSON *list, Precision precision, Cost *cost, starling_error *error)
{
    cost->variables = calloc((size_t)cJSON_GetArraySize(list), sizeof *cost->variables);
    if (!cost->variables)
        return NO_MEMORY(error);
    for (const cJSON *item = list->child; item; item = item->next) {
        int count = (int)json_number(item, "count", 1);
        cost->variables[cost->variable_count++] = (Variable){
            json_string(item, "name"), cost->dimension, count, json_at(item, "count") != NULL};
        cost->dimension += count;
        if (cost->dimension > MOST_COORDINATES)
            return BAD_INPUT(error, "variables: a point has at most %d coordinates",
                             MOST_COORDINATES);
    }
    cost->lower = calloc((size_t)cost->dimension + 1, sizeof *cost->lower);
    cost->upper = calloc((size_t)cost->dimension + 1, sizeof *cost->upper);
    if (!cost->lower || !cost->upper)
        return NO_MEMORY(error);
    const Variable *variable = cost->variables;
    for (const cJSON *item = list->child; item; item = item->next)
        TRY(read_variable(item, variable++, precision, cost, error));
    return 0;
}
