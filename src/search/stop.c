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

StarlingWatch stop_watch(const StopRules *rules)
{
    return (StarlingWatch){rules->target, rules->tolerance, rules->stall_iterations, INFINITY, 0};
}

const char *stop_reason(const StopRules *rules, int watched, Standing now, int size)
{
    if (watched)
        return watched == STARLING_AT_TARGET ? "target" : "stall_iterations";
    if (now.iteration >= rules->iterations)
        return "iterations";
    if (rules->evaluations - now.evaluations < size)
        return "evaluations";
    if (now.seconds >= rules->seconds)
        return "seconds";
    return now.stalled_seconds >= rules->stall_seconds ? "stall_seconds" : NULL;
}

static int64_t counted_steps_left(const StopRules *rules, Standing now, int size)
{
    return smaller(rules->iterations - now.iteration,
                   (rules->evaluations - now.evaluations) / size);
}

int64_t stop_steps_left(const StopRules *rules, Standing now, int size, double pace)
{
    double seconds = fmin(rules->seconds - now.seconds, rules->stall_seconds - now.stalled_seconds);
    return smaller(counted_steps_left(rules, now, size),
                   (int64_t)fmax(fmin(seconds / pace, INT32_MAX), 1));
}

double stop_seconds_left(const StopRules *rules, Standing now, int size, double pace)
{
    double seconds = fmax(rules->seconds - now.seconds, 0);
    if (rules->iterations < INT64_MAX || rules->evaluations < INT64_MAX)
        seconds = fmin(seconds, pace * (double)counted_steps_left(rules, now, size));
    return seconds < INFINITY ? seconds : -1;
}
