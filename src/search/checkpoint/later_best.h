/* An epoch of islands that is cut short leaves the checkpoint at the state before it, so that a
 * resume is an unbroken search. The best point that was found after that state is stored beside it,
 * and a resumed search never ends at a worse one. */
#ifndef STARLING_SEARCH_CHECKPOINT_LATER_BEST_H
#define STARLING_SEARCH_CHECKPOINT_LATER_BEST_H

#include "search/state.h"

typedef struct LaterBest {
    Score score;
    void *point;                      /* NULL if there is none */
    double seconds, progress_seconds; /* of the search that found it, at its end */
} LaterBest;

/* The best point of `state`, which it borrows. */
LaterBest later_best_of(const SearchState *state);

/* Appends `later`, if it has a point. */
void later_best_write(LaterBest later, const SearchState *state, Codec *codec);

/* Reads any that were appended into `later`, whose point takes the outcome's memory. The state's
 * clock goes on from them. */
int later_best_read(LaterBest *later, SearchState *state, Codec *codec, starling_error *error);

/* Makes it the state's best point, if it is better. */
void later_best_apply(LaterBest later, SearchState *state);

#endif
