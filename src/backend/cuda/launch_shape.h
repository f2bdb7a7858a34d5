/* The shapes of GPU launches. They decide speed only, never a result. */
#ifndef STARLING_BACKEND_CUDA_LAUNCH_SHAPE_H
#define STARLING_BACKEND_CUDA_LAUNCH_SHAPE_H

#include "backend/gpu.h"

typedef struct Grid {
    int64_t blocks;
    int threads, shared_bytes;
} Grid;

/* For ROWS_SCAN, whose kernel uses `registers`. Takes the shape that a model of the card finds
 * fastest, and sets the launch's `lanes` and `row_lanes`. It gives no blocks if no shape fits in
 * shared memory. */
Grid scan_shape(const Card *card, const Code *code, int registers, StarlingRowLaunch *launch);

/* For ROWS_RECOUNT. Sets the launch's `lanes`. */
Grid recount_shape(StarlingRowLaunch *launch);

/* For ROWS_WEIGH: a block for each particle, and for each place that is left in the last warp. */
Grid weigh_shape(const Code *code, const StarlingRowLaunch *launch);

/* For ROWS_MERGE. */
Grid merge_shape(const StarlingRowLaunch *launch);

/* For the kernels that sum bands: a block for each item and band, if the scratch memory allows. */
Grid band_sums_shape(const StarlingRowLaunch *launch);

/* The chunks that such a launch reads. */
int band_sums_chunks(const StarlingRowLaunch *launch);

/* For `count` points of a cost without rows. Sets the points of a block in `*per_block`. */
Grid points_shape(const Card *card, const Code *code, int count, int *per_block);

/* The same for the kernel that runs many iterations. It gives no blocks if the swarm does not fit
 * in shared memory. */
Grid persistent_shape(const Card *card, const Code *code, int count, int *per_block);

/* The particles in a block of PSO_MOVE. */
int pso_block_particles(const Card *card, const PsoLaunch *launch);

#endif
