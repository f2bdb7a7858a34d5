/* Islands are small searches that run on a GPU without the host, many at once. Each follows from
 * the seed, its number, the epoch and what the host has written in its Island, so any device may
 * take it. kernels/gpu/islands/ has the kinds. */
#ifndef STARLING_TASKS_ISLANDS_H
#define STARLING_TASKS_ISLANDS_H

#include "kernels/common/each_launch.h"
#include "model/score.h"
#include "tasks/repair/iterate.h"

typedef enum IslandKind { SWARM_ISLANDS, HOP_ISLANDS, ISLAND_KINDS } IslandKind;

enum {
    MOST_ISLAND_COORDINATES = 128,
    MOST_SWARM_LANES = STARLING_MOST_THREADS,
    HOP_LANES = STARLING_WARP,
    MOST_LOCAL_PITCH = 16,
    MOST_HOP_SHARED_BYTES = 46 << 10,
    PERMUTATION_TRIALS = 16, /* the size of a hop island's permutation search */
    HOP_STATE_BYTES = 128    /* of a descent, without its vectors */
};

/* Where an island's swarms scatter; see hops.h. */
typedef enum SwarmStart { ANYWHERE, NEAR_BEST, AT_MAGNITUDES } SwarmStart;

/* An island's best point follows this struct: first its positions in the box, and then the point as
 * it was evaluated. */
typedef struct Island {
    Score score; /* of that point, which the host may give it to start from */
    Score rival; /* a swarm gives up if it cannot catch up with this */
    int64_t evaluations, nonfinite;
    int steps;
    int idle_epochs; /* for the host's own use */
    SwarmStart start;
    bool has_ended;
} Island;

typedef struct IslandLaunch {
    /* The same throughout an epoch. The pointers are the device's. */
    RepairRules rules; /* its box has the seed */
    const void *blank; /* a point with the fixed values */
    double sign;       /* see cost_sign */
    int epoch;         /* of this kind */
    int most_steps;    /* of an island in the epoch */
    double target;     /* or minus infinity. `last_step` is the fewest steps that reached it */
    unsigned long long *last_step;
    char *islands, *tasks; /* by island of the launch. A task is what it keeps between launches */
    int64_t task_bytes;

    int first, count;
    int steps; /* that each island makes in this launch */

    int rows;
    StarlingGroupColumns columns;
} IslandLaunch;

STARLING_CONSTANT int64_t island_bytes(int axes, int64_t point_bytes)
{
    return (int64_t)sizeof(Island) + (axes + (point_bytes + 7) / 8) * (int64_t)sizeof(double);
}

/* A hop island's lanes keep long points and gradients in shared memory, which is faster than their
 * local memory once that outgrows the cache. An odd pitch spreads the lanes over the banks. */
STARLING_CONSTANT int64_t hop_shared_bytes(int pitch, int64_t number_bytes)
{
    return pitch > MOST_LOCAL_PITCH ? HOP_LANES * (pitch | 1) * number_bytes : 0;
}

STARLING_CONSTANT bool hops_share_points(int pitch, int64_t real_bytes)
{
    return hop_shared_bytes(pitch, real_bytes + (int64_t)sizeof(double)) <= MOST_HOP_SHARED_BYTES;
}

static inline bool island_is_at_target(Score score, double target)
{
    return score.violation == 0 && score.cost <= target;
}

static inline double *island_positions(const Island *island)
{
    return (double *)(island + 1);
}

static inline void *island_point(const Island *island, int axes)
{
    return island_positions(island) + axes;
}

#endif
