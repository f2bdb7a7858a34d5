/* The scheduler of `auto`: which tasks run, and which of them the next evaluations go to. */
#ifndef STARLING_METHODS_AUTO_SCHEDULE_H
#define STARLING_METHODS_AUTO_SCHEDULE_H

#include "methods/auto/state.h"

/* The particles in the first swarm, for a box of `dimension` coordinates. */
int auto_first_swarm_size(int dimension);

/* Fills the next batch from the tasks, and starts new ones when those have no more points to give.
 */
int schedule_fill(Auto *search, starling_error *error);

/* Once the whole batch is told, hands its scores to the tasks and advances those whose steps are
 * complete. */
void schedule_advance(Auto *search);

/* The score of point `index` of the batch, once it has been told. */
Score schedule_score(const Auto *search, int index);

/* Writes or reads the tasks. A reader's search has none yet. */
int schedule_serialize(Auto *search, Codec *codec, starling_error *error);

#endif
