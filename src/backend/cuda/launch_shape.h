/* The shapes of GPU launches. They decide speed only, never a result. */
#ifndef STARLING_BACKEND_CUDA_LAUNCH_SHAPE_H
#define STARLING_BACKEND_CUDA_LAUNCH_SHAPE_H

#include "backend/device.h"

typedef struct Chip {
    int multiprocessors;
    int shared_bytes, block_shared_bytes; /* of a multiprocessor, and the most for a block */
    int can_cooperate;
} Chip;

typedef struct Grid {
    int64_t blocks;
    int threads, shared_bytes;
} Grid;

/* These fill in the launch's lanes or per_block. */
Grid plan_scan(const Chip *chip, const Code *code, int registers, StarlingRowLaunch *launch);
Grid plan_recount(StarlingRowLaunch *launch);
Grid plan_points(const Chip *chip, const Code *code, int count, int *per_block);

Grid plan_merge(const StarlingRowLaunch *launch);
Grid plan_jacobians(const StarlingRowLaunch *launch);

/* No blocks if the swarm does not fit in shared memory. */
Grid plan_persistent(const Chip *chip, const Code *code, int count, int *per_block);

/* The size of StarlingSwarmLaunch.slots. */
int64_t plan_slot_bytes(const Layout *layout);

#endif
