/* A search along the coordinates, for variables that act separately. Each point of a step is the
 * centre with one coordinate changed, by a jump of any length. If several are better, the next step
 * also tries them together. */
#ifndef STARLING_METHODS_AUTO_COORDINATE_SEARCH_H
#define STARLING_METHODS_AUTO_COORDINATE_SEARCH_H

#include "methods/auto/task.h"

/* These are as in descent.h. `name` chooses the random numbers. */
Task *jumps_new(const Space *space, const double *start, uint64_t name);
double jumps_point(Task *task, const Space *space, int index, double *point);
void jumps_take(Task *task, const Space *space, int index, Score score);
void jumps_advance(Task *task, const Space *space, Score record);
void jumps_serialize(Task *task, const Space *space, Codec *codec);

/* Writes the best point so far. */
Score jumps_best(Task *task, const Space *space, double *point);

#endif
