/* The rules that end a search. Each function that applies some returns the result's `stop`, or
 * NULL. */
#ifndef STARLING_SEARCH_STOP_H
#define STARLING_SEARCH_STOP_H

#include "kernels/common/launch.h"
#include "model/codec.h"

/* A job's `stop`. A rule that does not apply has the value that stop_never gives it. */
typedef struct StopRules {
    int64_t iterations, evaluations, stall_iterations;
    double seconds, stall_seconds, target, tolerance;
} StopRules;

StopRules stop_never(void);

/* Applies the rules on the best point: its target, and iterations without progress. */
typedef struct StallDetector {
    StarlingStopRules stop_rules; /* the part on the cost, which a device can apply by itself */
    double violation;             /* at the latest progress */
} StallDetector;

StallDetector stall_detector(const StopRules *rules);

/* Takes the best score after an iteration. While that is not feasible, progress is a fall of its
 * violation. An iteration that `is_partial` may yet bring some, so it is no stall. */
const char *stall_observe(StallDetector *stall, Score best, int64_t iteration, bool is_partial);

/* Forgets all progress, and counts a stall from `iteration`. */
void stall_restart(StallDetector *stall, int64_t iteration);

/* Writes or reads what the detector has seen. Its rules stay those of the present job. */
void stall_serialize(StallDetector *stall, Codec *codec);

/* What a search has used of its limits. */
typedef struct Spent {
    int64_t iteration;   /* the last that is complete, or -1 */
    int64_t evaluations; /* with any that are set aside for the end */
    double seconds, stalled_seconds;
} Spent;

/* Applies the limits on counts and time. The next iteration needs at least `least` evaluations. */
const char *stop_reason(const StopRules *rules, Spent now, int64_t least);

/* The iterations that the limits still allow, if each takes `size` evaluations and `pace` seconds.
 */
int64_t stop_steps_left(const StopRules *rules, Spent now, int64_t size, double pace);

/* An upper estimate of the time that they take, or -1 if no rule gives one. */
double stop_seconds_left(const StopRules *rules, Spent now, int64_t size, double pace);

#endif
