/* Coarse to fine: a solver that lets another, the explorer, search on a small subset of the rows.
 *
 * When the explorer has a new best point, that is refined: polished on a large subset, and if it is
 * still promising on all the rows. Only costs on all the rows are reported. Before a run may end,
 * a review asks whether the small subset shows the cost as it is. If not, it grows, and in the end
 * the explorer gets all the rows.
 *
 *   working_set.c   the subsets, and the rows that are pinned in them
 *   refinement.c    takes one point from the small subset to all the rows
 *   review.c        judges the small subset by its optima
 *   coverage.c      judges it by the rows that each variable acts on
 *   schedule.c      says when to do those
 *   closing.c       finishes a search that is cut short
 *   steps.c         what they share */
#ifndef STARLING_SEARCH_SAMPLING_ROW_SAMPLING_H
#define STARLING_SEARCH_SAMPLING_ROW_SAMPLING_H

#include "search/solvers/solver.h"

/* The rows from which a search with these options wants subsets; 0 if it never does. */
int64_t row_sampling_least_rows(const SearchOptions *options, Capabilities can);

/* Whether the stop rules leave enough evaluations for that. */
bool row_sampling_has_budget(const SearchOptions *options);

/* Whether a solver with this `base` should explore on a subset. The evaluator has begun. */
bool row_sampling_suits(const Solver *base);

/* Replaces `*solver`, which was just opened, with one that wraps it. If its rows are all the rows,
 * it only passes on what that does. */
int row_sampling_wrap(Solver **solver, starling_error *error);

#endif
