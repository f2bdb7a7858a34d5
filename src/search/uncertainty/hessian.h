/* The curvature of a negative log-likelihood, by central differences. They are those of exact
 * gradients if there are any and there is no equality, and otherwise those of the Lagrangian's
 * values. */
#ifndef STARLING_SEARCH_UNCERTAINTY_HESSIAN_H
#define STARLING_SEARCH_UNCERTAINTY_HESSIAN_H

#include "search/uncertainty/probes.h"

/* The most axes that the cost can have. */
int hessian_most_axes(const Layout *layout);

/* Fills in a curvature that has its axes and its arrays, at `point`, where the search's cost is
 * `cost`. It first drops the axes that are on a bound. */
int hessian_measure(Evaluator *evaluator, const double *point, double cost, Curvature *curvature,
                    Allocations *memory, starling_error *error);

#endif
