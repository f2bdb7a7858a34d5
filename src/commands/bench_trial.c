#include "commands/bench_trial.h"

#include "base/clock.h"
#include "base/number.h"
#include "model/points.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Iterations that are not timed. Several devices need the balancer to settle. */
enum { WARM_UP_ALONE = 2, WARM_UP_TOGETHER = 5, FEWEST_TIMED = 3 };

enum { PROBE_GROWTH = 8, LARGEST_PROBE_BYTES = 16 << 20 };
static const double TELLING_SECONDS = 0.1;

static void add_mark(Marks *marks, Mark mark)
{
    if (marks->count == marks->capacity) {
        int64_t capacity = 2 * marks->capacity + 64;
        Mark *list = realloc(marks->list, (size_t)capacity * sizeof *list);
        marks->failed |= !list;
        if (!list)
            return;
        marks->list = list;
        marks->capacity = capacity;
    }
    marks->list[marks->count++] = mark;
}

static int probe(Problem *problem, Batch batch, int size, double *seconds, starling_error *error)
{
    const int64_t most = batch.count;
    for (int64_t count = 1; count < PROBE_GROWTH * most && !*seconds; count *= PROBE_GROWTH) {
        batch.count = smaller(count, most);
        TRY(problem_begin(problem, (Workload){batch.count, false}, error));
        double start = clock_seconds();
        TRY(problem_evaluate(problem, &batch, error));
        double taken = clock_seconds() - start;
        *seconds = taken < TELLING_SECONDS ? 0 : taken * size / (double)batch.count;
    }
    return 0;
}

int trial_estimate(Problem *problem, int size, double *seconds, starling_error *error)
{
    const Layout *layout = &problem->layout;
    const int64_t bytes = point_bytes(layout);
    const int64_t count = smaller(size, LARGEST_PROBE_BYTES / bytes + 1);
    char *points = calloc((size_t)count, (size_t)bytes);
    double *costs = calloc((size_t)count, sizeof *costs);
    int status = points && costs ? 0 : NO_MEMORY(error);
    *seconds = 0;
    if (!status) {
        for (int64_t i = 0; i < count; i++)
            point_pack(layout, problem->cost, NULL, points + i * bytes);
        status = probe(problem, (Batch){.points = points, .count = count, .costs = costs}, size,
                       seconds, error);
    }
    free(points);
    free(costs);
    return status;
}

typedef struct Stopwatch {
    const Observer *outer;
    double limit, spent;
    int64_t warm_up, iterations;
    Marks paces;
} Stopwatch;

static void time_burst(void *context, const Outcome *outcome, const double *costs, int steps,
                       double seconds)
{
    (void)costs;
    Stopwatch *watch = context;
    if (outcome->iteration + 1 - steps < watch->warm_up)
        return;
    add_mark(&watch->paces, (Mark){seconds / steps, steps});
    watch->iterations += steps;
    watch->spent += seconds;
}

static int has_enough(const starling_progress *progress, void *context)
{
    const Stopwatch *watch = context;
    return watch->outer->progress(progress, watch->outer->progress_context) ||
           (watch->spent >= watch->limit && watch->iterations >= FEWEST_TIMED);
}

static int compare_marks(const void *a, const void *b)
{
    double first = ((const Mark *)a)->value, second = ((const Mark *)b)->value;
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
        qsort(watch->paces.list, (size_t)watch->paces.count, sizeof(Mark), compare_marks);
    *timing = (Timing){quantile(watch, 0.25), quantile(watch, 0.5), quantile(watch, 0.75),
                       .iterations = watch->iterations};
    double busy = 0, longest = 0;
    for (int seat = 0; seat < problem->seat_count; seat++) {
        busy += problem->usage[seat].busy_seconds;
        longest = fmax(longest, problem->usage[seat].busy_seconds);
        timing->peak_bytes = larger(timing->peak_bytes, problem_device(problem, seat)->peak_bytes);
        timing->shares[seat] = problem->shares[seat];
    }
    timing->balance = busy / problem->seat_count / longest;
}

int trial_time(Problem *problem, SearchOptions options, const Observer *observer, Timing *timing,
               starling_error *error)
{
    Stopwatch watch = {observer, options.stop.seconds,
                       .warm_up = problem->seat_count > 1 ? WARM_UP_TOGETHER : WARM_UP_ALONE};
    options.stop = stop_never();
    options.limits = NULL;
    options.prune = options.coarse_to_fine = options.stops_itself = false;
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

static void trace_burst(void *context, const Outcome *outcome, const double *costs, int steps,
                        double seconds)
{
    Marks *trace = context;
    for (int step = 0; step < steps; step++)
        if (costs[step] < (trace->count ? trace->list[trace->count - 1].value : INFINITY))
            add_mark(trace,
                     (Mark){costs[step], outcome->seconds - seconds * (steps - 1 - step) / steps});
}

int trial_search(Problem *problem, const SearchOptions *options, const Observer *observer,
                 Marks *trace, starling_error *error)
{
    Observer tracing = {observer->progress, observer->progress_context, trace_burst, trace};
    Outcome outcome;
    SearchOptions own = *options;
    int status = problem_search(problem, &own, tracing, &outcome, error);
    outcome_free(&outcome);
    return !status && trace->failed ? NO_MEMORY(error) : status;
}
