/* A problem's constraints, for a search. */
#ifndef STARLING_SEARCH_FEASIBILITY_H
#define STARLING_SEARCH_FEASIBILITY_H

#include "pool/services.h"

/* How far from 0 an equality's value may be. `tolerance` is the job's, or 0. */
double equality_allowance(const Problem *problem, double tolerance, int relation);

/* The sum of what a point's values pass their limits by. NaN if one is NaN. */
double feasibility_violation(const Problem *problem, double tolerance, const double *values);

/* As problem_evaluate, and gives each point's violation if there are constraints. */
int feasibility_evaluate(Problem *problem, double tolerance, Batch batch, double *violations,
                         starling_error *error);

#endif
