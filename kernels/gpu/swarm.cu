/* The GPU kernels for costs without rows. The swarm stays on the device.
 *
 * All threads of a block move its particles, a few coordinates each, so that memory is read in
 * whole lines and no thread holds a whole point. The new points are left in shared memory, where
 * one thread a particle evaluates them. Points too long for that are read back through the caches.
 * Register use therefore does not grow with the number of variables. */
#include "kernels/common/cost_order.h"
#include "kernels/common/pso_update.h"

namespace user
{
STARLING_USER_INLINE real cost(const real *x);
}

enum {
    PITCH = STARLING_PITCH,
    THREADS = STARLING_SWARM_THREADS,
    WIDTH = sizeof(real) == 4 && PITCH % 4 == 0 ? 4 : 2, /* coordinates a thread moves at once */
    VECTORS = PITCH / WIDTH,
    STAGE_PITCH = PITCH | 1, /* odd, so that threads with a point each use different banks */
    POINT_WORDS = PITCH * sizeof(real) / 4
};

struct alignas(WIDTH * sizeof(real)) RealVector {
    real at[WIDTH];
};

/* Where block_argmin finds the lowest cost among a block's threads. It is first in shared memory.
 * After it comes the stage, which holds the block's new points. */
struct BlockMinimum {
    unsigned long long key;
    int index, unused;
};

__forceinline__ BlockMinimum *block_minimum()
{
    return (BlockMinimum *)shared_memory();
}

__forceinline__ real *stage(int particle)
{
    return (real *)(block_minimum() + 1) + particle * STAGE_PITCH;
}

/* Never inlined: every kernel must run the same instructions on a point, and the compiler is free
 * to fuse different operations in each copy. */
template <bool SPECULATIVE> __noinline__ real run_cost(const real *points, int particle)
{
    if (STARLING_SPECULATES)
        speculating[threadIdx.x] = SPECULATIVE;
    return user::cost(STARLING_STAGED
                          ? stage(particle)
                          : (const real *)((const RealVector *)points + particle * VECTORS));
}

__forceinline__ real point_cost(const real *points, int particle)
{
#if STARLING_SPECULATES
    largest_angle[threadIdx.x] = 0;
    real cost = run_cost<true>(points, particle);
    if (largest_angle[threadIdx.x] <= STARLING_HUGE_ANGLE)
        return cost;
#endif
    return run_cost<false>(points, particle);
}

/* An integer that orders as `cost` does, for atomicMin. */
__forceinline__ unsigned long long cost_key(double cost)
{
    long long bits = __double_as_longlong(cost);
    return (unsigned long long)(bits < 0 ? ~bits : bits) ^ (bits < 0 ? 0 : 1ULL << 63);
}

__forceinline__ double key_cost(unsigned long long key)
{
    return __longlong_as_double((long long)(key >> 63 ? key ^ 1ULL << 63 : ~key));
}

__forceinline__ void reset_block_minimum()
{
    if (threadIdx.x == 0)
        *block_minimum() = {~0ULL, INT_MAX, 0};
}

/* The lowest `index` with the lowest `*cost` among the threads for which `enters` holds, or -1 if
 * there are none. All threads call it, and all get the answer and that cost. */
__forceinline__ int block_argmin(bool enters, double *cost, int index)
{
    if (!__syncthreads_or(enters))
        return -1;
    unsigned long long key = cost_key(*cost);
    if (enters)
        atomicMin(&block_minimum()->key, key);
    __syncthreads();
    unsigned long long lowest = block_minimum()->key;
    if (enters && key == lowest)
        atomicMin(&block_minimum()->index, index);
    __syncthreads();
    int winner = block_minimum()->index;
    *cost = key_cost(lowest);
    __syncthreads();
    reset_block_minimum();
    return winner;
}

__forceinline__ StarlingParticles particles_from(const StarlingParticles &all, long long first)
{
    return {(real *)all.position + first * PITCH, (real *)all.previous + first * PITCH,
            (real *)all.memory + first * PITCH, all.best_cost + first, all.at_best + first};
}

/* A block's particles in one iteration. */
struct BlockStep {
    const StarlingSwarmLaunch &launch;
    StarlingParticles particles;
    int first, count;
    long long iteration;
    const RealVector *leader; /* NULL while no cost has been finite: positions are then random */

    template <class Step> __forceinline__ void move_vector(unsigned item, Step step) const
    {
        const int particle = (int)(item / VECTORS), vector = (int)(item % VECTORS);
        const RealVector lower = ((const RealVector *)launch.lower)[vector];
        const RealVector upper = ((const RealVector *)launch.upper)[vector];
        RealVector position;
#pragma unroll
        for (int i = 0; i < WIDTH; i += 2) {
            StarlingBits bits = starling_move_bits(&launch.keys, iteration, first + particle,
                                                   vector * (WIDTH / 2) + i / 2);
            position.at[i] = step(i, lower.at[i], upper.at[i], bits.a, bits.b);
            position.at[i + 1] = step(i + 1, lower.at[i + 1], upper.at[i + 1], bits.c, bits.d);
        }
        ((RealVector *)particles.position)[item] = position;
#pragma unroll
        for (int i = 0; STARLING_STAGED && i < WIDTH; i++)
            stage(particle)[vector * WIDTH + i] = position.at[i];
    }

    __forceinline__ void update(unsigned item) const
    {
        const StarlingWeights weights = starling_weights(&launch.rule);
        const RealVector now = ((const RealVector *)particles.previous)[item];
        const RealVector before = ((const RealVector *)particles.position)[item];
        const RealVector leader_part = leader[item % VECTORS];
        const RealVector own = ((const RealVector *)particles.memory)[item];
        const bool at_best = particles.at_best[item / VECTORS];
        move_vector(item, [&](int i, real lower, real upper, unsigned a, unsigned b) {
            return starling_next_position(weights, {now.at[i], before.at[i]},
                                          at_best ? now.at[i] : own.at[i], leader_part.at[i], lower,
                                          upper, a, b);
        });
        if (at_best)
            ((RealVector *)particles.memory)[item] = now;
    }

    __forceinline__ void move() const
    {
        const unsigned items = count * VECTORS;
        unsigned item = threadIdx.x;
#pragma unroll 1
        for (; !leader && item < items; item += THREADS) {
            RealVector previous;
            move_vector(item, [&](int i, real lower, real upper, unsigned a, unsigned b) {
                StarlingCoordinate start = starling_initial_position(lower, upper, a, b);
                previous.at[i] = start.previous;
                return start.position;
            });
            ((RealVector *)particles.previous)[item] = previous;
            ((RealVector *)particles.memory)[item] = RealVector{};
        }
#pragma unroll 1
        for (; item < items; item += THREADS)
            update(item);
    }

    /* Moves and evaluates the particles, and updates their personal bests. Returns the ranked cost
     * of this thread's particle. */
    __forceinline__ double run() const
    {
        const int particle = (int)threadIdx.x;
        const double previous =
            leader && particle < count ? particles.best_cost[particle] : (double)INFINITY;
        move();
        __syncthreads();
        if (particle >= count)
            return INFINITY;
        double cost = starling_rank(point_cost((const real *)particles.position, particle));
        starling_update_personal_best(&particles, particle, previous, cost);
        if (cost == (double)INFINITY)
            atomicAdd(&launch.control->nonfinite, 1ULL);
        return cost;
    }
};

extern "C" __global__ void __launch_bounds__(THREADS)
    starling_evaluate(const __grid_constant__ StarlingPointLaunch launch)
{
    const int first = (int)blockIdx.x * launch.per_block;
    const int count = min(launch.per_block, launch.count - first);
    const real *points = (const real *)launch.points + (long long)first * PITCH;
    for (int i = (int)threadIdx.x; STARLING_STAGED && i < count * PITCH; i += THREADS)
        stage(i / PITCH)[i % PITCH] = points[i];
    __syncthreads();
    if ((int)threadIdx.x < count)
        launch.costs[first + threadIdx.x] = point_cost(points, (int)threadIdx.x);
}

/* One iteration of a swarm of any size. starling_update_leader follows it. */
extern "C" __global__ void __launch_bounds__(THREADS, STARLING_STEP_BLOCKS)
    starling_step(const __grid_constant__ StarlingSwarmLaunch launch)
{
    StarlingBurstState *control = launch.control;
    const double best = control->best;
    if (control->stopped)
        return;
    /* Every other iteration runs backwards, and so starts on what is still in the L2 cache. */
    const long long iteration = launch.iteration + launch.step;
    const int block = (int)(iteration & 1 ? gridDim.x - 1 - blockIdx.x : blockIdx.x);
    const int first = launch.first + block * launch.per_block;
    const BlockStep block_step = {
        launch,    particles_from(starling_particles_at(launch.particles, iteration), first),
        first,     min(launch.per_block, launch.first + launch.count - first),
        iteration, best < (double)INFINITY ? (const RealVector *)(control + 1) : nullptr};
    const double cost = block_step.run();
    const unsigned long long key = cost_key(cost);
    if (cost < best && key <= read_fresh(&control->lowest_key) &&
        key <= atomicMin(&control->lowest_key, key))
        launch.candidates[atomicAdd(&control->candidates, 1)] = first + (int)threadIdx.x;
}

__forceinline__ void log_leader(const StarlingSwarmLaunch &launch, int step, const real *leader)
{
    for (int d = (int)threadIdx.x; d < PITCH; d += THREADS)
        ((real *)launch.log_points)[(long long)step * PITCH + d] = leader[d];
}

/* Chooses the leader among the candidates and applies the stop rules. One block. */
extern "C" __global__ void __launch_bounds__(THREADS)
    starling_update_leader(const __grid_constant__ StarlingSwarmLaunch launch)
{
    StarlingBurstState state = *launch.control;
    if (state.stopped)
        return;
    reset_block_minimum();
    double cost = key_cost(state.lowest_key);
    int mine = INT_MAX;
    for (int i = (int)threadIdx.x; i < state.candidates; i += THREADS) {
        int particle = launch.candidates[i];
        if (launch.particles.best_cost[particle] == cost)
            mine = min(mine, particle);
    }
    const int winner = block_argmin(mine != INT_MAX, &cost, mine);
    if (winner >= 0) {
        const StarlingParticles moved =
            starling_particles_at(launch.particles, launch.iteration + launch.step);
        const real *point = (const real *)moved.position + (long long)winner * PITCH;
        for (int d = (int)threadIdx.x; d < PITCH; d += THREADS)
            ((real *)(launch.control + 1))[d] = point[d];
        log_leader(launch, launch.step, point);
        state.best = cost;
    }
    if (threadIdx.x == 0) {
        launch.log_costs[launch.step] = state.best;
        state.stopped =
            starling_check_stop(&state.stop_rules, state.best, launch.iteration + launch.step);
        state.steps_done = launch.step + 1;
        state.candidates = 0;
        state.lowest_key = ~0ULL;
        *launch.control = state;
    }
}

#if STARLING_STAGED
#include "kernels/gpu/persistent_swarm.cu"
#endif
