/* The solver for any Method: one or more independent runs of it, whose batches are joined into one
 * request. It maps their points from the unit box to the cost's variables, repairs them, and forms
 * the normal equations that they ask for. A run that meets a stop rule of its own drops out. */
#ifndef STARLING_SEARCH_SOLVERS_MULTISTART_H
#define STARLING_SEARCH_SOLVERS_MULTISTART_H

#include "search/solvers/solver.h"

/* As solver_open. */
int multistart_open(Solver base, Solver **solver, starling_error *error);

/* Writes the personal bests of every run of such a solver, with their costs, and returns how many
 * there are: at most batch_size. A method that has none gives each run's best point. The points are
 * in doubles, as they were before any repair. Call it between a tell and an ask. */
int64_t multistart_personal_bests(Solver *solver, double *points, double *costs);

#endif
