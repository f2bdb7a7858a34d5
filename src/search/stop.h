/* When a search ends. */
#ifndef STARLING_SEARCH_STOP_H
#define STARLING_SEARCH_STOP_H

#include "launch.h"

#include <stdint.h>

/* A rule that does not apply has the value that stop_never gives it. */
typedef struct StopRules {
    int64_t iterations, evaluations, stall_iterations;
    double seconds, stall_seconds, target, tolerance;
} StopRules;

/* How far a search has come. */
typedef struct Standing {
    int64_t iteration;
    int64_t evaluations; /* with any that are set aside for the end */
    double seconds, stalled_seconds;
} Standing;

StopRules stop_never(void);

/* The rules on the cost, which a device applies by itself. */
StarlingWatch stop_watch(const StopRules *rules);

/* The name of the rule that ends the search, or NULL. `watched` is from starling_watch. */
const char *stop_reason(const StopRules *rules, int watched, Standing now, int size);

/* The iterations that the limits still allow, if each takes `pace` seconds. */
int64_t stop_steps_left(const StopRules *rules, Standing now, int size, double pace);

/* An upper estimate, or -1 if no rule gives one. */
double stop_seconds_left(const StopRules *rules, Standing now, int size, double pace);

#endif
