/* Differential evolution, whose crossover keeps some coordinates of a point and changes the others.
 * It follows L-SHADE: a trial moves towards one of the best members and along the difference of two
 * others, of which one may be a former member. The step and the share of coordinates that change
 * are drawn around those that lately succeeded, and the population shrinks evenly to the end. */
#ifndef STARLING_TASKS_EXPLORE_DIFFERENTIAL_EVOLUTION_H
#define STARLING_TASKS_EXPLORE_DIFFERENTIAL_EVOLUTION_H

#include "tasks/task.h"

extern const TaskFunctions DIFFERENTIAL_EVOLUTION;

#endif
