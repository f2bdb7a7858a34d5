/* The solver for `matlab`, and `classic` with options, whose swarms live on the devices. It holds a
 * multistart solver that is never asked for points. That one follows the devices' records, applies
 * the runs' stop rules, and gets the particles for a checkpoint. So both write the same file. */
#ifndef STARLING_SEARCH_SOLVERS_DEVICE_PSO_H
#define STARLING_SEARCH_SOLVERS_DEVICE_PSO_H

#include "search/solvers/solver.h"

/* As solver_open. */
int device_pso_open(Solver base, Solver **solver, starling_error *error);

#endif
