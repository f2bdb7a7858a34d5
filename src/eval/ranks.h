/* What the ranks of a cluster learn of each other. Every rank takes part. */
#ifndef STARLING_EVAL_RANKS_H
#define STARLING_EVAL_RANKS_H

#include "eval/problem.h"

/* Fails unless all have the same cost and number of rows. */
int ranks_compare_problems(const Problem *problem, starling_error *error);

/* Fails unless every row that a rank will use is the same on another. Warns of unlike devices. */
int ranks_compare_data(const Problem *problem, Text *warnings, starling_error *error);

/* Sets each member's `ranks_on_card`. */
int ranks_count_sharers(Pool *pool, starling_error *error);

#endif
