/* A device group is the devices that together read all the rows for some points. It is either one
 * device with a replica, or all the active devices, each of which reads some of the bands. The
 * second is row-parallel evaluation. With spread rows it takes in the devices of every rank.
 *
 * Code that is given a group works alike for both. */
#ifndef STARLING_EVAL_DEVICE_GROUP_H
#define STARLING_EVAL_DEVICE_GROUP_H

#include "eval/program.h"

typedef struct Problem Problem;

struct DeviceGroup {
    Program *lead; /* keeps a sub-batch's state on the host */
    /* NULL for the lead alone, and then the group is used on the lead's thread. Otherwise it is
     * used on the caller's, and the partitioner's `parts` are the devices' bands. */
    Problem *problem;
};

/* The host's buffers for what a row-parallel group exchanges, from the lead's scratch arena. */
typedef struct RowParallel {
    int capacity;                   /* the points that every device has room for */
    double *band_sums;              /* by band, active point and total */
    unsigned long long *rank_words; /* each rank's tallies */
} RowParallel;

/* Sizes those buffers, if the plan allows row-parallel evaluation. Call it after any change of the
 * programs' capacity. With spread rows every rank takes part. */
int row_parallel_prepare(Problem *problem, starling_error *error);

/* Runs `task` for each of this rank's devices in the group. */
int group_run(const DeviceGroup *group, DeviceTask task, void *context, starling_error *error);

/* The bands of a sub-batch's rows that one of its group's programs reads. */
Bands group_bands(const SubBatch *batch, const Program *program);

/* Completes `sums`, which has `each` numbers for every band, with the bands of other ranks. */
int group_gather_bands(const DeviceGroup *group, double *sums, int64_t each, starling_error *error);

/* Has the sub-batch's group do a pass over all the rows. The tallies of them all are then in the
 * lead's selector. */
int group_read(const Pass *pass, starling_error *error);

/* Follows a pass that is a stage. Leaves the active points' costs in the lead's `results`. */
int group_merge(const Pass *pass, starling_error *error);

#endif
