#include "search/limits.h"

typedef struct Gain {
    int64_t iteration;
    double cost;
} Gain;

/* Forgets the gains before the latest one at or before `start`, and returns the oldest left. */
static const Gain *trim_window(LimitTracker *tracker, int64_t start)
{
    const Gain *gain = (const Gain *)(tracker->gains.data + tracker->oldest);
    for (; tracker->oldest + sizeof *gain < tracker->gains.length && gain[1].iteration <= start;
         gain++)
        tracker->oldest += sizeof *gain;
    return gain;
}

const char *limits_observe(LimitTracker *tracker, const starling_limits *limits,
                           const Outcome *outcome, Score progress, bool is_provisional)
{
    Text *gains = &tracker->gains;
    const Gain now = {outcome->iteration, score_to_beat(progress)};
    const double seconds = outcome->seconds - outcome->earlier_seconds;
    const bool is_infeasible = outcome->best.cost < INFINITY && outcome->best.violation > 0;
    if (is_provisional || is_infeasible) {
        gains->length = tracker->oldest = 0;
        tracker->gain_seconds = seconds;
    }
    if (now.cost <
        (gains->length ? ((const Gain *)(gains->data + gains->length))[-1].cost : INFINITY)) {
        text_add_bytes(gains, &now, sizeof now);
        tracker->gain_seconds = seconds;
    }
    const int64_t start = now.iteration - limits->stall_iterations;
    const Gain *before = gains->length ? trim_window(tracker, start) : NULL;
    if (now.cost < limits->target)
        return "target";
    if (!outcome->is_partial && before && before->iteration <= start &&
        fmax(before->cost - now.cost, 0) < limits->tolerance * fmax(1, fabs(now.cost)))
        return "stall_iterations";
    if (outcome_whole_iteration(outcome) >= limits->iterations)
        return "iterations";
    if (seconds > limits->seconds)
        return "seconds";
    return seconds - tracker->gain_seconds > limits->stall_seconds ? "stall_seconds" : NULL;
}
