#include "search/stop.h"

#include "base/number.h"

#include <math.h>

StopRules stop_never(void)
{
    return (StopRules){.iterations = INT64_MAX,
                       .evaluations = INT64_MAX,
                       .seconds = INFINITY,
                       .stall_seconds = INFINITY,
                       .target = -INFINITY};
}

Vigil stop_vigil(const StopRules *rules)
{
    return (Vigil){{rules->target, rules->tolerance, rules->stall_iterations, INFINITY, 0},
                   DBL_MAX};
}

const char *stop_observe(Vigil *vigil, Score best, int64_t iteration)
{
    if (best.violation < vigil->violation * (1 - vigil->watch.tolerance)) {
        vigil->violation = best.violation;
        vigil->watch.reference_iteration = iteration;
    }
    const int watched =
        starling_watch(&vigil->watch, best.violation > 0 ? INFINITY : best.cost, iteration);
    return !watched ? NULL : watched == STARLING_AT_TARGET ? "target" : "stall_iterations";
}

void stop_serialize(Vigil *vigil, Codec *codec)
{
    int64_t iteration = vigil->watch.reference_iteration;
    codec_doubles(codec, &vigil->watch.reference, 1);
    codec_count(codec, &iteration, MOST_COUNTED);
    codec_doubles(codec, &vigil->violation, 1);
    vigil->watch.reference_iteration = iteration;
}

const char *stop_reason(const StopRules *rules, Standing now, int64_t least)
{
    if (now.iteration >= rules->iterations)
        return "iterations";
    if (rules->evaluations - now.evaluations < least)
        return "evaluations";
    if (now.seconds >= rules->seconds)
        return "seconds";
    return now.stalled_seconds >= rules->stall_seconds ? "stall_seconds" : NULL;
}

static int64_t counted_steps_left(const StopRules *rules, Standing now, int64_t size)
{
    return smaller(rules->iterations - now.iteration,
                   (rules->evaluations - now.evaluations) / size);
}

int64_t stop_steps_left(const StopRules *rules, Standing now, int64_t size, double pace)
{
    double seconds = fmin(rules->seconds - now.seconds, rules->stall_seconds - now.stalled_seconds);
    return smaller(counted_steps_left(rules, now, size),
                   (int64_t)fmax(fmin(seconds / pace, INT32_MAX), 1));
}

double stop_seconds_left(const StopRules *rules, Standing now, int64_t size, double pace)
{
    double seconds = fmax(rules->seconds - now.seconds, 0);
    if (rules->iterations < INT64_MAX || rules->evaluations < INT64_MAX)
        seconds = fmin(seconds, pace * (double)counted_steps_left(rules, now, size));
    return seconds < INFINITY ? seconds : -1;
}
