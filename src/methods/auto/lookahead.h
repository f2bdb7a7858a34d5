/* For a cost whose calls are slow and uneven, the batch is a queue. It is kept full, its first
 * point is given out alone, and the others are announced as upcoming. So a point follows from the
 * costs of all but the last few before it, and no worker waits for the end of a batch. There are no
 * derivatives in it. */
#ifndef STARLING_METHODS_AUTO_LOOKAHEAD_H
#define STARLING_METHODS_AUTO_LOOKAHEAD_H

#include "methods/auto/state.h"

/* A resume may have a shorter queue than its checkpoint, so there is always room for the longest.
 * In a discrete space, most claims may be for points that need no call. */
enum { LONGEST_QUEUE = 2 * MOST_PARALLEL, CLAIMS_A_QUEUED_POINT = 8 };

/* The claims that the queue may still take. */
int lookahead_room(const Auto *search);

/* Adds the upcoming points to a `batch` of the first, so that there are at most `most` in all. */
void lookahead_announce(Auto *search, int64_t most, MethodBatch *batch);

/* Takes the points that have been told, and so many `claims`, out of the queue. */
void lookahead_shift(Auto *search, int claims);

/* Call this after the attempts have been written or read. */
void lookahead_serialize(Auto *search, Codec *codec);

#endif
