/* The memory in which a GPU thread differentiates the written term. */

constexpr bool SUMS_ARE_LOCAL =
    (STARLING_INPUTS + 1) * sizeof(real) + STARLING_ROW_SLOTS * sizeof(StarlingSlot) <=
    STARLING_MOST_LOCAL_BYTES;

/* A thread's sums and slots. Local memory is reserved for every thread that a card can hold, so
 * large ones are in the launch's scratch memory, interleaved with those of the block's other
 * threads. */
struct ThreadSums {
    static constexpr int STRIDE = SUMS_ARE_LOCAL ? 1 : STARLING_MOST_THREADS;
    static constexpr int UNROLLED = SUMS_ARE_LOCAL ? STARLING_INPUTS + 1 : 4;
    typedef real LocalSums[SUMS_ARE_LOCAL ? STARLING_INPUTS + 1 : 1];
    typedef StarlingSlot LocalSlots[SUMS_ARE_LOCAL ? STARLING_ROW_SLOTS + 1 : 1];

    real *sums;
    StarlingSlot *slots;

    __forceinline__ ThreadSums(const StarlingRowLaunch &launch, LocalSums &own_sums,
                               LocalSlots &own_slots)
    {
        StarlingSlot *const block =
            (StarlingSlot *)((char *)launch.sums.scratch + blockIdx.x * launch.sums.block_bytes);
        slots = SUMS_ARE_LOCAL ? own_slots : block + threadIdx.x;
        sums =
            SUMS_ARE_LOCAL ? own_sums : (real *)(block + STARLING_ROW_SLOTS * STRIDE) + threadIdx.x;
    }

    __forceinline__ void clear() const
    {
#pragma unroll UNROLLED
        for (int i = 0; i <= STARLING_INPUTS; i++)
            sums[i * STRIDE] = 0;
    }
};
