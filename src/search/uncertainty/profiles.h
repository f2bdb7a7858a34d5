/* Profile intervals. An end is the value of a coordinate at which the least cost over the others
 * has risen to a threshold. Many ends are searched at once, and their polishes share each batch. */
#ifndef STARLING_SEARCH_UNCERTAINTY_PROFILES_H
#define STARLING_SEARCH_UNCERTAINTY_PROFILES_H

#include "search/solvers/solver.h"

/* Adds the intervals to an outcome that has its covariance. Every rank takes part. */
int profiles_find_intervals(const Solver *solver, Outcome *outcome, starling_error *error);

#endif
