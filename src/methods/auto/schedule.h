/* The scheduler of `auto`: fills each batch from the attempts, and hands them its results. */
#ifndef STARLING_METHODS_AUTO_SCHEDULE_H
#define STARLING_METHODS_AUTO_SCHEDULE_H

#include "methods/auto/state.h"

/* Fills the next batch, or with lookahead the queue. It is empty only once every point of a
 * discrete space has been evaluated.
 */
int schedule_fill(Auto *search, starling_error *error);

/* Once the whole batch or the queue's first point is told, hands its results to the tasks and
 * advances those whose steps are complete. */
int schedule_advance(Auto *search, starling_error *error);

/* Writes or reads the attempts. A reader's search has none yet. */
int schedule_serialize(Auto *search, Codec *codec, starling_error *error);

#endif
