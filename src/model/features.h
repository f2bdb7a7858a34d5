/* The one place that decides which features of a job go together, and words each refusal. */
#ifndef STARLING_MODEL_FEATURES_H
#define STARLING_MODEL_FEATURES_H

#include "model/cost.h"

/* What is known of a job so far. Some of it is known only once the data is open or placed, so the
 * check is made again as more is. What is not known yet is left zero. */
typedef struct Features {
    const Cost *cost;
    bool has_rows;         /* known with the cost */
    bool samples_rows;     /* swarm.coarse_to_fine is true */
    const char *placement; /* memory.placement, if it asks for shards or a stream */
    bool is_pso;           /* the algorithm is `classic` or `matlab` */
    bool has_intervals, has_runs, has_target, has_front; /* the last is output.front */
} Features;

/* Fails with STARLING_BAD_INPUT at the first two features that do not go together. */
int features_check(const Features *features, starling_error *error);

#endif
