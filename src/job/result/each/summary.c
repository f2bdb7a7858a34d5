#include "job/result/each/summary.h"

#include "job/result/each/plots.h"

#include <inttypes.h>
#include <stdio.h>

const char *const EACH_STATUS_NAMES[EACH_STATUSES] = {
    "settled",        "undetermined", "unconfirmed", "infeasible",
    "no_finite_cost", "no_rows",      "not_searched"};

typedef struct StatusCounts {
    int64_t of[EACH_STATUSES], solved;
} StatusCounts;

static StatusCounts count_statuses(const EachArrays *arrays)
{
    StatusCounts counts = {0};
    for (int64_t i = 0; i < arrays->problems; i++) {
        counts.of[arrays->statuses[i]]++;
        counts.solved += each_is_solved(arrays->statuses[i]);
    }
    return counts;
}

/* Adds the least, the lower median and the greatest of one element of an array. */
static void add_spread(cJSON *item, SolvedValues *solved, const starling_named_array *array,
                       int element)
{
    solved_values_gather(solved, array, element);
    json_add_number(item, "min", solved->least);
    json_add_number(item, "median",
                    solved->count ? solved_values_select(solved, (solved->count - 1) / 2) : NAN);
    json_add_number(item, "max", solved->most);
}

static void add_spreads(cJSON *each, const Cost *cost, SolvedValues *solved)
{
    const EachArrays *arrays = solved->arrays;
    const starling_named_array costs = each_cost_array(arrays);
    add_spread(json_add_object(each, "cost"), solved, &costs, 0);
    cJSON *variables = json_add_object(each, "variables");
    for (int i = 0; i < cost->variable_count; i++) {
        const Variable *variable = &cost->variables[i];
        cJSON *list = variable->is_vector ? json_add_list(variables, variable->name) : NULL;
        for (int element = 0; element < variable->count; element++)
            add_spread(variable->is_vector ? json_append_object(list)
                                           : json_add_object(variables, variable->name),
                       solved, &arrays->list[i], element);
    }
}

/* A group is text, since a JSON number cannot hold every integer. */
static void add_place(cJSON *item, const EachArrays *arrays, int64_t problem)
{
    const starling_named_array *labels = arrays->labels;
    json_add_number(item, "index", (double)problem);
    if (!labels)
        return;
    NumberText number = {""};
    if (strcmp(labels->type, "int64") == 0)
        snprintf(number.text, sizeof number.text, "%" PRId64,
                 ((const int64_t *)labels->data)[problem]);
    else if (strcmp(labels->type, "uint64") == 0)
        snprintf(number.text, sizeof number.text, "%" PRIu64,
                 ((const uint64_t *)labels->data)[problem]);
    else if (strcmp(labels->type, "float64") == 0)
        number = number_text(each_array_value(labels, problem));
    json_add_text(item, "group",
                  *number.text ? number.text : ((const char *const *)labels->data)[problem]);
}

/* `lists` has an array for each variable. */
static void add_by_variable(cJSON *parent, const char *key, const Cost *cost,
                            const starling_named_array *lists, int64_t problem)
{
    double values[MOST_EACH_COORDINATES];
    each_read_point(cost, lists, problem, values);
    result_add_by_variable(parent, key, cost, values, 1);
}

void each_describe_problem(cJSON *item, const Cost *cost, const EachArrays *arrays, int64_t problem)
{
    add_place(item, arrays, problem);
    json_add_text(item, "status", EACH_STATUS_NAMES[arrays->statuses[problem]]);
    json_add_number(item, "cost", arrays->costs[problem]);
    add_by_variable(item, "variables", cost, arrays->list, problem);
    if (arrays->errors)
        add_by_variable(item, "standard_errors", cost, arrays->errors, problem);
}

static void add_problems(cJSON *list, const Cost *cost, const EachArrays *arrays)
{
    for (int64_t i = 0; i < arrays->problems; i++)
        each_describe_problem(json_append_object(list), cost, arrays, i);
}

int each_describe(const Ending *ending, cJSON *root, starling_error *error)
{
    const EachArrays *arrays = ending->arrays;
    const Groups *groups = &ending->outcome->each.problems->groups;
    const StatusCounts counts = count_statuses(arrays);
    cJSON *each = json_add_object(root, "each"), *shape = json_add_list(each, "shape");
    json_add_number(each, "count", (double)groups->count);
    for (int axis = 0; axis < groups->rank; axis++)
        json_add_number(shape, NULL, (double)groups->shape[axis]);
    if (arrays->labels)
        json_add_text(each, "by", arrays->labels->name);
    cJSON *statuses = json_add_object(each, "statuses");
    for (int status = 0; status < EACH_STATUSES; status++)
        json_add_number(statuses, EACH_STATUS_NAMES[status], (double)counts.of[status]);
    if (ending->options->outputs[OUTPUT_ARRAYS])
        json_add_text(each, "arrays", ending->options->outputs[OUTPUT_ARRAYS]);
    if (groups->count <= MOST_LISTED_PROBLEMS)
        add_problems(json_add_list(each, "problems"), ending->cost, arrays);
    SolvedValues solved;
    TRY(solved_values_open(&solved, arrays, error));
    add_spreads(each, ending->cost, &solved);
    const int status = each_add_plots(each, ending->cost, groups, &solved, error);
    solved_values_close(&solved);
    return status;
}

static void warn_of_bounds(const Ending *ending, Text *warnings)
{
    const EachArrays *arrays = ending->arrays;
    for (int i = 0; i < ending->cost->variable_count; i++) {
        const Variable *variable = &ending->cost->variables[i];
        int64_t count = 0;
        for (int64_t problem = 0; problem < arrays->problems; problem++) {
            bool is_on_bound = false;
            for (int element = 0; element < variable->count; element++)
                is_on_bound |=
                    result_bound_note(ending, variable, variable->offset + element,
                                      each_array_value(&arrays->list[i], problem * variable->count +
                                                                             element)) != NULL;
            count += is_on_bound;
        }
        if (count)
            text_format(warnings,
                        "%s ended on a bound in %" PRId64 " of %" PRId64
                        " problems. A better point may lie beyond it\n",
                        variable->name, count, arrays->problems);
    }
}

void each_warn(const Ending *ending, Text *warnings)
{
    static const char *const DOUBTS[EACH_STATUSES] = {
        [EACH_UNDETERMINED] = "other values of some variable are as good",
        [EACH_UNCONFIRMED] = "the best point was found only once. A higher swarm.runs searches "
                             "longer, as far as any stop.evaluations allows",
        [EACH_INFEASIBLE] = "no point kept the constraints",
        [EACH_NO_FINITE_COST] =
            "no cost was finite, as when a row has NaN or a total selects no row",
        [EACH_NOT_SEARCHED] = "the job stopped before their turn. After a resume, stop.seconds "
                              "counts the earlier time too"};
    const StatusCounts counts = count_statuses(ending->arrays);
    for (int status = 0; status < EACH_STATUSES; status++)
        if (counts.of[status] && DOUBTS[status])
            text_format(warnings, "%" PRId64 " of %" PRId64 " problems %s status %d (%s): %s\n",
                        counts.of[status], ending->arrays->problems,
                        counts.of[status] == 1 ? "has" : "have", status, EACH_STATUS_NAMES[status],
                        DOUBTS[status]);
    warn_of_bounds(ending, warnings);
    if (ending->cost->least_squares && ending->cost->dimension > MOST_EACH_FITTED)
        text_format(warnings, "with \"each\", a fit of over %d variables has no standard errors\n",
                    MOST_EACH_FITTED);
    if (ending->cost->least_squares && ending->layout->equality_count)
        text_add(warnings, "with \"each\", a fit under an equality has no standard errors. To get "
                           "them, write one variable in terms of the others\n");
}

int each_check_solved(const EachArrays *arrays, starling_error *error)
{
    const StatusCounts counts = count_statuses(arrays);
    return counts.solved || counts.of[EACH_NOT_SEARCHED]
               ? 0
               : FAIL(error, STARLING_NO_SOLUTION,
                      "no problem was solved: %" PRId64 " had no finite cost, and %" PRId64
                      " no feasible point",
                      counts.of[EACH_NO_FINITE_COST], counts.of[EACH_INFEASIBLE]);
}
