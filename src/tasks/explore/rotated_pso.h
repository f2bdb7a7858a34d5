/* Rotated PSO, the swarm of `auto`: a PSO whose random pulls act along the principal axes of its
 * particles' covariance, so that it follows a valley in any direction.
 *
 * The particles start at rest on a Latin hypercube. The elite are the third with the best personal
 * bests. A particle's new velocity adds up some of its old one, a pull to its personal best, a pull
 * to a leader near the elite's centre, that centre's latest move, and the difference of two elite
 * bests, as in differential evolution. A particle that fails twice to beat its personal best
 * replaces it anyway, so the swarm follows a cost's trend and not its ripples.
 *
 * The lanes of model/lanes.h call `start` and `advance` together, and must meet after the second.
 */
#ifndef STARLING_TASKS_EXPLORE_ROTATED_PSO_H
#define STARLING_TASKS_EXPLORE_ROTATED_PSO_H

#include "tasks/task.h"

extern const TaskFunctions ROTATED_PSO;

/* With more coordinates the axes stay those of the box, so that time and memory stay linear. */
enum { MOST_ROTATED_COORDINATES = 100 };

/* A swarm has ended after so many steps. */
static inline int rotated_pso_most_steps(int dimension)
{
    return 152 + 15 * (dimension < MOST_ROTATED_COORDINATES ? dimension : MOST_ROTATED_COORDINATES);
}

/* The memory of a swarm that lanes move, as the host knows it. */
size_t rotated_pso_island_bytes(int dimension, int size);

#endif
