/* The swarm of `auto`. Its particles start at rest on a Latin hypercube. Each keeps some of its
 * velocity and is pulled towards its own best point and towards a leader near the centre of the
 * elite (the best third), with random strengths along the swarm's principal axes. It also drifts
 * with that centre, and is stirred by the difference of two elite bests. It forgets a best that it
 * fails to beat twice, so the swarm follows a cost's trend and not its ripples. */
#ifndef STARLING_METHODS_AUTO_ROTATED_PSO_H
#define STARLING_METHODS_AUTO_ROTATED_PSO_H

#include "methods/auto/task.h"

/* With more coordinates the axes stay those of the box, so that time and memory stay linear. */
enum { FLOCK_MOST_TURNED = 100 };

/* NULL if there is no memory. The caller frees it. `name` chooses its random numbers. */
Task *flock_new(const Space *space, int size, uint64_t name);

/* Puts a particle at a confined point, before the first step. */
void flock_place(Task *task, const Space *space, int index, const double *point);

/* These are as in descent.h. */
double flock_point(Task *task, const Space *space, int index, double *point);
void flock_take(Task *task, const Space *space, int index, Score score);
void flock_advance(Task *task, const Space *space, Score record);
void flock_serialize(Task *task, const Space *space, Codec *codec);

/* Writes the best point that a particle remembers, once a step is complete. */
Score flock_best(Task *task, const Space *space, double *point);

#endif
