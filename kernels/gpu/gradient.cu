/* The GPU kernel that sums a gradient over the rows; see kernels/common/weights.h. A block takes
 * one gradient and one band at a time. Its threads take a chunk's rows in turn, each with sums of
 * its own, and those are added in a fixed order in double. */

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

/* The block adds up this many of the threads' sums at once, each with as many threads. */
enum { SUMS_AT_ONCE = 16 };
static_assert(SUMS_AT_ONCE * SUMS_AT_ONCE == STARLING_MOST_THREADS, "");

union GradientTile {
    struct {
        real own[SUMS_AT_ONCE][STARLING_MOST_THREADS];
        double parts[SUMS_AT_ONCE][SUMS_AT_ONCE + 1];
    } sums;
    StarlingNeighbours neighbours[STARLING_MOST_THREADS];

    /* Adds the first `count` of `sums.own` over all threads to `band_sums`. */
    __forceinline__ void add_sums(int count, double *band_sums)
    {
        const int which = (int)threadIdx.x / SUMS_AT_ONCE, part = (int)threadIdx.x % SUMS_AT_ONCE;
        __syncthreads();
        double sum = 0;
#pragma unroll 4
        for (int thread = part; which < count && thread < STARLING_MOST_THREADS;
             thread += SUMS_AT_ONCE)
            sum += sums.own[which][thread];
        sums.parts[which][part] = sum;
        __syncthreads();
        if ((int)threadIdx.x < count) {
            sum = band_sums[threadIdx.x];
#pragma unroll 4
            for (int i = 0; i < SUMS_AT_ONCE; i++)
                sum += sums.parts[threadIdx.x][i];
            band_sums[threadIdx.x] = sum;
        }
    }

    __forceinline__ void end_chunk(const ThreadSums &thread, double *band_sums)
    {
        constexpr int COUNT = STARLING_INPUTS + 1;
        constexpr int UNROLLED = SUMS_ARE_LOCAL ? COUNT / SUMS_AT_ONCE + 1 : 1;
#pragma unroll UNROLLED
        for (int first = 0; first < COUNT; first += SUMS_AT_ONCE) {
#pragma unroll
            for (int i = 0; i < SUMS_AT_ONCE; i++)
                if (first + i < COUNT)
                    sums.own[i][threadIdx.x] = thread.sums[(first + i) * ThreadSums::STRIDE];
            add_sums(min(COUNT - first, (int)SUMS_AT_ONCE), band_sums + first);
        }
    }

    __forceinline__ void add_neighbours(StarlingNeighbours own, StarlingNeighbours *of_band)
    {
        __syncthreads();
        neighbours[threadIdx.x] = own;
#pragma unroll 1
        for (unsigned half = STARLING_MOST_THREADS / 2; half; half /= 2) {
            __syncthreads();
            if (threadIdx.x < half)
                starling_add_neighbours(neighbours + threadIdx.x, neighbours[threadIdx.x + half]);
        }
        if (threadIdx.x == 0)
            starling_add_neighbours(of_band, *neighbours);
        __syncthreads();
    }
};

extern "C" __global__ void __launch_bounds__(STARLING_MOST_THREADS)
    starling_gradient(const __grid_constant__ StarlingRowLaunch launch)
{
    __shared__ GradientTile tile;
    const StarlingView &view = launch.view;
    const long long chunk_rows = (long long)view.chunk_strips * view.strip_rows;
    ThreadSums::LocalSums own_sums;
    ThreadSums::LocalSlots own_slots;
    const ThreadSums thread(launch, own_sums, own_slots);
    for (BandWork work(launch); work.is_left(launch); work.advance(launch)) {
        const StarlingSeeds seeds = starling_seeds(&launch, work.item);
        const real *const input =
            (const real *)launch.inputs + (long long)work.item * STARLING_INPUT_PITCH;
        double *const sums = starling_band_gradient(&launch, work.band, work.item);
        StarlingNeighbours neighbours[TOTALS * STARLING_LEVELS] = {};
        for (int chunk = work.first_chunk; chunk < work.end_chunk; chunk++) {
            thread.clear();
            const long long end = min((chunk + 1) * chunk_rows, view.rows);
#pragma unroll 1
            for (long long index = chunk * chunk_rows + threadIdx.x; index < end;
                 index += STARLING_MOST_THREADS) {
                const long long place = !view.sampled_from
                                            ? index
                                            : starling_strip_start(&view, index / view.strip_rows) +
                                                  index % view.strip_rows;
                const Row row = global_cursor(launch, place).row(0);
                real counts[TOTALS], values[TOTALS];
#pragma unroll
                for (int total = 0; total < TOTALS; total++)
                    counts[total] = (real)user::starling_where(total, &row);
                if (STARLING_ORDERED_TOTALS)
                    starling_row_values(input, &row, values);
                if (!STARLING_ORDERED_TOTALS ||
                    starling_weigh_row(&seeds, values, counts, 1, neighbours))
                    starling_add_row_gradient(input, &row, &seeds, counts, 1, thread.sums,
                                              thread.slots, ThreadSums::STRIDE);
            }
            tile.end_chunk(thread, sums);
        }
#pragma unroll
        for (int i = 0; i < TOTALS * STARLING_LEVELS; i++)
            if (i % STARLING_LEVELS < starling_level_count(i / STARLING_LEVELS))
                tile.add_neighbours(neighbours[i],
                                    (StarlingNeighbours *)(sums + STARLING_INPUTS + 1) + i);
    }
}
