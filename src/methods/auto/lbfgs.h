/* The polish for any cost: limited-memory BFGS. A step of central differences alternates with a
 * step of several lengths along the direction that they give. A variable with levels is probed one
 * level each way, and moves only when such a probe is the best point of the round. */
#ifndef STARLING_METHODS_AUTO_LBFGS_H
#define STARLING_METHODS_AUTO_LBFGS_H

#include "methods/auto/task.h"

/* NULL if there is no memory. The caller frees it. `start` is confined and snapped. */
Task *descent_new(const Space *space, const double *start);

/* Writes one point of this step, and returns its cost to beat. */
double descent_point(Task *task, const Space *space, int index, double *point);
void descent_take(Task *task, const Space *space, int index, Score score);

/* Ends a step whose scores are all taken. `record` is the best of the whole search. */
void descent_advance(Task *task, const Space *space, Score record);

/* All but the Task at its start, between two batches. A reader's task is a new one of its kind. */
void descent_serialize(Task *task, const Space *space, Codec *codec);

#endif
