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

StallDetector stall_detector(const StopRules *rules)
{
    return (StallDetector){{rules->target, rules->tolerance, rules->stall_iterations, INFINITY, 0},
                           DBL_MAX};
}

const char *stall_observe(StallDetector *stall, Score best, int64_t iteration, bool is_partial)
{
    if (is_partial)
        return best.violation == 0 && best.cost <= stall->stop_rules.target ? "target" : NULL;
    if (best.violation < stall->violation * (1 - stall->stop_rules.tolerance)) {
        stall->violation = best.violation;
        stall->stop_rules.reference_iteration = iteration;
    }
    const int stall_verdict = starling_check_stop(
        &stall->stop_rules, best.violation > 0 ? INFINITY : best.cost, iteration);
    return !stall_verdict                        ? NULL
           : stall_verdict == STARLING_AT_TARGET ? "target"
                                                 : "stall_iterations";
}

void stall_restart(StallDetector *stall, int64_t iteration)
{
    stall->stop_rules.reference = INFINITY;
    stall->stop_rules.reference_iteration = iteration;
    stall->violation = DBL_MAX;
}

void stall_serialize(StallDetector *stall, Codec *codec)
{
    int64_t iteration = stall->stop_rules.reference_iteration;
    codec_doubles(codec, &stall->stop_rules.reference, 1);
    codec_count(codec, &iteration, MOST_COUNTED);
    codec_doubles(codec, &stall->violation, 1);
    stall->stop_rules.reference_iteration = iteration;
}

const char *stop_reason(const StopRules *rules, Spent now, int64_t least)
{
    if (now.iteration >= rules->iterations)
        return "iterations";
    if (rules->evaluations - now.evaluations < least)
        return "evaluations";
    if (now.seconds >= rules->seconds)
        return "seconds";
    return now.stalled_seconds >= rules->stall_seconds ? "stall_seconds" : NULL;
}

static int64_t counted_steps_left(const StopRules *rules, Spent now, int64_t size)
{
    return smaller(rules->iterations - larger(now.iteration, 0),
                   (rules->evaluations - now.evaluations) / size);
}

int64_t stop_steps_left(const StopRules *rules, Spent now, int64_t size, double pace)
{
    double seconds = fmin(rules->seconds - now.seconds, rules->stall_seconds - now.stalled_seconds);
    return smaller(counted_steps_left(rules, now, size),
                   (int64_t)fmax(fmin(seconds / pace, INT32_MAX), 1));
}

double stop_seconds_left(const StopRules *rules, Spent now, int64_t size, double pace)
{
    double seconds = fmax(rules->seconds - now.seconds, 0);
    if (rules->iterations < INT64_MAX || rules->evaluations < INT64_MAX)
        seconds = fmin(seconds, pace * (double)counted_steps_left(rules, now, size));
    return seconds < INFINITY ? seconds : -1;
}
