/* The covariance of a fit or of a likelihood at its best point, and what follows from it. */
#ifndef STARLING_SEARCH_UNCERTAINTY_UNCERTAINTY_H
#define STARLING_SEARCH_UNCERTAINTY_UNCERTAINTY_H

#include "search/solvers/multistart_state.h"

/* Fills in the outcome's `uncertainty`, if the cost and the search have one. It uses the arrays of
 * `multistart` as scratch. Its passes over the rows count as no evaluations. */
int uncertainty_estimate(Multistart *multistart, Outcome *outcome, starling_error *error);

#endif
