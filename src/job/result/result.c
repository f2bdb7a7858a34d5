/* The JSON of a search's result. */
#include "job/result/result.h"

#include "job/result/each/fits.h"
#include "job/result/each/summary.h"
#include "job/result/fields.h"
#include "job/result/fit_plot/plot.h"

#include <stdlib.h>

/* One number, or a list of `each`. */
static void add_element(cJSON *parent, const char *key, const double *values, int each)
{
    if (each == 1)
        json_add_number(parent, key, *values);
    else
        json_add_numbers(parent, key, values, each);
}

void result_add_by_variable(cJSON *parent, const char *key, const Cost *cost, const double *values,
                            int each)
{
    cJSON *variables = json_add_object(parent, key);
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++) {
        if (v->is_vector && !v->per && each == 1) {
            json_add_numbers(variables, v->name, values + v->offset, v->count);
            continue;
        }
        cJSON *own = v->per         ? json_add_object(variables, v->name)
                     : v->is_vector ? json_add_list(variables, v->name)
                                    : variables;
        for (ptrdiff_t i = 0; i < v->count; i++)
            add_element(own,
                        v->per         ? v->groups[i]
                        : v->is_vector ? NULL
                                       : v->name,
                        values + (v->offset + i) * each, each);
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
        result_add_seed(item, options->seed + (unsigned)i);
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
        result_add_by_variable(best, "variables", cost, outcome->point, 1);
    else
        json_add(best, "variables", cJSON_CreateNull());
    if (cost->is_noisy) {
        json_add_number(best, "cost_error", outcome->assessment.error);
        json_add_number(best, "draws", (double)outcome->assessment.draws);
    }
    if (cost->objective_count)
        result_add_front(root, best, cost, outcome);
    TRY(result_add_uncertainty(root, best, cost, options, outcome, error));
    json_add_text(root, "stop", outcome->stop);
    json_add_number(root, "iterations", (double)outcome->iteration);
    json_add_number(root, "evaluations", (double)outcome->evaluations);
    json_add_number(root, "nonfinite", (double)outcome->nonfinite);
    result_add_seed(root, options->seed);
    json_add_text(root, "algorithm", options->method->name);
    json_add_number(root, "size", options->size);
    json_add_text(root, "precision", precision_name(layout->precision));
    cJSON *seconds = json_add_object(root, "seconds");
    json_add_number(seconds, "search", outcome->seconds);
    if (outcome->uncertainty.errors)
        json_add_number(seconds, "errors", outcome->uncertainty.error_seconds);
    if (outcome->uncertainty.intervals)
        json_add_number(seconds, "intervals", outcome->uncertainty.interval_seconds);
    if (outcome->resumed_at >= 0) {
        json_add_number(seconds, "before_resuming", outcome->earlier_seconds);
        json_add_number(root, "resumed_from", (double)outcome->resumed_at);
    }
    return outcome->runs ? add_runs(root, cost, options, outcome, error) : 0;
}

static void add_calls(cJSON *root, const Ending *ending)
{
    const CallCounts counts = call_queue_counts(ending->calls);
    cJSON *calls = json_add_object(root, "calls");
    json_add_number(calls, "parallel", ending->cost->parallel);
    json_add_number(calls, "ended", (double)counts.ended);
    json_add_number(calls, "failed", (double)counts.failed);
    json_add_number(calls, "late", (double)counts.late);
    json_add_number(calls, "recalled", (double)counts.recalled);
    json_add_number(calls, "busy_seconds", counts.busy_seconds);
}

static void add_own_products(cJSON *root, const Deployment *deployment)
{
    add_products(root, &deployment->generated, deployment->active->home->card.target);
}

int result_describe(const Ending *ending, cJSON *root, bool *lacks_fit, starling_error *error)
{
    const Cost *cost = ending->cost;
    const Outcome *outcome = ending->outcome;
    TRY(describe(root, cost, ending->layout, ending->options, outcome, error));
    if (ending->problem)
        TRY(result_add_work(ending->problem->problem, outcome, root, error));
    if (ending->problem && ending->problem->problem->is_verified &&
        ending->options->method->uses_derivatives)
        add_derivatives(root, &ending->problem->problem->deployment.generated);
    if (ending->problem)
        add_own_products(root, &ending->problem->problem->deployment);
    if (ending->calls)
        add_calls(root, ending);
    if (ending->arrays)
        TRY(each_describe(ending, root, error));
    result_add_warnings(root, ending);
    result_add_problem(root, ending->job, cost);
    if (ending->layout->lists_residuals)
        json_add_number(cJSON_GetObjectItemCaseSensitive(root, "problem"), "residuals",
                        ending->layout->row_residuals);
    TRY(result_add_trace(root, cost, outcome, error));
    const FitEffort effort = ending->failure                           ? FIT_LATER
                             : ending->options->outputs[OUTPUT_REPORT] ? FIT_NOW
                                                                       : FIT_IF_CHEAP;
    if (cost->least_squares && ending->arrays)
        *lacks_fit = each_add_fits(ending, root, effort, error);
    else if (ending->residuals)
        fit_add_residuals(root, ending->residuals, cost->residuals);
    else if (ending->problem)
        *lacks_fit = cost->least_squares && outcome->best.cost < INFINITY &&
                     fit_add(root, ending->job, ending->problem, outcome->point, effort, error);
    return 0;
}
