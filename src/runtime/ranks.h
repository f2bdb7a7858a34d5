/* What the ranks of a cluster learn of each other during admission. Every rank takes part. */
#ifndef STARLING_RUNTIME_RANKS_H
#define STARLING_RUNTIME_RANKS_H

#include "runtime/deployment.h"

/* Fails unless all have the same cost and the same number of rows. */
int ranks_compare_costs(const Deployment *deployment, starling_error *error);

/* Call this once the plan is final. Fails unless every row and table that a rank will use is the
 * same on another rank. Adds a line to `warnings` if the ranks have unlike devices. */
int ranks_compare_data(const Deployment *deployment, Text *warnings, starling_error *error);

/* Sets `ranks_on_card` for each of the pool's devices. */
int ranks_count_sharers(Pool *pool, starling_error *error);

#endif
