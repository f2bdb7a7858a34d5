/* A whole burst of iterations in one launch, for a swarm that fits in shared memory. Part of
 * kernels/gpu/swarm.cu. All blocks run at once, and there are no more of them than a block has
 * threads.
 *
 * Once an iteration every block posts its best cost, with the point if that beats the leader, and
 * reads every other block's. Each 64-bit word carries 32 bits of data and the step's number, so a
 * reader can tell that a word is new without a memory fence, which would cost as much again. No
 * block gets two steps ahead of another, so two sets of slots are enough. The host clears them. */

struct Exchange {
    unsigned long long *slots;
    unsigned tag;

    __forceinline__ unsigned long long *cost_words(int block) const
    {
        return slots + 2 * ((tag & 1) * THREADS + block);
    }

    __forceinline__ unsigned long long *point_words(int block) const
    {
        return slots + 4 * THREADS + ((tag & 1) * THREADS + block) * POINT_WORDS;
    }

    __forceinline__ void post(unsigned long long *word, unsigned data) const
    {
        *(volatile unsigned long long *)word = (unsigned long long)tag << 32 | data;
    }

    __forceinline__ void post_cost(double cost) const
    {
        unsigned long long bits = (unsigned long long)__double_as_longlong(cost);
        if (threadIdx.x < 2)
            post(cost_words((int)blockIdx.x) + threadIdx.x, (unsigned)(bits >> 32 * threadIdx.x));
    }

    __forceinline__ void post_point(const real *point) const
    {
        for (int i = (int)threadIdx.x; i < POINT_WORDS; i += THREADS)
            post(point_words((int)blockIdx.x) + i, ((const unsigned *)point)[i]);
    }

    __forceinline__ double await_cost(int block) const
    {
        unsigned long long low, high;
        do {
            low = read_fresh(cost_words(block));
            high = read_fresh(cost_words(block) + 1);
        } while (low >> 32 != tag || high >> 32 != tag);
        return __longlong_as_double((long long)(high << 32 | (unsigned)low));
    }

    __forceinline__ void await_point(int block, real *point) const
    {
        for (int i = (int)threadIdx.x; i < POINT_WORDS; i += THREADS) {
            unsigned long long word;
            do
                word = read_fresh(point_words(block) + i);
            while (word >> 32 != tag);
            ((unsigned *)point)[i] = (unsigned)word;
        }
    }
};

__forceinline__ void copy_particles(const StarlingParticles &to, const StarlingParticles &from,
                                    int count)
{
    for (int item = (int)threadIdx.x; item < count * VECTORS; item += THREADS) {
        ((RealVector *)to.position)[item] = ((const RealVector *)from.position)[item];
        ((RealVector *)to.previous)[item] = ((const RealVector *)from.previous)[item];
        ((RealVector *)to.memory)[item] = ((const RealVector *)from.memory)[item];
    }
    if ((int)threadIdx.x < count) {
        to.best_cost[threadIdx.x] = from.best_cost[threadIdx.x];
        to.at_best[threadIdx.x] = from.at_best[threadIdx.x];
    }
}

/* After the stage come the leader and the particles' five arrays. src/backend/cuda/launch_shape.c
 * adds up the same sizes. */
extern "C" __global__ void __launch_bounds__(THREADS)
    starling_persist(const __grid_constant__ StarlingSwarmLaunch launch)
{
    const int first = launch.first + (int)blockIdx.x * launch.per_block;
    const int count = min(launch.per_block, launch.first + launch.count - first);
    const int size = launch.per_block * PITCH;
    real *const leader = stage((launch.per_block + 3) / 4 * 4);
    real *const arrays = leader + PITCH;
    double *const costs = (double *)(arrays + 3 * size);
    const StarlingParticles kept = {arrays, arrays + size, arrays + 2 * size, costs,
                                    (unsigned char *)(costs + launch.per_block)};
    const StarlingParticles in_global = particles_from(launch.particles, first);

    double best = launch.control->best;
    StarlingStopRules stop_rules = launch.control->stop_rules;
    reset_block_minimum();
    if (best < (double)INFINITY)
        copy_particles(kept, in_global, count);
    for (int d = (int)threadIdx.x; d < PITCH; d += THREADS)
        leader[d] = ((const real *)(launch.control + 1))[d];
    __syncthreads();

    int step = 0, stopped = 0;
    for (; step < launch.steps && !stopped; step++) {
        const BlockStep block_step = {launch,
                                      starling_particles_at(kept, launch.iteration + step),
                                      first,
                                      count,
                                      launch.iteration + step,
                                      best < (double)INFINITY ? (const RealVector *)leader
                                                              : nullptr};
        double cost = block_step.run();

        const Exchange exchange = {launch.slots, (unsigned)step + 1};
        const int particle = block_argmin(cost < best, &cost, (int)threadIdx.x);
        if (particle >= 0)
            exchange.post_point(stage(particle));
        exchange.post_cost(particle >= 0 ? cost : best);
        finish_posts();

        cost = threadIdx.x < gridDim.x ? exchange.await_cost((int)threadIdx.x) : best;
        const int block = block_argmin(cost < best, &cost, (int)threadIdx.x);
        if (block >= 0) {
            best = cost;
            exchange.await_point(block, leader);
            __syncthreads();
            if (blockIdx.x == 0)
                log_leader(launch, step, leader);
        }
        if (blockIdx.x == 0 && threadIdx.x == 0)
            launch.log_costs[step] = best;
        stopped = starling_check_stop(&stop_rules, best, launch.iteration + step);
    }

    copy_particles(in_global, kept, count);
    if (blockIdx.x == 0 && threadIdx.x == 0) {
        launch.control->steps_done = step;
        launch.control->stopped = stopped;
    }
}
