/* From the values of a point's constraints to its violation and its score. `tolerance` is
 * swarm.equality_tolerance, or 0 for the default of the job's precision. */
#ifndef STARLING_SEARCH_CONSTRAINTS_VIOLATION_H
#define STARLING_SEARCH_CONSTRAINTS_VIOLATION_H

#include "eval/evaluator.h"
#include "model/score.h"

/* By how much a point misses one relation: 0 if it holds, and NaN for a value that is NaN. `values`
 * is the point's part of Request.constraints. */
double relation_excess(const Evaluator *evaluator, double tolerance, const double *values,
                       int relation);

/* The sum of that over all the relations. */
double point_violation(const Evaluator *evaluator, double tolerance, const double *values);

/* The score of point `index` of a request whose costs have been evaluated. */
Score request_score(const Evaluator *evaluator, double tolerance, const Request *request,
                    int64_t index);

/* Whether there is an equality at all, or with `on_totals` one that reads a total. */
bool has_equality(const Evaluator *evaluator, bool on_totals);

#endif
