/* Which swarms and polishes run, and which of them the next evaluations go to. */
#ifndef STARLING_METHODS_AUTO_SCHEDULE_H
#define STARLING_METHODS_AUTO_SCHEDULE_H

#include "methods/auto/state.h"

/* Fills the batch, and starts tasks when those that run have no more to give. */
int schedule_fill(Auto *search, starling_error *error);

/* Once the whole batch is told: hands its outcomes to the tasks, and advances them. */
void schedule_advance(Auto *search);

/* The outcome of a point of the batch. */
Score schedule_score(const Auto *search, int index);

/* The tasks. A reader's search has none yet. */
int schedule_serialize(Auto *search, Codec *codec, starling_error *error);

#endif
