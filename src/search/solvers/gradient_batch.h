/* Turns the gradients that a method asks for, in the unit box, into points for the evaluator, and
 * its gradients back into the box. */
#ifndef STARLING_SEARCH_SOLVERS_GRADIENT_BATCH_H
#define STARLING_SEARCH_SOLVERS_GRADIENT_BATCH_H

#include "eval/request.h"
#include "model/transform.h"

typedef struct GradientBatch {
    const Transform *transform; /* NULL if it is not open */
    Gradients gradients;        /* those added since their count was set to 0 */
    double *values;             /* scratch: a point's coordinates */
} GradientBatch;

/* Takes room for `capacity` gradients from `memory`. */
int gradient_batch_open(GradientBatch *batch, const Transform *transform, int capacity,
                        Allocations *memory, starling_error *error);

/* Adds the gradient at a `position` in the box. */
void gradient_batch_add(GradientBatch *batch, const double *position);

/* Once the batch has been evaluated, writes gradient `index` of the cost that the search lowers. */
void gradient_batch_read(const GradientBatch *batch, int index, double *gradient);

#endif
