#include "search/progress.h"

#include "base/clock.h"

#include <stdio.h>
#include <string.h>

/* An iteration that is shorter than this is never cut short, and gives no notice. */
static const double PATIENCE_SECONDS = 0.5;

/* Past the time limit, for which a search without a result waits for its first call. */
static const double FIRST_CALL_SECONDS = 30;

static double seconds_left_of_calls(const Search *search, Forecast next)
{
    const Spent now = search_spent(search, next);
    const int64_t calls = search->state.outcome->evaluations;
    StopRules rules = search->options->stop;
    rules.iterations = INT64_MAX;
    return calls ? stop_seconds_left(&rules, now, 1, now.seconds / (double)calls) : -1;
}

starling_progress search_progress(const Search *search)
{
    Evaluator *evaluator = search->evaluator;
    const Outcome *outcome = search->state.outcome;
    const Forecast next = search_forecast(search);
    const bool has_point = outcome->best.cost < INFINITY;
    starling_progress progress = {
        .iteration = outcome->iteration,
        .evaluations = outcome->evaluations,
        .best_cost = cost_sign(evaluator->cost) * outcome->best.cost,
        .seconds = outcome->seconds,
        .seconds_left = stop_seconds_left(&search->options->stop, search_spent(search, next),
                                          batch_size(search->options), search->pace),
        .row_fraction = next.rows ? (double)next.rows / (double)evaluator_rows(evaluator) : 1,
        .violation = has_point ? outcome->best.violation : 0,
        .best_point = has_point ? outcome->point : NULL,
        .dimension = evaluator->layout->dimension,
        .stalled_iterations = outcome->iteration - search->state.improved_at,
        .stop = outcome->stop,
        .is_partial = outcome->is_partial && !outcome->stop,
        .problems = next.problems,
        .parallel = evaluator->cost->parallel};
    if (evaluator->calls) /* whose iterations are long and few */
        progress.seconds_left = seconds_left_of_calls(search, next);
    if (next.problems && outcome->iteration)
        progress.seconds_left =
            fmin(outcome->seconds * (double)(next.problems - outcome->iteration) /
                     (double)outcome->iteration,
                 progress.seconds_left < 0 ? INFINITY : progress.seconds_left);
    if (evaluator->functions->describe_devices)
        evaluator->functions->describe_devices(evaluator, &progress);
    return progress;
}

void search_announce_warnings(Search *search)
{
    Evaluator *evaluator = search->evaluator;
    const Text *warnings = &search->state.outcome->warnings;
    while (evaluator->functions->announce && search->announced < warnings->length) {
        const char *line = warnings->data + search->announced;
        const int length = (int)strcspn(line, "\n");
        char notice[1024];
        snprintf(notice, sizeof notice, "%.*s", length, line);
        search->is_told_to_stop |= evaluator->functions->announce(evaluator, notice);
        search->announced += (size_t)length + 1;
    }
}

int search_report_progress(Search *search, starling_error *error)
{
    Outcome *outcome = search->state.outcome;
    search_announce_warnings(search);
    bool must_stop = search->is_told_to_stop;
    const bool has_ended_iteration =
        outcome->is_partial ? outcome->stop != NULL : search->burst.steps;
    if ((has_ended_iteration || search->evaluator->calls) && search->observer.progress) {
        const starling_progress progress = search_progress(search);
        must_stop |= search->observer.progress(&progress, search->observer.progress_context) != 0;
    }
    TRY(cluster_any(search->evaluator->cluster, &must_stop, error));
    if (must_stop && !outcome->stop)
        outcome->stop = "interrupted";
    return 0;
}

static bool is_out_of_time(const Search *search, double grace)
{
    const SearchOptions *options = search->options;
    const double seconds = clock_seconds() - search->start - grace;
    return seconds >= options->stop.seconds ||
           (options->limits &&
            seconds - search->state.outcome->earlier_seconds > options->limits->seconds);
}

/* Cuts the burst short if it `is_late` or `*must_stop` on any rank. It then depends on the clock,
 * so the checkpoint stays at an earlier one. With `each` the batch is dropped instead. */
static int agree_to_cut(Search *search, bool is_late, bool *must_stop, starling_error *error)
{
    Cluster *cluster = search->evaluator->cluster;
    *must_stop |= is_late;
    TRY(cluster_any(cluster, must_stop, error));
    if (!*must_stop)
        return 0;
    TRY(cluster_any(cluster, &is_late, error));
    search->cut_short = is_late ? "seconds" : "interrupted";
    if (!search_forecast(search).problems)
        checkpoint_keep_latest(&search->checkpoint);
    return 0;
}

int search_poll_interruption(void *context, const char *activity, bool *must_stop,
                             starling_error *error)
{
    Search *search = context;
    Evaluator *evaluator = search->evaluator;
    const double now = clock_seconds();
    const bool is_long = now - search->asked_at >= PATIENCE_SECONDS;
    if (is_long && now - search->noticed_at >= PATIENCE_SECONDS && evaluator->functions->announce) {
        search->noticed_at = now;
        search->is_told_to_stop |= evaluator->functions->announce(evaluator, activity);
    }
    *must_stop = is_long && search->is_told_to_stop;
    return agree_to_cut(search, is_long && is_out_of_time(search, 0), must_stop, error);
}

int search_poll_calls(void *context, bool *must_stop, starling_error *error)
{
    Search *search = context;
    starling_progress progress = search_progress(search);
    progress.seconds = clock_seconds() - search->start;
    progress.is_partial = true;
    search_announce_warnings(search);
    *must_stop = search->is_told_to_stop ||
                 (search->observer.progress &&
                  search->observer.progress(&progress, search->observer.progress_context));
    const bool has_result =
        progress.evaluations || call_queue_counts(search->evaluator->calls).ended;
    return agree_to_cut(search, is_out_of_time(search, has_result ? 0 : FIRST_CALL_SECONDS),
                        must_stop, error);
}
