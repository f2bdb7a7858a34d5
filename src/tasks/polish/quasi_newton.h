/* The polish of real coordinates, for any cost. Each round finds the gradients, takes a direction
 * from a model of the curvature, and searches along it. See descent.h.
 *
 * The gradients are exact or from forward differences. After a round that gains nothing they are
 * from central ones, which are more accurate, and see past a kink or a flat step where the exact
 * slope misleads. */
#ifndef STARLING_TASKS_POLISH_QUASI_NEWTON_H
#define STARLING_TASKS_POLISH_QUASI_NEWTON_H

#include "tasks/task.h"

extern const TaskFunctions QUASI_NEWTON;

#endif
