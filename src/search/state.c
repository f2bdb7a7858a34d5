#include "search/state.h"

#include "base/number.h"
#include "model/points.h"

#include <stdlib.h>
#include <string.h>

/* Several runs each apply the rules on the best point to their own. */
int course_open(Course *course, const Layout *layout, const SearchOptions *options,
                Outcome *outcome, starling_error *error)
{
    StopRules rules = options->stop;
    if (options->runs > 1)
        rules.target = -INFINITY, rules.stall_iterations = 0;
    *outcome = (Outcome){NO_SCORE, .point = calloc((size_t)layout->dimension, sizeof(double)),
                         .resumed_at = -1};
    *course = (Course){layout, options, outcome, .vigil = stop_vigil(&rules),
                       .leader = calloc(1, (size_t)point_bytes(layout))};
    return outcome->point && course->leader ? trace_open(&outcome->trace, error) : NO_MEMORY(error);
}

void course_close(Course *course)
{
    free(course->leader);
    course->leader = NULL;
    history_close(&course->history, &(starling_error){0});
}

Burst course_burst(const Course *course, int64_t iteration, int64_t most_steps)
{
    return (Burst){iteration,           most_steps,
                   course->vigil.watch, course->outcome->best.cost,
                   course->leader,      .least = course->options->size};
}

Standing course_standing(const Course *course, const Burst *burst)
{
    const Outcome *outcome = course->outcome;
    return (Standing){outcome->iteration, outcome->evaluations + burst->reserved, outcome->seconds,
                      outcome->seconds - course->progress_seconds};
}

static void add_milestone(Outcome *outcome, int dimension)
{
    Milestone *milestone = trace_next(&outcome->trace, outcome->iteration);
    if (!milestone)
        return;
    *milestone = (Milestone){outcome->iteration, outcome->evaluations, outcome->seconds,
                             outcome->best.cost, .violation = outcome->best.violation};
    memcpy(milestone->point, outcome->point,
           (size_t)smaller(dimension, TRACED_COORDINATES) * sizeof(double));
}

static void take_step(Course *course, const Burst *burst, int step)
{
    const int64_t bytes = point_bytes(course->layout);
    const Score score = score_of(burst->costs[step], burst->violation);
    Outcome *outcome = course->outcome;
    if (score_better(score, outcome->best)) {
        outcome->best = score;
        memcpy(course->leader, (const char *)burst->points + step * bytes, (size_t)bytes);
        point_unpack(course->layout, course->leader, outcome->point);
        add_milestone(outcome, course->layout->dimension);
    }
    /* A swarm that stalls on a sample gets a larger one. */
    if (burst->reserved)
        course->vigil.watch.reference_iteration = outcome->iteration;
    course->watched = stop_observe(&course->vigil, outcome->best, outcome->iteration);
    if (course->vigil.watch.reference_iteration == outcome->iteration)
        course->progress_seconds = outcome->seconds;
    history_add(&course->history, outcome);
}

void course_take(Course *course, const Burst *burst, double seconds)
{
    Outcome *outcome = course->outcome;
    const double began = outcome->seconds;
    for (int step = 0; step < burst->steps; step++) {
        outcome->iteration = burst->iteration + step;
        outcome->evaluations += burst->evaluations / burst->steps;
        outcome->seconds = began + (seconds - began) * (step + 1) / burst->steps;
        take_step(course, burst, step);
    }
    outcome->nonfinite += burst->nonfinite;
    history_flush(&course->history, &outcome->warnings);
    if (!outcome->stop)
        outcome->stop = course->watched ? course->watched
                        : burst->stop   ? burst->stop
                                        : stop_reason(&course->options->stop,
                                                      course_standing(course, burst), burst->least);
}

void course_serialize(Course *course, Codec *codec)
{
    Outcome *outcome = course->outcome;
    codec_count(codec, &outcome->iteration, MOST_COUNTED);
    codec_count(codec, &outcome->evaluations, MOST_COUNTED);
    codec_count(codec, &outcome->nonfinite, MOST_COUNTED);
    codec_doubles(codec, &outcome->seconds, 1);
    codec_doubles(codec, &course->progress_seconds, 1);
    codec_require(codec, outcome->evaluations && outcome->seconds >= 0 && outcome->seconds < 1e12);
    codec_scores(codec, &outcome->best, 1);
    point_serialize(course->layout, course->leader, outcome->best.cost < INFINITY, codec);
    stop_serialize(&course->vigil, codec);
    trace_serialize(&outcome->trace, course->layout->dimension, codec);
    if (!codec->is_reading)
        return;
    point_unpack(course->layout, course->leader, outcome->point);
    outcome->resumed_at = outcome->iteration;
    outcome->earlier_evaluations = outcome->evaluations;
    outcome->earlier_seconds = outcome->seconds;
    course->watched = stop_observe(&course->vigil, outcome->best, outcome->iteration);
}

void burst_before_multistart(Burst *burst, const Multistart *multistart)
{
    burst->least = multistart_least(multistart);
    burst->stop = multistart_stop(multistart);
}

void burst_of_multistart(Burst *burst, const Multistart *multistart)
{
    const Run *run = multistart_best(multistart);
    burst->steps = multistart->evaluations > 0;
    burst->costs = &run->best.cost;
    burst->violation = run->best.violation;
    burst->points = run->leader;
    burst->evaluations += multistart->evaluations;
    burst->nonfinite += multistart->nonfinite;
    burst_before_multistart(burst, multistart);
    burst->stop = multistart->evaluations ? burst->stop : "evaluations";
}
