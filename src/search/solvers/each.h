/* The solver of `each`. A burst is a batch of problems, which the devices search to their ends. The
 * size of a batch follows the clock, since no answer depends on it. */
#ifndef STARLING_SEARCH_SOLVERS_EACH_H
#define STARLING_SEARCH_SOLVERS_EACH_H

#include "search/solvers/solver.h"

/* As solver_workload and solver_open. */
Workload each_workload(const SearchOptions *options);
int each_open(Solver base, Solver **solver, starling_error *error);

#endif
