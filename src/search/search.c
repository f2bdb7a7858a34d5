#include "search/search.h"

#include "base/clock.h"
#include "base/number.h"
#include "device/points.h"
#include "search/history.h"
#include "search/hosted.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Long enough to hide a round trip to the device, and short enough for progress and signals. */
static const double BURST_SECONDS = 0.02;
enum { BURST_GROWTH = 8 };

typedef struct Search {
    Problem *problem;
    const SearchOptions *options;
    const Observer *observer;
    Outcome *outcome;
    Resident *resident; /* or else the swarm is hosted */
    Hosted hosted;
    History history;
    char *lower, *upper, *leader;
    StarlingWatch watch;
    double start, progress_seconds;
    double pace; /* seconds an iteration, lately */
    int64_t burst_steps;
} Search;

static bool is_sampling(const Search *search)
{
    return search->hosted.sample_rows;
}

static Standing standing(const Search *search)
{
    const Outcome *outcome = search->outcome;
    return (Standing){outcome->iteration,
                      outcome->evaluations + (is_sampling(search) ? search->options->size : 0),
                      outcome->seconds, outcome->seconds - search->progress_seconds};
}

/* Takes a burst's log into the outcome, and gives what the watch says after its last step. All
 * ranks go by the clock of rank 0, so that they stop together. */
static int replay(Search *search, const Burst *burst, int *watched, starling_error *error)
{
    Cluster *cluster = search->problem->pool->cluster;
    TRY(cluster_tell(cluster, clock_seconds() - search->start, error));
    const Layout *layout = &search->problem->layout;
    Outcome *outcome = search->outcome;
    const double began = outcome->seconds, seconds = cluster->notes[0].value - began;
    for (int step = 0; step < burst->steps; step++) {
        outcome->iteration = burst->iteration + step;
        outcome->evaluations += burst->evaluations / burst->steps;
        outcome->seconds = began + seconds * (step + 1) / burst->steps;
        if (burst->costs[step] < outcome->cost) {
            outcome->cost = burst->costs[step];
            memcpy(search->leader, (const char *)burst->points + step * point_bytes(layout),
                   (size_t)point_bytes(layout));
            point_unpack(layout, search->leader, outcome->point);
        }
        /* A swarm that stalls on a sample gets a larger one. */
        if (is_sampling(search))
            search->watch.reference_iteration = outcome->iteration;
        *watched = starling_watch(&search->watch, outcome->cost, outcome->iteration);
        if (search->watch.reference_iteration == outcome->iteration)
            search->progress_seconds = outcome->seconds;
        history_add(&search->history, outcome);
    }
    outcome->nonfinite += burst->nonfinite;
    history_flush(&search->history);
    search->pace = fmax(seconds / burst->steps, 1e-9);
    if (search->observer->burst)
        search->observer->burst(search->observer->context, outcome, burst->costs, burst->steps,
                                seconds);
    return 0;
}

static bool is_interrupted(const Search *search)
{
    if (!search->observer->progress)
        return false;
    const Problem *problem = search->problem;
    const Outcome *outcome = search->outcome;
    const char *names[MOST_DEVICES];
    for (int seat = 0; seat < problem->seat_count; seat++)
        names[seat] = problem_device(problem, seat)->name.text;
    starling_progress progress = {
        .iteration = outcome->iteration,
        .evaluations = outcome->evaluations,
        .best_cost = outcome->cost,
        .seconds = outcome->seconds,
        .seconds_left = stop_seconds_left(&search->options->stop, standing(search),
                                          search->options->size, search->pace),
        .row_fraction = is_sampling(search)
                            ? (double)search->hosted.sample_rows / (double)problem_rows(problem)
                            : 1,
        .device_count = problem->seat_count,
        .device_names = names,
        .device_particles = problem->shares};
    return search->observer->progress(&progress, search->observer->progress_context);
}

static Burst burst_from(const Search *search, int64_t iteration)
{
    return (Burst){.iteration = iteration,
                   .most_steps = search->burst_steps,
                   .watch = search->watch,
                   .best = search->outcome->cost,
                   .leader = search->leader};
}

static int iterate(Search *search, starling_error *error)
{
    const SearchOptions *options = search->options;
    Outcome *outcome = search->outcome;
    int watched = STARLING_GO_ON;
    search->start = clock_seconds();
    for (int64_t next = 0; !outcome->stop; next = outcome->iteration + 1) {
        Burst burst = burst_from(search, next);
        TRY(search->resident ? resident_advance(search->resident, &burst, error)
                             : hosted_advance(&search->hosted, &burst, error));
        TRY(replay(search, &burst, &watched, error));
        outcome->stop = stop_reason(&options->stop, watched, standing(search), options->size);
        bool must_stop = is_interrupted(search);
        TRY(cluster_any(search->problem->pool->cluster, &must_stop, error));
        if (must_stop && !outcome->stop)
            outcome->stop = "interrupted";
        search->burst_steps =
            smaller(smaller(BURST_GROWTH * (int64_t)burst.steps,
                            (int64_t)ceil(BURST_SECONDS / search->pace)),
                    stop_steps_left(&options->stop, standing(search), options->size, search->pace));
    }
    if (is_sampling(search) && watched != STARLING_AT_TARGET) {
        Burst burst = burst_from(search, outcome->iteration);
        TRY(hosted_refine(&search->hosted, &burst, error));
        TRY(replay(search, &burst, &watched, error));
    }
    return 0;
}

Workload search_workload(const Layout *layout, int size, const Cluster *cluster)
{
    return (Workload){size, !layout->has_rows && !layout->is_custom && cluster->link.size == 1};
}

static int set_up(Search *search, starling_error *error)
{
    Problem *problem = search->problem;
    const Layout *layout = &problem->layout;
    const SearchOptions *options = search->options;
    const int64_t bytes = round_up(point_bytes(layout), 16);
    double *values = calloc((size_t)layout->dimension, sizeof *values);
    search->outcome->point = values;
    search->lower = calloc(3, (size_t)bytes);
    if (!values || !search->lower)
        return NO_MEMORY(error);
    search->upper = search->lower + bytes;
    search->leader = search->upper + bytes;
    point_pack(layout, problem->cost, problem->cost->lower, search->lower);
    point_pack(layout, problem->cost, problem->cost->upper, search->upper);

    SwarmPlan plan = {options->rule, options->size, search->lower, search->upper};
    const Workload workload = search_workload(layout, options->size, problem->pool->cluster);
    TRY(history_spare(options->history, &problem->recipe.paths, error));
    TRY(problem_begin(problem, workload, error));
    TRY(workload.is_resident ? resident_open(problem, &plan, &search->resident, error)
                             : hosted_open(&search->hosted, problem, &plan, options, error));
    return history_open(&search->history, options->history, problem->cost, error);
}

int search_run(Problem *problem, const SearchOptions *options, const Observer *observer,
               Outcome *outcome, starling_error *error)
{
    *outcome = (Outcome){.cost = INFINITY};
    Search search = {
        problem, options, observer, outcome, .watch = stop_watch(&options->stop), .burst_steps = 1};
    problem->pool->progress = observer->progress;
    problem->pool->progress_context = observer->progress_context;
    problem->pool->is_searching = true;
    int status = set_up(&search, error);
    problem->pool->progress = NULL;
    if (status) {
        free(outcome->point);
        outcome->point = NULL;
    } else if ((status = iterate(&search, error))) {
        outcome->stop = "error";
    }
    problem->pool->is_searching = false;
    starling_error later;
    int history_status = history_close(&search.history, status ? &later : error);
    hosted_close(&search.hosted);
    resident_close(search.resident);
    free(search.lower);
    return status ? status : history_status;
}
