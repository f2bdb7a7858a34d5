/* The GPU's kernels for configurable PSO: the stages of tasks/pso/launch.h. The algorithm is the
 * library's own, and this file only deals it out to threads.
 *
 * A block has some particles of one run. What concerns a whole particle is done by one thread. For
 * the rest, neighbouring threads take neighbouring axes, so that memory is read in whole lines. A
 * thread keeps its axes from one particle to the next, and so reads their description once. */
namespace search
{
namespace
{
#include "kernels/gpu/library.h"

#include "tasks/linear_algebra.c"
#include "tasks/pso/stages.h"
#include "tasks/repair/iterate.c"
#include "tasks/repair/projection.c"

constexpr int AXES = STARLING_PSO_AXES;

struct ParticleBlock {
    int active, first, count;
};

__forceinline__ ParticleBlock own_particles(const PsoLaunch &launch)
{
    const int size = launch.plan.rules.size, block = launch.first + (int)blockIdx.x;
    const int blocks = (size + launch.per_block - 1) / launch.per_block;
    const int first = block % blocks * launch.per_block;
    return {block / blocks, first, min(launch.per_block, size - first)};
}

/* A block's threads as rows of `lanes`, for work that has so many columns for each particle. Those
 * that are left over have no column. */
struct Tiling {
    int lanes, rows, lane, row;
};

__forceinline__ Tiling tiling_for(int columns)
{
    const int lanes = min(columns, (int)PSO_THREADS), rows = PSO_THREADS / lanes;
    const int row = (int)threadIdx.x / lanes;
    return {lanes, rows, row < rows ? (int)threadIdx.x % lanes : columns, row};
}

/* The map, with what the compiler can know of it. */
__forceinline__ BoxMap map_of(const Axis *axes)
{
    return {axes, AXES, STARLING_PITCH, STARLING_SINGLE != 0, STARLING_PSO_IS_LINEAR != 0};
}

__forceinline__ real *point_of(const PsoLaunch &launch, int active, int particle)
{
    return (real *)launch.points + (int64_t)pso_item(&launch, active, particle) * STARLING_PITCH;
}

/* Not inlined, so that the exponentials take no registers from the linear axes. */
__noinline__ void set_any_axis(const Axis *axis, double position, real *point)
{
    const BoxMap map = map_of(axis);
    box_map_set_axis(&map, axis, position, point);
}

/* `own` is the thread's copy of `*axis`. */
__forceinline__ void set_axis(const Axis *axis, const Axis &own, double position, real *point)
{
    if (STARLING_PSO_IS_LINEAR || own.scale == SCALE_LINEAR)
        point[own.coordinate] = (real)axis_linear_value(&own, position);
    else
        set_any_axis(axis, position, point);
}

__forceinline__ void scatter_block(const PsoLaunch &launch, const PsoSwarm &swarm,
                                   const PsoMove &move, ParticleBlock block)
{
    const int n = AXES;
    const Tiling tiling = tiling_for(n);
    for (int axis = tiling.lane; axis < n; axis += tiling.lanes)
        for (int i = tiling.row; i < block.count; i += tiling.rows) {
            const int particle = block.first + i;
            pso_scatter_axis(&swarm, &move, particle, axis);
            if (particle >= move.start_count)
                set_any_axis(launch.plan.repair.map.axes + axis,
                             swarm.positions[(int64_t)particle * n + axis],
                             point_of(launch, block.active, particle));
        }
}

/* Too few threads fit to keep the memory busy with their reads alone. */
__forceinline__ void prefetch_cell(const PsoSwarm &swarm, int64_t cell)
{
    prefetch(swarm.positions + cell);
    prefetch(swarm.velocities + cell);
    prefetch(swarm.bests + cell);
}

__forceinline__ void move_block(const PsoLaunch &launch, const PsoSwarm &swarm, const PsoMove &move,
                                ParticleBlock block)
{
    int *guides = (int *)shared_memory();
    if ((int)threadIdx.x < block.count)
        guides[threadIdx.x] = pso_guide(&swarm, &move.keys, block.first + (int)threadIdx.x);
    __syncthreads();
    const Axis *axes = launch.plan.repair.map.axes;
    const Coordinate *coordinates = launch.plan.repair.box.coordinates;
    const int pairs = (AXES + 1) / 2;
    const Tiling tiling = tiling_for(pairs);
    /* Every other iteration runs backwards, and so starts on what is still in the L2 cache. */
    const bool is_backwards = move.iteration & 1;
    for (int column = tiling.lane; column < pairs; column += tiling.lanes) {
        const AxisPair pair = pso_axis_pair(swarm.rules, 2 * column);
        const Axis first_axis = axes[pair.first], second_axis = axes[pair.second];
        const Coordinate first = coordinates[pair.first], second = coordinates[pair.second];
#pragma unroll 1
        for (int done = tiling.row; done < block.count; done += tiling.rows) {
            const int i = is_backwards ? block.count - 1 - done : done;
            const int next = block.first + i + (is_backwards ? -tiling.rows : tiling.rows);
            if (done + tiling.rows < block.count)
                prefetch_cell(swarm, (int64_t)next * AXES + pair.first);
            const PositionPair moved =
                pso_move_pair(&swarm, &move, pair, &first, &second, block.first + i, guides[i]);
            real *point = point_of(launch, block.active, block.first + i);
            set_axis(axes + pair.first, first_axis, moved.first, point);
            set_axis(axes + pair.second, second_axis, moved.second, point);
        }
    }
}

__forceinline__ void run_move(const PsoLaunch &launch)
{
    const ParticleBlock block = own_particles(launch);
    PsoRules rules = launch.plan.rules;
    rules.dimension = AXES;
    PsoSwarm swarm = pso_active_swarm(&launch, block.active);
    swarm.rules = &rules;
    const PsoMove move = pso_plan_move(&swarm);
    if (move.scatters)
        scatter_block(launch, swarm, move, block);
    else
        move_block(launch, swarm, move, block);
    if (STARLING_PSO_IS_LINEAR || !launch.plan.has_permutation)
        return;
    __syncthreads();
    const int particle = block.first + (int)threadIdx.x;
    const BoxMap map = map_of(launch.plan.repair.map.axes);
    if ((int)threadIdx.x < block.count && particle >= move.start_count)
        box_map_set_orders(&map, swarm.positions + (int64_t)particle * map.dimension,
                           point_of(launch, block.active, particle));
}

#if STARLING_RELATION_COUNT
/* Never inlined: repair and the violation must see the same values at a point. */
__noinline__ void relate(const void *, const void *point, double *values)
{
    starling_relate_all((const real *)__builtin_assume_aligned(point, sizeof(RealVector)), nullptr,
                        nullptr, values);
}

__forceinline__ void constrain(const PsoLaunch &launch, int item)
{
    constexpr int64_t LENGTH =
        REPAIR_SCRATCH_LENGTH(STARLING_RELATION_COUNT, STARLING_PSO_EQUALITIES, STARLING_PITCH);
    constexpr bool IS_LOCAL = STARLING_PSO_LOCAL_SCRATCH;
    static_assert(LENGTH % 2 == 0, "the probe in the scratch must be aligned as a point is");
    alignas(RealVector) double local[IS_LOCAL ? LENGTH : 1];
    const int thread = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    RepairRules rules = launch.plan.repair;
    rules.map = map_of(launch.plan.repair.map.axes);
    rules.box.dimension = AXES;
    rules.box.constraint_count = STARLING_RELATION_COUNT;
    rules.count = STARLING_PSO_MOVED_AXES ? STARLING_PSO_EQUALITIES : 0;
    rules.moved_count = STARLING_PSO_MOVED_AXES;
    rules.is_gauss_newton = false;
    pso_constrain(&launch, &rules, item, {relate, nullptr},
                  IS_LOCAL ? local : launch.scratch + thread * LENGTH);
}
#else
__forceinline__ void constrain(const PsoLaunch &, int)
{
}
#endif

__forceinline__ void run_constrain(const PsoLaunch &launch)
{
    const int thread = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    for (int item = launch.first + thread; item < launch.end; item += (int)(gridDim.x * blockDim.x))
        constrain(launch, item);
}

/* Personal bests only improve, so a particle that is behind the last of the old ranking cannot be
 * in the new one. The others are its candidates. */
__forceinline__ void run_score(const PsoLaunch &launch)
{
    const ParticleBlock block = own_particles(launch);
    const PsoSwarm swarm = pso_active_swarm(&launch, block.active);
    if ((int)threadIdx.x >= block.count)
        return;
    const int particle = block.first + (int)threadIdx.x;
    const RankedParticle last = swarm.state->last_ranked;
    if (!STARLING_PSO_EQUALITIES && launch.constrains_late)
        constrain(launch, pso_item(&launch, block.active, particle));
    const bool has_improved = pso_score(&launch, &swarm, block.active, particle);
    const RankedParticle own = pso_ranked(&swarm, particle);
    launch.has_improved[pso_item(&launch, block.active, particle)] = has_improved;
    if (pso_precedes(last, own))
        return;
    const int place = atomicAdd(&launch.active[block.active].candidates, 1);
    launch.candidates[pso_item(&launch, block.active, place)] = own;
}

/* All of a thread's reads are under way before its first write waits for one. No position is below
 * 0. */
__forceinline__ void copy_personal_bests(const PsoLaunch &launch)
{
    const ParticleBlock block = own_particles(launch);
    const PsoSwarm swarm = pso_active_swarm(&launch, block.active);
    const bool *has_improved = launch.has_improved + pso_item(&launch, block.active, block.first);
    const double *positions = swarm.positions + (int64_t)block.first * AXES;
    double *bests = swarm.bests + (int64_t)block.first * AXES;
    const int cells = block.count * AXES;
    for (int first = (int)threadIdx.x; first < cells;
         first += PSO_COPIES_AT_ONCE * PSO_RANKING_THREADS) {
        double copies[PSO_COPIES_AT_ONCE];
#pragma unroll
        for (int i = 0, cell = first; i < PSO_COPIES_AT_ONCE; i++, cell += PSO_RANKING_THREADS)
            copies[i] = cell < cells && has_improved[cell / AXES] ? positions[cell] : -1;
#pragma unroll
        for (int i = 0, cell = first; i < PSO_COPIES_AT_ONCE; i++, cell += PSO_RANKING_THREADS)
            if (copies[i] >= 0)
                bests[cell] = copies[i];
    }
}

__forceinline__ int place_among(const RankedParticle *others, int count, RankedParticle own)
{
    int place = 0;
#pragma unroll 8
    for (int i = 0; i < count; i++)
        place += pso_precedes(others[i], own);
    return place;
}

/* Copies to `finalists` a few of the candidates, among them the best `wanted`, and returns how
 * many. Each thread finds the best of its share, and the one at place `wanted` among those is the
 * bar. */
__forceinline__ int choose_finalists(const RankedParticle *candidates, int count, int wanted,
                                     RankedParticle *finalists)
{
    RankedParticle *bests = (RankedParticle *)shared_memory(), *bar = bests + PSO_RANKING_THREADS;
    int *chosen = (int *)(bar + 1);
    RankedParticle best = candidates[threadIdx.x];
#pragma unroll 4
    for (int i = (int)threadIdx.x + PSO_RANKING_THREADS; i < count; i += PSO_RANKING_THREADS) {
        const RankedParticle other = candidates[i];
        if (pso_precedes(other, best))
            best = other;
    }
    bests[threadIdx.x] = best;
    __syncthreads();
    if (place_among(bests, PSO_RANKING_THREADS, best) == wanted - 1)
        *bar = best, *chosen = 0;
    __syncthreads();
    const RankedParticle last = *bar;
    for (int i = (int)threadIdx.x; !pso_precedes(last, best) && i < count; i += PSO_RANKING_THREADS)
        if (!pso_precedes(last, candidates[i]))
            finalists[atomicAdd(chosen, 1)] = candidates[i];
    __syncthreads();
    return *chosen;
}

/* The ranking does not depend on the order of the candidates. */
__forceinline__ void conclude_run(const PsoLaunch &launch)
{
    const int active = (int)blockIdx.x, wanted = launch.plan.rules.ranked;
    const PsoSwarm swarm = pso_active_swarm(&launch, active);
    const Score before = swarm.state->best;
    const RankedParticle *list = launch.candidates + pso_item(&launch, active, 0);
    int count = launch.active[active].candidates;
    if (count > PSO_RANKING_THREADS) {
        RankedParticle *finalists = launch.finalists + pso_item(&launch, active, 0);
        count = choose_finalists(list, count, wanted, finalists);
        list = finalists;
    }
    RankedParticle *near = (RankedParticle *)shared_memory();
    if ((int)threadIdx.x < count)
        near[threadIdx.x] = list[threadIdx.x];
    __syncthreads();
    const int near_count = min(count, (int)PSO_RANKING_THREADS);
    for (int i = (int)threadIdx.x; i < count; i += PSO_RANKING_THREADS) {
        const RankedParticle own = list[i];
        const int place = place_among(near, near_count, own) +
                          place_among(list + near_count, count - near_count, own);
        if (place < wanted)
            swarm.state->ranking[place] = own.particle;
        if (place == wanted - 1)
            swarm.state->last_ranked = own;
    }
    __syncthreads();
    const int leader = swarm.state->ranking[0];
    if (score_better(swarm.scores[leader], before))
        for (int d = (int)threadIdx.x; d < STARLING_PITCH; d += PSO_RANKING_THREADS)
            ((real *)pso_leader(&launch, active))[d] = point_of(launch, active, leader)[d];
    if (threadIdx.x == 0)
        pso_conclude(&launch, &swarm, active);
}

/* Ranking occupies only a block for each run, so the others copy meanwhile. */
__forceinline__ void run_conclude(const PsoLaunch &launch)
{
    if ((int)blockIdx.x < launch.active_count)
        conclude_run(launch);
    else
        copy_personal_bests(launch);
}
} // namespace
} // namespace search

#define STARLING_PSO_KERNEL(stage, ...)                                                            \
    extern "C" __global__ void __launch_bounds__(__VA_ARGS__)                                      \
        starling_pso_##stage(const __grid_constant__ search::PsoLaunch launch)                     \
    {                                                                                              \
        if (launch.step <= *launch.last_step)                                                      \
            search::run_##stage(launch);                                                           \
    }
STARLING_PSO_KERNEL(move, search::PSO_THREADS, 4)
STARLING_PSO_KERNEL(constrain, search::PSO_THREADS)
STARLING_PSO_KERNEL(score, search::PSO_THREADS)
STARLING_PSO_KERNEL(conclude, search::PSO_RANKING_THREADS)

/* The user's code follows, and may have these names for itself. */
#undef COUNT_OF
#undef LITERAL
#undef NO_SCORE
#undef memcpy
#undef memmove
#undef memset
#undef qsort
