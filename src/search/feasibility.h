/* A problem's constraints, for a search. */
#ifndef STARLING_SEARCH_FEASIBILITY_H
#define STARLING_SEARCH_FEASIBILITY_H

#include "eval/services.h"

/* By how much a point's `values` pass the limit of one relation, and the sum of that over all. NaN
 * for a value that is NaN. `tolerance` is the job's, or 0. */
double feasibility_excess(const Problem *problem, double tolerance, const double *values,
                          int relation);
double feasibility_violation(const Problem *problem, double tolerance, const double *values);

/* As problem_evaluate, and gives each point's violation if there are constraints. */
int feasibility_evaluate(Problem *problem, double tolerance, Batch batch, double *violations,
                         starling_error *error);

#endif
