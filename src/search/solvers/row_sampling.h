/* Coarse to fine: a solver that lets another search on a growing sample of the rows.
 *
 * Every so often the inner solver's best point is checked on all the rows, and only such costs are
 * reported. When the sample and the whole no longer agree on how much that point has gained since
 * the last check, the search is fitting the sample's noise, and the sample grows. */
#ifndef STARLING_SEARCH_SOLVERS_ROW_SAMPLING_H
#define STARLING_SEARCH_SOLVERS_ROW_SAMPLING_H

#include "search/solvers/solver.h"

/* Replaces `*solver`, which was just opened, with one that wraps it. */
int row_sampling_wrap(Solver **solver, starling_error *error);

#endif
