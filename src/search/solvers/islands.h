/* `auto` on GPUs, for a cost with few rows or none. The host's search takes turns with epochs of
 * islands (island_epochs.h). When those find a better point for a run, the run goes on from it,
 * and so polishes it. An epoch is a part of the iteration under way. */
#ifndef STARLING_SEARCH_SOLVERS_ISLANDS_H
#define STARLING_SEARCH_SOLVERS_ISLANDS_H

#include "search/solvers/solver.h"

/* Whether a search with these options takes islands where it can have them. */
bool islands_are_wanted(const SearchOptions *options);

/* As solver_open. */
int islands_open(Solver base, Solver **solver, starling_error *error);

#endif
