/* Central differences whose steps suit the cost, and not the variables' sizes or bounds. */
#ifndef STARLING_SEARCH_LEAST_SQUARES_DIFFERENCE_STEPS_H
#define STARLING_SEARCH_LEAST_SQUARES_DIFFERENCE_STEPS_H

#include "eval/evaluator.h"
#include "search/least_squares/jacobian_batch.h"

/* Writes the normal equations at the box's position `unit` to `sums`. `slopes` gets, for each axis,
 * the derivative of its variable by its position where the difference was taken. `batch` is open,
 * and is used as scratch. The passes over the rows count as no evaluations. */
int difference_steps_sum(Evaluator *evaluator, JacobianBatch *batch, const UnitBox *box,
                         const double *unit, double *sums, double *slopes, starling_error *error);

#endif
