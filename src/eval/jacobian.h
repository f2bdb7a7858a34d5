/* The normal equations of least squares, from finite-difference Jacobians. The devices sum J'J, J'r
 * and r'r over each band, and the host adds the bands in order. See StarlingJacobians. */
#ifndef STARLING_EVAL_JACOBIAN_H
#define STARLING_EVAL_JACOBIAN_H

#include "eval/partitioner.h"
#include "eval/sub_batch.h"

typedef struct JacobianBuffers {
    int capacity; /* the Jacobians of a sub-batch; the same on every device with that view */
    void *points, *inputs;
    int *tables;
    double *sums, *host_sums; /* by band, Jacobian and product */
} JacobianBuffers;

/* Takes the part's memory. */
void jacobians_take_memory(Program *program);

/* Writes the sums of the request's `normal_equations` that are in `range`. */
int jacobians_sum(const DeviceGroup *group, const Request *request, Range range,
                  starling_error *error);

#endif
