#include "job/result.h"

#include "job/fit_plot/plot.h"
#include "job/result_json.h"
#include "report/page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct starling_result {
    double cost, violation;
    double *point; /* NULL if no cost was finite */
    int64_t dimension;
    char *json;
};

static void add_by_variable(cJSON *parent, const char *key, const Cost *cost, const double *values)
{
    cJSON *variables = json_add_object(parent, key);
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++) {
        if (v->is_vector)
            json_add_numbers(variables, v->name, values + v->offset, v->count);
        else
            json_add_number(variables, v->name, values[v->offset]);
    }
}

static void add_point(cJSON *item, const Cost *cost, Score score, const double *point)
{
    json_add_number(item, "cost", cost_sign(cost) * score.cost + 0.0);
    if (score.cost < INFINITY)
        json_add_numbers(item, "x", point, cost->dimension);
    else
        json_add(item, "x", cJSON_CreateNull());
    json_add_number(item, "violation", score.cost < INFINITY ? score.violation : 0);
}

static int compare_scores(const void *first, const void *second)
{
    const Score *a = first, *b = second;
    return score_better(*b, *a) - score_better(*a, *b);
}

static int add_runs(cJSON *root, const Cost *cost, const SearchOptions *options,
                    const Outcome *outcome, starling_error *error)
{
    const int count = outcome->run_count;
    Score *scores = calloc((size_t)count, sizeof *scores);
    if (!scores)
        return NO_MEMORY(error);
    cJSON *runs = json_add_object(root, "runs"), *list = json_add_list(runs, "each");
    int agreeing = 0;
    for (int i = 0; i < count; i++) {
        const RunOutcome *run = &outcome->runs[i];
        cJSON *item = json_append_object(list);
        result_add_seed(item, options->rule.seed + (unsigned)i);
        add_point(item, cost, scores[i] = run->score, run->point);
        json_add_text(item, "stop", run->stop);
        json_add_number(item, "evaluations", (double)run->evaluations);
        json_add_flag(item, "agrees", run->agrees);
        agreeing += run->agrees;
    }
    qsort(scores, (size_t)count, sizeof *scores, compare_scores);
    json_add_number(runs, "count", count);
    json_add_number(runs, "agree", agreeing);
    json_add_number(runs, "median_cost", cost_sign(cost) * scores[(count - 1) / 2].cost + 0.0);
    json_add_number(runs, "worst_cost", cost_sign(cost) * scores[count - 1].cost + 0.0);
    free(scores);
    return 0;
}

static int describe(cJSON *root, const Cost *cost, const Layout *layout,
                    const SearchOptions *options, const Outcome *outcome, starling_error *error)
{
    cJSON *best = json_add_object(root, "best");
    add_point(best, cost, outcome->best, outcome->point);
    if (outcome->best.cost < INFINITY)
        add_by_variable(best, "variables", cost, outcome->point);
    else
        json_add(best, "variables", cJSON_CreateNull());
    if (outcome->standard_errors)
        add_by_variable(best, "standard_errors", cost, outcome->standard_errors);
    json_add_text(root, "stop", outcome->stop);
    json_add_number(root, "iterations", (double)outcome->iteration);
    json_add_number(root, "evaluations", (double)outcome->evaluations);
    json_add_number(root, "nonfinite", (double)outcome->nonfinite);
    result_add_seed(root, options->rule.seed);
    json_add_text(root, "algorithm", ALGORITHM_NAMES[options->algorithm]);
    json_add_number(root, "size", options->size);
    json_add_text(root, "precision", precision_name(layout->precision));
    cJSON *seconds = json_add_object(root, "seconds");
    json_add_number(seconds, "search", outcome->seconds);
    if (outcome->resumed_at >= 0) {
        json_add_number(seconds, "before_resuming", outcome->earlier_seconds);
        json_add_number(root, "resumed_from", (double)outcome->resumed_at);
    }
    return outcome->runs ? add_runs(root, cost, options, outcome, error) : 0;
}

static int judge(const Outcome *outcome, starling_error *error)
{
    if (outcome->best.cost == INFINITY)
        return FAIL(error, STARLING_NO_SOLUTION,
                    "no finite cost was found in %lld evaluations: all were NaN or infinite. Try "
                    "`starling eval` at a point, and look for NaN in the data",
                    (long long)outcome->evaluations);
    return outcome->best.violation == 0
               ? 0
               : FAIL(error, STARLING_NO_SOLUTION,
                      "no feasible point was found in %lld evaluations. The nearest misses the "
                      "constraints by %s",
                      (long long)outcome->evaluations, number_text(outcome->best.violation).text);
}

/* Deletes `root`, whose making gave `status`. */
static int finish(cJSON *root, int status, const Cost *cost, const Outcome *outcome,
                  starling_result **result, starling_error *error)
{
    const bool has_point = outcome->best.cost < INFINITY;
    const size_t bytes = cost->dimension * sizeof(double);
    char *json = NULL;
    if (status) {
        cJSON_Delete(root);
        return status;
    }
    TRY(json_finish(root, &json, error));
    if (!(*result = malloc(sizeof **result + bytes))) {
        free(json);
        return NO_MEMORY(error);
    }
    **result = (starling_result){
        cost_sign(cost) * outcome->best.cost + 0.0, has_point ? outcome->best.violation : 0,
        has_point ? memcpy(*result + 1, outcome->point, bytes) : NULL, cost->dimension, json};
    return 0;
}

static int conclude(const starling_result *result, const char *report, const Outcome *outcome,
                    const starling_error *failure, starling_error *error)
{
    const int written = report ? report_write(result->json, failure, report, error) : 0;
    TRY(judge(outcome, error));
    return written;
}

int result_make(const Cost *cost, const Layout *layout, const SearchOptions *options,
                const Outcome *outcome, starling_result **result, starling_error *error)
{
    cJSON *root = cJSON_CreateObject();
    int status = describe(root, cost, layout, options, outcome, error);
    result_add_warnings(root, outcome);
    result_add_problem(root, NULL, cost);
    if (!status)
        status = result_add_trace(root, cost, outcome, error);
    TRY(finish(root, status, cost, outcome, result, error));
    return conclude(*result, options->report, outcome, NULL, error);
}

int result_of_search(const Ending *ending, starling_result **result, starling_error *error)
{
    const Problem *problem = ending->problem->problem;
    const Cost *cost = problem->cost;
    const Outcome *outcome = ending->outcome;
    const char *report = ending->options->report;
    cJSON *root = cJSON_CreateObject();
    int status = describe(root, cost, &problem->layout, ending->options, outcome, error);
    if (!status)
        status = result_add_work(problem, outcome, root, error);
    result_add_warnings(root, outcome);
    result_add_problem(root, ending->job, cost);
    if (!status)
        status = result_add_trace(root, cost, outcome, error);
    const FitEffort effort = ending->failure ? FIT_LATER : report ? FIT_NOW : FIT_IF_CHEAP;
    const int fitted =
        !status && cost->least_squares && outcome->best.cost < INFINITY
            ? fit_add(root, ending->job, ending->problem, outcome->point, effort, error)
            : 0;
    TRY(finish(root, status, cost, outcome, result, error));
    TRY(conclude(*result, report, outcome, ending->failure, error));
    return fitted;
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
    free(result);
}
