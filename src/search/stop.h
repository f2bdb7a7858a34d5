/* When a search ends. */
#ifndef STARLING_SEARCH_STOP_H
#define STARLING_SEARCH_STOP_H

#include "kernels/common/launch.h"
#include "model/codec.h"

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

/* The rules on the best point. A device can apply those on its cost by itself. */
typedef struct Vigil {
    StarlingWatch watch;
    double violation; /* at the latest progress */
} Vigil;

Vigil stop_vigil(const StopRules *rules);

/* The name of the rule on the best point that ends the search, or NULL. While that point is not
 * feasible, progress is a fall of its violation. */
const char *stop_observe(Vigil *vigil, Score best, int64_t iteration);

/* What it has seen. Its rules stay those of the job. */
void stop_serialize(Vigil *vigil, Codec *codec);

/* The same as stop_observe for the limits. An iteration needs at least `least` evaluations. */
const char *stop_reason(const StopRules *rules, Standing now, int64_t least);

/* The iterations that the limits still allow, if each takes `pace` seconds. */
int64_t stop_steps_left(const StopRules *rules, Standing now, int64_t size, double pace);

/* An upper estimate, or -1 if no rule gives one. */
double stop_seconds_left(const StopRules *rules, Standing now, int64_t size, double pace);

#endif
