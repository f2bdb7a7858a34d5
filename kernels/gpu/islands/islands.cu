/* The kernels of the islands; see tasks/islands.h. The job supplies what IslandLayout has, as
 * STARLING_ISLAND_AXES and so on. */
namespace search
{
namespace
{
#include "kernels/gpu/library.h"

#include "model/random_stream.h"
#include "model/score.h"
#include "tasks/explore/population.c"
#include "tasks/islands.h"
#include "tasks/linear_algebra.c"
#include "tasks/principal_axes.c"
#include "tasks/repair/iterate.c"
#include "tasks/repair/projection.c"
#include "tasks/repair/serial.h"
#include "tasks/task.c"

namespace rotated
{
#include "tasks/explore/rotated_pso.c"
}
namespace integers
{
#include "tasks/polish/integer_search.c"
}
namespace permutations
{
#include "tasks/polish/permutation_search.c"
}
using permutations::permutation_exchange_stretches;

#include "tasks/hops.c"

constexpr int AXES = STARLING_ISLAND_AXES;

__forceinline__ UnitBox box_of(const IslandLaunch &launch)
{
    UnitBox box = launch.rules.box;
    box.coordinates = (Coordinate *)in_global_memory(box.coordinates);
    box.dimension = AXES;
    box.constraint_count = STARLING_RELATION_COUNT;
    return box;
}

/* These two take an island's place in the launch. */
__forceinline__ Island *island_at(const IslandLaunch &launch, int place)
{
    return (Island *)in_global_memory(launch.islands +
                                      place * island_bytes(AXES, sizeof(real[STARLING_PITCH])));
}

__forceinline__ void *task_at(const IslandLaunch &launch, int place)
{
    return (void *)in_global_memory(launch.tasks + place * launch.task_bytes);
}

/* An island has a stream for each lane. The host's streams have low numbers for names. */
__forceinline__ RandomStream stream_of(const IslandLaunch &launch, IslandKind kind, int place,
                                       int lane)
{
    const uint64_t number = (uint64_t)(launch.first + place) * HOP_LANES + (uint64_t)lane;
    return {(2ULL + kind) << 62 | (uint64_t)launch.epoch << 28 | number};
}

#include "kernels/gpu/islands/evaluation.h"

/* One lane ends a launch in which the island has made so many more `steps`. */
__forceinline__ void end_launch(const IslandLaunch &launch, Island *island, int steps)
{
    island->steps += steps;
    island->has_ended |= island->steps >= launch.most_steps;
    alignas(16) real x[STARLING_PITCH];
    place_point(launch, island_positions(island), x);
    for (int d = 0; d < STARLING_PITCH; d++)
        ((real *)island_point(island, AXES))[d] = x[d];
}

/* One lane asks this after each step. An island that has made as many `steps` as one took to reach
 * the target can no longer be the first there. */
__forceinline__ bool ends_for_target(const IslandLaunch &launch, Score best, int steps)
{
    if (island_is_at_target(best, launch.target))
        atomicMin(launch.last_step, (unsigned long long)steps);
    return launch.target > -INFINITY && (unsigned long long)steps >= read_fresh(launch.last_step);
}

__forceinline__ int steps_of(const IslandLaunch &launch, const Island *island)
{
    return min(launch.steps, launch.most_steps - island->steps);
}

#include "kernels/gpu/islands/swarm.h"
#include "kernels/gpu/islands/warp.h"
#if STARLING_ISLANDS_DESCEND
#include "kernels/gpu/islands/gradient_hops.h"
#elif STARLING_ISLANDS_ARE_DISCRETE
#include "kernels/gpu/islands/discrete_hops.h"
#endif

#undef memcpy
#undef memmove
#undef memset
} // namespace
} // namespace search

extern "C" __global__ void __launch_bounds__(search::LANES, 1)
    starling_swarm_islands(const __grid_constant__ search::IslandLaunch launch)
{
    search::run_swarm(launch, (int)blockIdx.x);
}

#if STARLING_ISLANDS_DESCEND || STARLING_ISLANDS_ARE_DISCRETE
extern "C" __global__ void __launch_bounds__(search::HOP_LANES)
    starling_hop_islands(const __grid_constant__ search::IslandLaunch launch)
{
    if (!search::island_at(launch, (int)blockIdx.x)->has_ended)
        search::run_hops(launch, (int)blockIdx.x);
}
#endif
