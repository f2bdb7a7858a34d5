/* The part of gradient.cu for a term as it is written. The block's threads take a chunk's rows in
 * turn, each with sums of its own, and those are added in a fixed order in double. */

/* The block adds up this many of the threads' sums at once, each with as many threads. */
enum { SUMS_AT_ONCE = 16 };
static_assert(SUMS_AT_ONCE * SUMS_AT_ONCE == STARLING_MOST_THREADS, "");

struct SharedSums {
    real own[SUMS_AT_ONCE][STARLING_MOST_THREADS];
    double parts[SUMS_AT_ONCE][SUMS_AT_ONCE + 1];

    /* Adds the first `count` of `own` over all threads to `band_sums`. */
    __forceinline__ void add_sums(int count, double *band_sums)
    {
        const int which = (int)threadIdx.x / SUMS_AT_ONCE, part = (int)threadIdx.x % SUMS_AT_ONCE;
        __syncthreads();
        double sum = 0;
#pragma unroll 4
        for (int thread = part; which < count && thread < STARLING_MOST_THREADS;
             thread += SUMS_AT_ONCE)
            sum += own[which][thread];
        parts[which][part] = sum;
        __syncthreads();
        if ((int)threadIdx.x < count) {
            sum = band_sums[threadIdx.x];
#pragma unroll 4
            for (int i = 0; i < SUMS_AT_ONCE; i++)
                sum += parts[threadIdx.x][i];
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
                    own[i][threadIdx.x] = thread.sums[(first + i) * ThreadSums::STRIDE];
            add_sums(min(COUNT - first, (int)SUMS_AT_ONCE), band_sums + first);
        }
    }
};

enum { GRADIENT_BLOCKS = 0 }; /* the compiler chooses how many are to fit */

/* Adds the rows of `work` to the band's `sums`. */
__forceinline__ void sum_gradient(const StarlingRowLaunch &launch, const BandWork &work,
                                  const real *input, const StarlingSeeds &seeds, SharedSums &shared,
                                  double *sums, StarlingNeighbours *neighbours)
{
    const BandTotals totals(launch, work);
    ThreadSums::LocalSums own_sums;
    ThreadSums::LocalSlots own_slots;
    const ThreadSums thread(launch, own_sums, own_slots);
    for (int chunk = work.first_chunk; chunk < work.end_chunk; chunk++) {
        thread.clear();
        const long long end = starling_chunk_end(&launch.view, chunk);
#pragma unroll 1
        for (long long index = starling_chunk_start(&launch.view, chunk) + threadIdx.x; index < end;
             index += STARLING_MOST_THREADS) {
            const Row row = global_cursor(launch, index).row(0);
            real counts[TOTALS], values[TOTALS];
            if (!totals.select(row, true, counts))
                continue;
            if (STARLING_ORDERED_TOTALS)
                starling_row_values(input, &row, values);
            if (!STARLING_ORDERED_TOTALS ||
                starling_weigh_row(&seeds, values, counts, 1, neighbours))
                starling_add_row_gradient(input, &row, &seeds, counts, 1, thread.sums, thread.slots,
                                          ThreadSums::STRIDE);
        }
        shared.end_chunk(thread, sums);
    }
}
