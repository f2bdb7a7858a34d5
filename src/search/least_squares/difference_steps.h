/* Finite differences whose steps suit each variable, whatever its bounds. */
#ifndef STARLING_SEARCH_LEAST_SQUARES_DIFFERENCE_STEPS_H
#define STARLING_SEARCH_LEAST_SQUARES_DIFFERENCE_STEPS_H

#include "search/least_squares/jacobian_batch.h"

/* Writes central `differences` around the position `unit`. The open `batch` and `sums`, which has
 * room for its normal equations, are scratch. The passes over the rows count as no evaluations. */
int difference_steps_choose(Evaluator *evaluator, JacobianBatch *batch, const UnitBox *box,
                            const double *unit, double *sums, double *differences,
                            starling_error *error);

#endif
