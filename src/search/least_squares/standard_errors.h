/* The standard errors of a least-squares fit, from the normal equations at its best point. */
#ifndef STARLING_SEARCH_LEAST_SQUARES_STANDARD_ERRORS_H
#define STARLING_SEARCH_LEAST_SQUARES_STANDARD_ERRORS_H

#include "eval/evaluator.h"
#include "search/least_squares/jacobian_batch.h"

/* Writes one for each coordinate of `point`, or NaN where there is none. `batch` is open, and is
 * used as scratch. The passes over the rows count as no evaluations. Sets `is_undetermined` for
 * each coordinate that has no effect, that others can make up for, or whose error is wider than its
 * bounds. */
int standard_errors(Evaluator *evaluator, JacobianBatch *batch, const UnitBox *box,
                    const double *point, double *errors, bool *is_undetermined,
                    starling_error *error);

#endif
