/* Turns the Jacobians that a method asks for, in the unit box, into what the devices evaluate, and
 * their sums back into normal equations in the box. With exact derivatives, the method's
 * differences say only where the centre is, which axes move, and how many evaluations the Jacobian
 * counts as.
 *
 * A Jacobian with more columns than a kernel takes is summed in parts. Its axes are in sets of
 * half that many, and each pair of sets is a part. That of a global fit has one part, and its
 * normal equations are those of tasks/group_equations.h. */
#ifndef STARLING_SEARCH_LEAST_SQUARES_JACOBIAN_BATCH_H
#define STARLING_SEARCH_LEAST_SQUARES_JACOBIAN_BATCH_H

#include "eval/evaluator.h"
#include "model/transform.h"
#include "tasks/group_equations.h"

typedef struct JacobianBatch {
    const Transform *transform;
    int capacity;        /* 0 if it is not open */
    int parts;           /* of each Jacobian */
    Jacobians jacobians; /* the parts of those added since their count was set to 0 */
    double *steps;  /* by Jacobian and axis: from below to above, as the precision holds them */
    double *slopes; /* by axis, of the latest: transform_slope halfway along that step */
    GroupAxes groups;
    size_t sums_length; /* of the normal equations of one Jacobian */
} JacobianBatch;

/* Takes room for `capacity` Jacobians from `memory`. */
int jacobian_batch_open(JacobianBatch *batch, const Transform *transform, int capacity,
                        Allocations *memory, starling_error *error);

/* Adds one Jacobian by its `differences`; see tasks/finite_differences.h. */
void jacobian_batch_add(JacobianBatch *batch, const double *differences, StarlingMeasure measure);

/* Once the batch has been evaluated, writes the normal equations of Jacobian `index`. */
void jacobian_batch_read(const JacobianBatch *batch, int index, double *sums);

/* Empties the batch, and does all three steps for one Jacobian, which counts as no evaluations. */
int jacobian_batch_evaluate(JacobianBatch *batch, Evaluator *evaluator, const double *differences,
                            StarlingMeasure measure, double *sums, starling_error *error);

#endif
