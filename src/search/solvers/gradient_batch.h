/* The exact gradients that one request asks for, between the unit box and the cost's variables. */
#ifndef STARLING_SEARCH_SOLVERS_GRADIENT_BATCH_H
#define STARLING_SEARCH_SOLVERS_GRADIENT_BATCH_H

#include "eval/evaluator.h"
#include "model/transform.h"

typedef struct GradientBatch {
    const Transform *transform;
    const UnitBox *box;
    Gradients gradients; /* of the cost and of every relation */
    double *values;      /* scratch */
} GradientBatch;

/* The evaluations that the gradients of the cost and of all the constraints at a point count as. 0
 * if there are none, or if differences along `axes` would do as well and take fewer. */
int gradient_batch_evaluations(const Evaluator *evaluator, int axes);

/* Makes room in `memory` for `capacity` points. Set the count of `gradients` to 0 to empty it. */
int gradient_batch_open(GradientBatch *batch, const Transform *transform, const UnitBox *box,
                        int capacity, Allocations *memory, starling_error *error);

/* Takes a point as a method gives it. */
void gradient_batch_add(GradientBatch *batch, const double *point);

/* Once all are evaluated, writes those at point `index` as a method takes them. */
void gradient_batch_read(const GradientBatch *batch, int index, double *gradients);

#endif
