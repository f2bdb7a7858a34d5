/* Reads a job's `variables` and their bounds, and checks a point against them. */
#include "base/names.h"
#include "base/number.h"
#include "job/groups.h"
#include "model/points.h"
#include "model/unit_box.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COORDINATES = 1000000 };

/* How many times its start a variable without a bound may become. */
static const double FAR = 1e15;

int64_t job_dimension(const starling_job *job)
{
    int64_t dimension = 0;
    const cJSON *list = json_at(job->root, "variables");
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next)
        dimension += (int64_t)json_number(item, "count", 1);
    return dimension;
}

/* Reads a key that has one number, or one for each coordinate. */
static int read_numbers(const cJSON *item, const char *key, const Variable *variable,
                        double *numbers, starling_error *error)
{
    const cJSON *node = json_at(item, key), *element = node ? node->child : NULL;
    if (element && cJSON_GetArraySize(node) != variable->count)
        return BAD_INPUT(error, "variable \"%s\": \"%s\" lists %d %s, but \"count\" is %d",
                         variable->name, key, cJSON_GetArraySize(node),
                         strcmp(key, "start") == 0 ? "numbers" : "bounds", variable->count);
    for (int i = 0; node && i < variable->count; i++) {
        numbers[variable->offset + i] = element ? element->valuedouble : node->valuedouble;
        element = element ? element->next : NULL;
    }
    return 0;
}

/* Stands in for a bound that the job leaves out, on the side of `sign`. */
static double far_bound(const Variable *variable, double start, double sign, Precision precision)
{
    const bool is_single = precision == FLOAT32;
    const double largest = is_single ? 1e35 : 1e305;
    if (variable->kind == VARIABLE_INTEGER)
        return sign * fmin(fmax(1e9, 1e3 * fabs(start)), is_single ? 0x1p24 : 0x1p52);
    if (variable->kind == VARIABLE_LOG)
        return clamp(sign > 0 ? start * FAR : start / FAR, 1 / largest, largest);
    return sign * fmin(FAR * fmax(fabs(start), 1), largest);
}

static int read_bounds(const cJSON *item, const char *side, Variable *variable, Precision precision,
                       Cost *cost, starling_error *error)
{
    const bool is_upper = strcmp(side, "max") == 0;
    double *bounds = is_upper ? cost->upper : cost->lower;
    if (json_at(item, side))
        return read_numbers(item, side, variable, bounds, error);
    if (variable->kind == VARIABLE_PERIODIC)
        return BAD_INPUT(error, "variable \"%s\" needs \"%s\", as it is periodic", variable->name,
                         side);
    if (!variable->has_start)
        return BAD_INPUT(error, "variable \"%s\" needs \"%s\", or else \"values\" or a \"start\"",
                         variable->name, side);
    variable->is_open = true;
    for (int d = variable->offset; d < variable->offset + variable->count; d++) {
        if (variable->kind == VARIABLE_LOG && !(cost->start[d] > 0))
            return BAD_INPUT(error,
                             "variable \"%s\": start is %s; a log variable needs one above 0",
                             variable->name, number_text(cost->start[d]).text);
        bounds[d] = far_bound(variable, cost->start[d], is_upper ? 1 : -1, precision);
    }
    return 0;
}

/* A particle's step is at most a few times the range, and must not overflow. */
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

/* Checks the bounds against the variable's type. An integer's are rounded inwards. */
static int check_kind(const Variable *variable, double *lower, double *upper, Precision precision,
                      starling_error *error)
{
    const double largest = precision == FLOAT32 ? 0x1p24 : 0x1p52;
    if (variable->kind == VARIABLE_LOG &&
        !(bound_inward(precision, *lower, *upper) > 0 && *lower > 0))
        return BAD_INPUT(error, "min is %s; a log variable needs one above 0",
                         number_text(*lower).text);
    if (variable->kind != VARIABLE_INTEGER)
        return 0;
    if (ceil(*lower) > floor(*upper))
        return BAD_INPUT(error, "there is no integer from min %s to max %s",
                         number_text(*lower).text, number_text(*upper).text);
    if (*lower < -largest || *upper > largest)
        return BAD_INPUT(error, "in %s an integer's bounds must be within %s of zero",
                         precision_name(precision), number_text(largest).text);
    *lower = ceil(*lower) + 0.0;
    *upper = floor(*upper);
    return 0;
}

static int compare_values(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static int read_values(const cJSON *item, Variable *variable, Precision precision, Cost *cost,
                       starling_error *error)
{
    const cJSON *list = json_at(item, "values");
    if (json_at(item, "min") || json_at(item, "max") || json_at(item, "type"))
        return BAD_INPUT(
            error, "variable \"%s\": \"values\" stands in place of \"min\", \"max\" and \"type\"",
            variable->name);
    double *values = variable->values =
        calloc_in(&cost->memory, (size_t)cJSON_GetArraySize(list), sizeof *values);
    if (!values)
        return NO_MEMORY(error);
    variable->kind = VARIABLE_LISTED;
    for (const cJSON *value = list->child; value; value = value->next)
        values[variable->value_count++] =
            bound_inward(precision, value->valuedouble, value->valuedouble);
    qsort(values, (size_t)variable->value_count, sizeof *values, compare_values);
    for (int i = 1; i < variable->value_count; i++)
        if (values[i] == values[i - 1])
            return BAD_INPUT(error, "variable \"%s\": in %s, \"values\" has %s twice",
                             variable->name, precision_name(precision),
                             number_text(values[i]).text);
    for (int d = variable->offset; d < variable->offset + variable->count; d++) {
        cost->lower[d] = values[0];
        cost->upper[d] = values[variable->value_count - 1];
    }
    return 0;
}

static int read_permutation(const cJSON *item, const Variable *variable, Cost *cost,
                            starling_error *error)
{
    if (json_at(item, "min") || json_at(item, "max") || variable->count < 2 ||
        variable->count > MOST_PERMUTED)
        return BAD_INPUT(
            error,
            "variable \"%s\": a permutation needs a \"count\" from 2 to %d, and has no "
            "\"min\" or \"max\". It is an order of 0 to count - 1",
            variable->name, MOST_PERMUTED);
    for (int d = variable->offset; d < variable->offset + variable->count; d++)
        cost->upper[d] = variable->count - 1;
    return 0;
}

static int read_range(const cJSON *item, Variable *variable, Precision precision, Cost *cost,
                      starling_error *error)
{
    static const char *const TYPES[] = {"real", "log", "integer", "periodic", "permutation", NULL};
    static const VariableKind KINDS[] = {VARIABLE_REAL, VARIABLE_LOG, VARIABLE_INTEGER,
                                         VARIABLE_PERIODIC, VARIABLE_PERMUTATION};
    variable->kind = KINDS[json_choice(item, "type", TYPES)];
    if (variable->kind == VARIABLE_PERMUTATION)
        return read_permutation(item, variable, cost, error);
    TRY(read_bounds(item, "min", variable, precision, cost, error));
    return read_bounds(item, "max", variable, precision, cost, error);
}

/* Sets the usual ranges, and the start of a variable that has none. */
static void fill_in(const Variable *variable, Cost *cost)
{
    for (int d = variable->offset; d < variable->offset + variable->count; d++) {
        const double lower = cost->lower[d], upper = cost->upper[d];
        const double middle = variable->kind == VARIABLE_PERMUTATION ? d - variable->offset
                              : variable->kind == VARIABLE_LOG
                                  ? clamp(sqrt(lower) * sqrt(upper), lower, upper)
                                  : variable_snap(variable, lower / 2 + upper / 2);
        const double start = cost->start[d] = variable->has_start ? cost->start[d] : middle;
        const double reach = !variable->is_open ? INFINITY : start ? fabs(start) / 2 : 1;
        cost->usual_lower[d] = fmax(start - reach, lower);
        cost->usual_upper[d] = fmin(start + reach, upper);
    }
}

static int check_permutation(const Variable *variable, const double *point, starling_error *error)
{
    bool is_taken[MOST_PERMUTED] = {0};
    for (int d = variable->offset; d < variable->offset + variable->count; d++) {
        if (is_taken[(int)point[d]])
            return BAD_INPUT(error, "%s has %d twice, so it is no permutation", variable->name,
                             (int)point[d]);
        is_taken[(int)point[d]] = true;
    }
    return 0;
}

static int check_variable(const Cost *cost, const Variable *v, Precision precision,
                          const double *point, starling_error *error)
{
    for (int d = v->offset; d < v->offset + v->count; d++) {
        double lower = cost->lower[d], upper = cost->upper[d];
        const double value =
            v->kind == VARIABLE_LISTED ? bound_inward(precision, point[d], point[d]) : point[d];
        const bool is_inside =
            (value >= lower && value <= upper) || value == bound_inward(precision, lower, upper);
        if (is_inside && variable_snap(v, value) == value)
            continue;
        if (is_inside)
            error_set(error, STARLING_BAD_INPUT, " is %s, which is not %s",
                      number_text(point[d]).text,
                      v->kind == VARIABLE_LISTED ? "one of its values" : "an integer");
        else
            error_set(error, STARLING_BAD_INPUT, " is %s, outside its bounds %s to %s",
                      number_text(point[d]).text, number_text(lower).text, number_text(upper).text);
        return error_prefix(error, v->is_vector ? "%s[%d]" : "%s", v->name, d - v->offset);
    }
    return v->kind == VARIABLE_PERMUTATION ? check_permutation(v, point, error) : 0;
}

static int read_variable(const cJSON *item, Variable *variable, Precision precision, Cost *cost,
                         starling_error *error)
{
    if (!text_is_name(variable->name) || strlen(variable->name) > LONGEST_NAME)
        return BAD_INPUT(error,
                         "variable \"%.200s\": a name has up to %d letters, digits and "
                         "underscores, and does not start with a digit",
                         variable->name, LONGEST_NAME);
    variable->has_start = json_at(item, "start");
    TRY(read_numbers(item, "start", variable, cost->start, error));
    TRY(json_at(item, "values") ? read_values(item, variable, precision, cost, error)
                                : read_range(item, variable, precision, cost, error));
    for (int i = 0, d = variable->offset; i < variable->count; i++, d++)
        if (check_range(cost->lower[d], cost->upper[d], precision, error) ||
            check_kind(variable, &cost->lower[d], &cost->upper[d], precision, error))
            return error_prefix(error,
                                variable->is_vector && !variable->per ? "variable \"%s[%d]\": "
                                                                      : "variable \"%s\": ",
                                variable->name, i);
    if (variable->has_start && check_variable(cost, variable, precision, cost->start, error))
        return error_prefix(error, "the start of ");
    fill_in(variable, cost);
    return 0;
}

int job_variables(const cJSON *list, GroupSource groups, Precision precision, Cost *cost,
                  starling_error *error)
{
    cost->variable_count = cost->dimension = 0;
    cost->variables =
        calloc_in(&cost->memory, (size_t)cJSON_GetArraySize(list), sizeof *cost->variables);
    if (!cost->variables)
        return NO_MEMORY(error);
    for (const cJSON *item = list->child; item; item = item->next) {
        Variable *added = &cost->variables[cost->variable_count++];
        *added = (Variable){json_string(item, "name"), cost->dimension,
                            (int)json_number(item, "count", 1),
                            .is_vector = json_at(item, "count") != NULL};
        TRY(job_read_groups(item, groups, added, cost, error));
        cost->dimension += added->count;
        if (cost->dimension > MOST_COORDINATES)
            return BAD_INPUT(error, "variables: a point has at most %d coordinates",
                             MOST_COORDINATES);
    }
    double **const arrays[] = {&cost->lower, &cost->upper, &cost->start, &cost->usual_lower,
                               &cost->usual_upper};
    for (int i = 0; i < COUNT_OF(arrays); i++)
        if (!(*arrays[i] = calloc_in(&cost->memory, (size_t)cost->dimension + 1, sizeof(double))))
            return NO_MEMORY(error);
    Variable *variable = cost->variables;
    Names names = {0};
    int status = 0;
    for (const cJSON *item = list->child; item && !status; item = item->next, variable++)
        status = names_add(&names, variable->name, 0) >= 0
                     ? BAD_INPUT(error, "two variables are named \"%s\"", variable->name)
                     : read_variable(item, variable, precision, cost, error);
    return names_close(&names, status, error);
}

int check_point(const Cost *cost, Precision precision, const double *point, starling_error *error)
{
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++)
        TRY(check_variable(cost, v, precision, point, error));
    return 0;
}
