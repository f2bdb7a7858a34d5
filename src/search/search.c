#include "search/search.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "model/points.h"
#include "search/checkpoint.h"
#include "search/hosted.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Long enough to hide a round trip to the device, and short enough for progress and signals. */
static const double BURST_SECONDS = 0.02;
enum { BURST_GROWTH = 8 };

typedef struct Search {
    Problem *problem;
    SearchOptions *options;
    const Observer *observer;
    Course course;
    Checkpoint checkpoint;
    bool is_told_to_stop; /* in answer to a notice */
    size_t announced;     /* of the outcome's warnings */
    Resident *resident;   /* or else the swarm is hosted */
    Hosted hosted;
    char *lower, *upper;
    double start;
    double pace; /* seconds an iteration, lately */
} Search;

/* All ranks go by the clock of rank 0, so that they stop together. */
static int take(Search *search, const Burst *burst, starling_error *error)
{
    static const double NONE = INFINITY;
    Problem *problem = search->problem;
    Cluster *cluster = problem->pool->cluster;
    TRY(cluster_tell(cluster, clock_seconds() - search->start, error));
    const Outcome *outcome = search->course.outcome;
    const double seconds = cluster->notes[0].value - outcome->seconds;
    course_take(&search->course, burst, cluster->notes[0].value);
    if (!burst->steps)
        return 0;
    problem->longest_seconds = fmax(problem->longest_seconds, seconds);
    problem->has_usual_batches = !search->hosted.sample_rows;
    search->pace = fmax(seconds / burst->steps, 1e-9);
    if (search->observer->burst)
        search->observer->burst(search->observer->context, outcome,
                                burst->violation > 0 ? &NONE : burst->costs, burst->steps, seconds);
    return 0;
}

static bool is_interrupted(const Search *search, Standing now)
{
    if (!search->observer->progress)
        return false;
    const Problem *problem = search->problem;
    const Outcome *outcome = search->course.outcome;
    const int64_t sample_rows = search->hosted.sample_rows;
    const char *names[MOST_DEVICES];
    for (int seat = 0; seat < problem->seat_count; seat++)
        names[seat] = problem_device(problem, seat)->name.text;
    starling_progress progress = {
        .iteration = outcome->iteration,
        .evaluations = outcome->evaluations,
        .best_cost = cost_sign(problem->cost) * outcome->best.cost,
        .seconds = outcome->seconds,
        .seconds_left = stop_seconds_left(&search->options->stop, now, batch_size(search->options),
                                          search->pace),
        .row_fraction = sample_rows ? (double)sample_rows / (double)problem_rows(problem) : 1,
        .device_count = problem->seat_count,
        .device_names = names,
        .device_particles = problem->shares,
        .violation = outcome->best.cost < INFINITY ? outcome->best.violation : 0,
        .best_point = outcome->best.cost < INFINITY ? outcome->point : NULL,
        .dimension = problem->layout.dimension};
    return search->observer->progress(&progress, search->observer->progress_context);
}

/* A warning may be days ahead of the result. */
static void announce(Search *search)
{
    const Text *warnings = &search->course.outcome->warnings;
    while (search->announced < warnings->length) {
        const char *line = warnings->data + search->announced;
        const int length = (int)strcspn(line, "\n");
        char notice[1024];
        snprintf(notice, sizeof notice, "%.*s", length, line);
        search->is_told_to_stop |= pool_announce(search->problem->pool, notice);
        search->announced += (size_t)length + 1;
    }
}

static int advance(Search *search, Burst *burst, starling_error *error)
{
    if (!search->resident && hosted_feels_budget(&search->hosted))
        TRY(checkpoint_take_last(&search->checkpoint, error));
    if (search->resident ? resident_advance(search->resident, burst, error)
                         : hosted_advance(&search->hosted, burst, error))
        return error->status == STARLING_DEVICE_FAILED &&
                       !search->problem->pool->cluster->has_failed
                   ? error_prefix(error, "in iteration %" PRId64 "%s: ", burst->iteration,
                                  search->resident && burst->most_steps > 1 ? " or soon after" : "")
                   : error->status;
    return take(search, burst, error);
}

/* The checkpoint's search may have ended already, by the present rules. */
static int64_t take_up(Search *search)
{
    Course *course = &search->course;
    const Outcome *outcome = course->outcome;
    search->start = clock_seconds() - outcome->seconds;
    if (outcome->resumed_at < 0)
        return 0;
    Burst burst = course_burst(course, outcome->iteration, 0);
    if (!search->resident)
        hosted_look_ahead(&search->hosted, &burst);
    course_take(course, &burst, outcome->seconds);
    return outcome->iteration + 1;
}

static int iterate(Search *search, starling_error *error)
{
    const SearchOptions *options = search->options;
    Course *course = &search->course;
    Outcome *outcome = course->outcome;
    for (int64_t next = take_up(search), steps = 1; !outcome->stop; next = outcome->iteration + 1) {
        Burst burst = course_burst(course, next, steps);
        TRY(advance(search, &burst, error));
        if (!outcome->stop)
            TRY(checkpoint_tend(&search->checkpoint, error));
        announce(search);
        const Standing now = course_standing(course, &burst);
        bool must_stop = (burst.steps && is_interrupted(search, now)) || search->is_told_to_stop;
        TRY(cluster_any(search->problem->pool->cluster, &must_stop, error));
        if (must_stop && !outcome->stop)
            outcome->stop = "interrupted";
        steps = smaller(smaller(BURST_GROWTH * (int64_t)burst.steps,
                                (int64_t)ceil(BURST_SECONDS / search->pace)),
                        stop_steps_left(&options->stop, now, options->size, search->pace));
    }
    TRY(checkpoint_take_last(&search->checkpoint, error));
    /* The end may take long, and a time limit may be near. A failure is tried again after it. */
    checkpoint_save(&search->checkpoint, &(starling_error){0});
    if (search->hosted.sample_rows && !course->watched) {
        Burst burst = course_burst(course, outcome->iteration, 1);
        TRY(hosted_refine(&search->hosted, &burst, error));
        TRY(take(search, &burst, error));
    }
    return search->resident ? 0 : hosted_conclude(&search->hosted, outcome, error);
}

bool search_is_plain(const SearchOptions *options, const Cost *cost)
{
    const CrowdRules *rules = &options->crowd;
    for (int i = 0; i < cost->variable_count; i++)
        if (cost->variables[i].kind != VARIABLE_REAL)
            return false;
    return options->algorithm == ALGORITHM_CLASSIC && options->runs == 1 && !options->start_count &&
           rules->topology == TOPOLOGY_GLOBAL && rules->boundary == BOUNDARY_CLIP &&
           !rules->inertia_iterations && rules->velocity_limit == 1 && !rules->is_latin &&
           !cost->constraint_count && !cost->maximize;
}

Workload search_workload(const Cost *cost, const Layout *layout, const SearchOptions *options,
                         const Cluster *cluster)
{
    return (Workload){batch_size(options), search_is_plain(options, cost) && !layout->has_rows &&
                                               !layout->is_custom && cluster->link.size == 1};
}

typedef struct Visit {
    const Layout *layout;
    Codec *codec;
} Visit;

static void serialize_particles(void *context, const StarlingParticles *particles, int count)
{
    const Visit *visit = context;
    swarm_serialize_particles(visit->layout, particles, count, visit->codec);
}

/* The leader of a swarm on the devices is the course's. */
static int serialize(void *context, Codec *codec, starling_error *error)
{
    Search *search = context;
    const Course *course = &search->course;
    const Outcome *outcome = course->outcome;
    if (!search->resident) {
        search->hosted.evaluations = outcome->evaluations;
        return hosted_serialize(&search->hosted, codec, error);
    }
    double best = outcome->best.cost;
    swarm_serialize_leader(course->layout, &best, course->leader, codec);
    codec_require(codec, best == outcome->best.cost);
    return resident_visit(search->resident, outcome->iteration, codec->is_reading,
                          serialize_particles, &(Visit){course->layout, codec}, error);
}

int search_spare_inputs(const SearchOptions *options, const Text *inputs, starling_error *error)
{
    const char *const outputs[][2] = {{"history", options->history},
                                      {"checkpoint", options->checkpoint},
                                      {"report", options->report}};
    for (int i = 0; i < COUNT_OF(outputs); i++)
        if (outputs[i][1] && path_is_among(inputs, outputs[i][1]))
            return BAD_INPUT(error, "output.%s would overwrite %s, which the cost reads",
                             outputs[i][0], outputs[i][1]);
    return 0;
}

static int set_up(Search *search, Outcome *outcome, starling_error *error)
{
    Problem *problem = search->problem;
    const Layout *layout = &problem->layout;
    const SearchOptions *options = search->options;
    const int64_t bytes = round_up(point_bytes(layout), 16);
    TRY(course_open(&search->course, layout, options, outcome, error));
    if (!(search->lower = calloc(2, (size_t)bytes)))
        return NO_MEMORY(error);
    search->upper = search->lower + bytes;
    point_pack(layout, problem->cost, problem->cost->lower, search->lower);
    point_pack(layout, problem->cost, problem->cost->upper, search->upper);

    TRY(search_spare_inputs(options, &problem->generated.paths, error));
    TRY(checkpoint_open(&search->checkpoint, error));
    announce(search);
    SwarmPlan plan = {options->rule, options->size, search->lower, search->upper};
    const Workload workload =
        search_workload(problem->cost, layout, options, problem->pool->cluster);
    TRY(problem_begin(problem, workload, error));
    TRY(workload.is_resident ? resident_open(problem, &plan, &search->resident, error)
                             : hosted_open(&search->hosted, problem, &plan, options, error));
    TRY(checkpoint_restore(&search->checkpoint, error));
    return history_open(&search->course.history, options->history, problem->cost, outcome, error);
}

int search_run(Problem *problem, SearchOptions *options, const Observer *observer, Outcome *outcome,
               starling_error *error)
{
    Search search = {problem, options, .observer = observer};
    search.checkpoint = (Checkpoint){problem->cost,  problem,   options,
                                     &search.course, serialize, .context = &search};
    problem->pool->progress = observer->progress;
    problem->pool->progress_context = observer->progress_context;
    problem->pool->is_searching = true;
    int status = set_up(&search, outcome, error);
    if (status || (status = iterate(&search, error)))
        outcome->stop = "error";
    problem->pool->progress = NULL;
    problem->pool->is_searching = problem->has_usual_batches = false;
    status = checkpoint_end(&search.checkpoint, status, error);
    checkpoint_close(&search.checkpoint);
    course_close(&search.course);
    hosted_close(&search.hosted);
    resident_close(search.resident);
    free(search.lower);
    return status;
}
