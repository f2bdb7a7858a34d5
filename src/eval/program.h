/* A program is a cost's state on one device: the buffers that evaluating it needs.
 *
 * Each feature has a part of its own, whose file says what memory it takes. That memory is
 * predicted by the very code that takes it, run on arenas that only count. A function that is given
 * a program runs on its device's thread. */
#ifndef STARLING_EVAL_PROGRAM_H
#define STARLING_EVAL_PROGRAM_H

#include "eval/custom.h"
#include "eval/derivatives/adjoints.h"
#include "eval/derivatives/band_sums.h"
#include "eval/each/batch.h"
#include "eval/each/buffers.h"
#include "eval/islands/buffers.h"
#include "eval/islands/rows.h"
#include "eval/partitioner.h"
#include "eval/pso_replica.h"
#include "eval/scan/pruning.h"
#include "eval/scan/streaming.h"
#include "eval/select/tallies.h"
#include "eval/subset/subsets.h"
#include "eval/swarm_shard.h"

struct Program {
    const Cost *cost;
    const Layout *layout;
    const Shard *shard;
    int64_t scratch_limit, subset_limit;
    Target target;
    ActiveDevice *active; /* NULL in a prediction, as are the next two */
    Device *device;
    Usage *usage;

    Arena fixed;   /* what depends on the data */
    Arena scratch; /* what depends on the workload */
    Workload workload;
    int capacity; /* the most points in a sub-batch */
    int64_t bytes_per_point;
    void *points;    /* on the device: a sub-batch's */
    double *results; /* visible to both: for each point its cost, or its parts, and any totals */

    Scan scan;
    Streaming streaming;
    Pruning pruning;
    Tallies tallies;
    RowLists row_lists;
    SubsetBuffers subsets[ROW_SETS]; /* nothing for ALL_ROWS */
    BandSumBuffers band_sums;
    StarlingAdjointLaunch adjoints; /* its count is the most that it has room for */
    double *found_adjoints;         /* visible to both: a copy of what that launch has found */
    StarlingConstraintLaunch constraints; /* its count is the most that it has room for */
    CustomCost custom;
    SwarmShard swarm;
    PsoReplica pso;
    IslandBuffers islands;
    IslandRows island_rows;
    EachBuffers each;
    EachProgress each_progress;
};

/* The functions of DeviceWork, where an active device's `work` is a Program with its `usage`. */
Footprint program_footprint(const Cost *cost, const Layout *layout, const DevicePlan *device,
                            Workload workload);
int program_allocate(ActiveDevice *active, void *context, starling_error *error);
void program_release(void *work);

/* A DeviceTask. Takes the scratch memory anew, after the plan's workload has changed. */
int program_resize(ActiveDevice *active, void *context, starling_error *error);

/* For the parts. Takes `bytes` of the device's memory for each point of a sub-batch, or gives NULL
 * for none. The capacity follows from what is taken in this way. */
void *program_take_per_point(Program *program, int64_t bytes);

/* The same for `count` items of so many `bytes`, whatever the capacity. */
static inline void *program_take(Program *program, int64_t count, size_t bytes)
{
    return count ? arena_take(&program->scratch, count * (int64_t)bytes, DEVICE_MEMORY) : NULL;
}

/* Copies from the device once its kernels are done, and waits. A copy that itself waited for them
 * would hold a lock of the driver, and so keep other devices from starting theirs. */
static inline int program_fetch(Program *program, void *to, const void *from, int64_t bytes,
                                starling_error *error)
{
    TRY(device_wait(program->device, error));
    TRY(device_copy(program->device, to, from, bytes, error));
    return device_wait(program->device, error);
}

/* As device_copy, for `count` items, which may be none. */
static inline int program_copy(Program *program, const void *to, const void *from, int64_t count,
                               size_t bytes, starling_error *error)
{
    return count ? device_copy(program->device, to, from, count * (int64_t)bytes, error) : 0;
}

/* Copies a sub-batch's points to `points`. They may still be on their way on return. */
int program_send_points(Program *program, const SubBatch *batch, starling_error *error);

/* Starts one of the kernels that read rows. */
static inline int program_run(const Program *program, RowKernel kernel, StarlingRowLaunch *launch,
                              starling_error *error)
{
    return program->device->backend->run_rows(program->active->code, kernel, launch, error);
}

#endif
