#include "commands/bench/trial.h"

#include "base/clock.h"
#include "base/list.h"
#include "eval/pool_evaluator.h"
#include "search/sampling/row_sampling.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Iterations that are not timed. Several devices need a few for the balancer to converge. */
enum { WARM_UP_ALONE = 2, WARM_UP_TOGETHER = 5, FEWEST_TIMED = 3 };

enum { PROBE_GROWTH = 8, LARGEST_PROBE_BYTES = 16 << 20 };
static const double SHORTEST_MEASURABLE_SECONDS = 0.1;

static void add_observation(Observations *series, Observation observation)
{
    if (list_reserve(&series->list, &series->capacity, series->count + 1, sizeof observation))
        series->list[series->count++] = observation;
    else
        series->failed = true;
}

static int time_growing_batches(Problem *problem, Request request, int size, double *seconds,
                                starling_error *error)
{
    const int64_t most = request.count;
    for (int64_t count = 1; count < PROBE_GROWTH * most && !*seconds; count *= PROBE_GROWTH) {
        request.count = smaller(count, most);
        TRY(problem_begin(problem, (Workload){.count = request.count}, error));
        double start = clock_seconds();
        TRY(problem_evaluate(problem, &request, error));
        double taken = clock_seconds() - start;
        *seconds = taken < SHORTEST_MEASURABLE_SECONDS ? 0 : taken * size / (double)request.count;
    }
    return 0;
}

int trial_estimate(Problem *problem, int size, double *seconds, starling_error *error)
{
    const int64_t count = smaller(size, LARGEST_PROBE_BYTES / point_bytes(problem->layout) + 1);
    void *points = pack_points(problem->cost, problem->layout, NULL, count);
    double *costs = calloc((size_t)count, sizeof *costs);
    const Request request = {.count = count, .points = points, .costs = costs};
    *seconds = 0;
    const int status = points && costs
                           ? time_growing_batches(problem, request, size, seconds, error)
                           : NO_MEMORY(error);
    free(points);
    free(costs);
    return status;
}

typedef struct Stopwatch {
    const Observer *outer;
    double limit, spent;
    int64_t warm_up, iterations;
    Observations paces;
} Stopwatch;

static void time_burst(void *context, const Outcome *outcome, const double *costs, int steps,
                       double seconds)
{
    (void)costs;
    Stopwatch *watch = context;
    if (outcome->iteration + 1 - steps < watch->warm_up)
        return;
    add_observation(&watch->paces, (Observation){seconds / steps, steps});
    watch->iterations += steps;
    watch->spent += seconds;
}

static int has_enough(const starling_progress *progress, void *context)
{
    const Stopwatch *watch = context;
    return watch->outer->progress(progress, watch->outer->progress_context) ||
           (watch->spent >= watch->limit && watch->iterations >= FEWEST_TIMED);
}

static int compare_values(const void *a, const void *b)
{
    double first = ((const Observation *)a)->value, second = ((const Observation *)b)->value;
    return (first > second) - (first < second);
}

static double quantile(const Stopwatch *watch, double share)
{
    double below = 0;
    for (int64_t i = 0; i < watch->paces.count; i++)
        if ((below += watch->paces.list[i].weight) >= share * (double)watch->iterations)
            return watch->paces.list[i].value;
    return NAN;
}

static void sum_up(const Problem *problem, Stopwatch *watch, Timing *timing)
{
    if (watch->paces.count)
        qsort(watch->paces.list, (size_t)watch->paces.count, sizeof(Observation), compare_values);
    *timing = (Timing){quantile(watch, 0.25), quantile(watch, 0.5), quantile(watch, 0.75),
                       .iterations = watch->iterations};
    double busy = 0, longest = 0;
    for (int i = 0; i < problem->deployment.count; i++) {
        busy += problem->partitioner.usage[i].busy_seconds;
        longest = fmax(longest, problem->partitioner.usage[i].busy_seconds);
        timing->peak_bytes = larger(timing->peak_bytes, problem->programs[i].device->peak_bytes);
        timing->shares[i] = problem->partitioner.shares[i];
    }
    timing->balance = busy / problem->deployment.count / longest;
}

int trial_time(Problem *problem, SearchOptions options, const Observer *observer, Timing *timing,
               starling_error *error)
{
    Stopwatch watch = {observer, options.stop.seconds,
                       .warm_up = problem->deployment.count > 1 ? WARM_UP_TOGETHER : WARM_UP_ALONE};
    options.stop = stop_never();
    options.limits = NULL;
    options.prune = options.stops_itself = false;
    options.forgoes_islands = true;
    options.sampling = SAMPLING_OFF;
    Outcome outcome;
    int status = problem_search(
        problem, &options, (Observer){has_enough, &watch, time_burst, &watch}, &outcome, error);
    if (!status && watch.paces.failed)
        status = NO_MEMORY(error);
    if (!status)
        sum_up(problem, &watch, timing);
    outcome_free(&outcome);
    free(watch.paces.list);
    return status;
}

bool trial_samples_rows(const Problem *problem, const SearchOptions *options)
{
    const Capabilities can =
        pool_capabilities(problem->cost, problem->layout, problem->pool->cluster);
    const int64_t least = row_sampling_least_rows(options, can);
    return least && deployment_rows(&problem->deployment) >= least &&
           row_sampling_has_budget(options);
}

static void record_cost(Observations *falls, double cost, double seconds)
{
    if (cost < (falls->count > 0 ? falls->list[falls->count - 1].value : INFINITY))
        add_observation(falls, (Observation){cost, seconds});
}

static void record_burst(void *context, const Outcome *outcome, const double *costs, int steps,
                         double seconds)
{
    for (int step = 0; step < steps; step++)
        record_cost(context, costs[step], outcome->seconds - seconds * (steps - 1 - step) / steps);
}

/* A search may gain after its last iteration, when it turns from a sample to all the rows. */
int trial_search(Problem *problem, const SearchOptions *options, const Observer *observer,
                 SearchRecord *search, starling_error *error)
{
    Observer recording = {observer->progress, observer->progress_context, record_burst,
                          &search->falls};
    Outcome outcome;
    SearchOptions own = *options;
    int status = problem_search(problem, &own, recording, &outcome, error);
    if (!status && outcome.best.violation == 0)
        record_cost(&search->falls, outcome.best.cost, outcome.seconds);
    search->seconds = status || strcmp(outcome.stop, "seconds") == 0 ? INFINITY : outcome.seconds;
    outcome_free(&outcome);
    return !status && search->falls.failed ? NO_MEMORY(error) : status;
}
