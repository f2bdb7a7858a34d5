/* A polish of `auto` in which one coordinate is held at a value. */
#ifndef STARLING_SEARCH_UNCERTAINTY_HELD_POLISH_H
#define STARLING_SEARCH_UNCERTAINTY_HELD_POLISH_H

#include "search/solvers/solver.h"

/* Start from {0}. It must not move while it is open. */
typedef struct HeldPolish {
    Evaluator evaluator; /* has the cost below, and passes its requests on */
    Evaluator *shared;
    Cost cost;
    SearchOptions options;
    Solver *solver;
    Burst burst;
    int batches;
    Allocations memory;
} HeldPolish;

/* Begins at `start`, which has every coordinate, and holds that numbered `held`. It takes the
 * evaluator, the options and the state from `base`, and first closes any earlier polish. */
int held_polish_open(HeldPolish *polish, const Solver *base, const double *start, int held,
                     starling_error *error);
void held_polish_close(HeldPolish *polish);

/* Writes its next request, which the caller evaluates. */
int held_polish_ask(HeldPolish *polish, Request *request, starling_error *error);

/* Takes that request. If it `has_ended`, it writes its best `score` and the `point` with that. */
int held_polish_tell(HeldPolish *polish, const Request *request, bool *has_ended, Score *score,
                     double *point, starling_error *error);

#endif
