/* What a solver needs to keep the runs of `classic` and `matlab` on the devices. */
#ifndef STARLING_METHODS_PSO_CONFIGURABLE_PSO_H
#define STARLING_METHODS_PSO_CONFIGURABLE_PSO_H

#include "tasks/pso/swarm.h"

/* The swarm within the `state` of a run of either method. Its arrays are all that the run's
 * `serialize` writes and reads. */
PsoSwarm configurable_pso_swarm(void *state);

#endif
