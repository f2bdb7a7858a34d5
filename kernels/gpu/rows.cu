/* What the GPU kernels for costs with rows share, and the short ones among them. */
#include "kernels/common/rows.h"

enum {
    PER_THREAD = STARLING_PER_THREAD,
    GROUP = STARLING_GROUP_ROWS,
    TOTALS = STARLING_TOTAL_COUNT,
    COLUMNS = STARLING_COLUMN_COUNT
};

/* A loop or a moving pointer for each column takes NVRTC a time that grows with the square of the
 * columns. So many columns share one loop that copies them, and one index of the row. That runs
 * slower, by a quarter with 20 columns and by a twentieth with 40. */
#define STARLING_MANY_COLUMNS (STARLING_COLUMN_COUNT > 32)

template <class Type, int COUNT> struct __align__(sizeof(Type) * COUNT) Aligned
{
    Type at[COUNT];
};

constexpr int column_bytes(int column)
{
#define BYTES_IF(index, ...) column == (index) ? (int)sizeof(StarlingColumn##index):
    return STARLING_COLUMNS(BYTES_IF) 0;
}

/* One address in each column. */
struct Cursor {
    const unsigned char *at[COLUMNS + 1];

    __forceinline__ Row row(long long index) const
    {
#define READ_FIELD(column, ...) ((const StarlingColumn##column *)at[column])[index],
        return Row{STARLING_COLUMNS(READ_FIELD)};
    }

    __forceinline__ void advance(int rows)
    {
#define ADVANCE(column, ...) at[column] += rows * (int)sizeof(StarlingColumn##column);
        STARLING_COLUMNS(ADVANCE)
    }
};

__forceinline__ Cursor global_cursor(const StarlingRowLaunch &launch, long long row)
{
    Cursor cursor;
#define POINT_AT_GLOBAL(column, ...)                                                               \
    cursor.at[column] = launch.columns[column] + row * (long long)sizeof(StarlingColumn##column);
    STARLING_COLUMNS(POINT_AT_GLOBAL)
    return cursor;
}

/* What a row lane reads in one pass. */
struct __align__(16) Strip
{
    long long start;
    int length;
};

/* The strip at `place` in a chunk. It has no rows if the chunk is -1. */
__forceinline__ Strip strip_of(const StarlingView &view, int chunk, int place)
{
    const long long strip = (long long)chunk * view.chunk_strips + place;
    const int length = chunk < 0 ? 0 : starling_strip_length(&view, strip);
    return {length ? starling_strip_start(&view, strip) : 0, length};
}

/* The buffers of a thread's counters. They are in local memory, so they must not be part of a
 * struct that is to stay in registers. */
typedef real Buffers[STARLING_RANKED_COUNT ? STARLING_RANKED_COUNT : 1][PER_THREAD]
                    [STARLING_BUFFERED];

/* A thread's part in its particles' tallies, by particle and total. */
struct Counters {
    const StarlingRowLaunch &launch;
    Buffers &buffered;
    const int first_slot;
    StarlingCounter all[PER_THREAD * TOTALS];

    /* Calls `act` with each tallied total's index in `all`, its particle and its buffer. */
    template <class Act> __forceinline__ void each(Act act)
    {
#pragma unroll
        for (int i = 0; i < PER_THREAD * TOTALS; i++) {
            if (starling_is_tallied(i % TOTALS) && first_slot + i / TOTALS < launch.count)
                act(i, starling_particle(&launch, first_slot + i / TOTALS), buffer(i));
            else
                all[i].count = 0;
        }
    }

    __forceinline__ real *buffer(int i)
    {
        return buffered[starling_is_ranked(i % TOTALS) ? starling_tally(i % TOTALS).kept : 0]
                       [i / TOTALS];
    }

    __forceinline__ void open(int chunk)
    {
        each([&](int i, int particle, real *) {
            all[i] = starling_chunk_counter(&launch, chunk, particle, i % TOTALS);
        });
    }

    __forceinline__ void tally_value(int i, real value, int is_selected)
    {
        const int total = i % TOTALS, slot = first_slot + i / TOTALS;
        if (starling_is_ranked(total))
            starling_buffer_value(total, all + i, buffer(i), value, is_selected);
        else if (starling_is_tallied(total) && is_selected && slot < launch.count)
            starling_add_to_histogram(&launch.tallies, starling_particle(&launch, slot), total,
                                      all + i, value);
    }

    /* Makes room in the buffers for another group of rows. A warp flushes its buffers together,
     * which takes no longer than one. */
    __forceinline__ void make_room()
    {
        bool is_full = false;
#pragma unroll
        for (int i = 0; i < PER_THREAD * TOTALS; i++)
            is_full |= starling_is_ranked(i % TOTALS) && all[i].count > STARLING_BUFFERED - GROUP;
        if (STARLING_RANKED_COUNT)
            act_as_warp(is_full, [&] {
                each([&](int i, int particle, real *values) {
                    starling_flush_counter(&launch.tallies, particle, i % TOTALS, all + i, values);
                });
            });
    }

    template <class Above> __forceinline__ void close(Above above)
    {
        each([&](int i, int particle, real *values) {
            starling_close_counter(&launch.tallies, particle, i % TOTALS, all + i, values,
                                   (long long)above(i));
        });
    }
};

/* The sums of a thread's particles over the current strip. */
struct StripSums {
    real sums[PER_THREAD][TOTALS];
    real lowest_term;
    Counters &counters;

    __forceinline__ void clear()
    {
#pragma unroll
        for (int i = 0; i < PER_THREAD * TOTALS; i++)
            sums[i / TOTALS][i % TOTALS] = starling_identity(i % TOTALS);
    }

    /* Adds `row`. `evaluate(k, values)` gives the values of the particle `k`. A
     * branch between two particles' terms can lead the compiler to fuse their products in different
     * ways, so all terms are computed before any is tallied. */
    template <class Evaluate> __forceinline__ void add(const Row &row, Evaluate evaluate)
    {
        real all_values[PER_THREAD * TOTALS];
#pragma unroll
        for (int k = 0; k < PER_THREAD; k++) {
            real *const values = all_values + k * TOTALS;
            evaluate(k, values);
            if (STARLING_NONNEGATIVE)
                lowest_term = fmin(lowest_term, values[0]);
#pragma unroll
            for (int total = 0; total < TOTALS; total++) {
                real sum = starling_combine(
                    total, sums[k][total],
                    starling_summand(total, counters.all + k * TOTALS + total, values[total]));
                sums[k][total] = user::starling_where(total, &row) ? sum : sums[k][total];
            }
        }
        /* With many particles, one branch costs less than a test for each. */
        bool needs_tally = !STARLING_PRODUCT_SCAN;
#pragma unroll
        for (int i = 0; i < PER_THREAD * TOTALS; i++)
            needs_tally |= starling_is_ranked(i % TOTALS)
                               ? starling_needs_tally(i % TOTALS, counters.all + i, all_values[i])
                               : starling_is_tallied(i % TOTALS);
        if (!needs_tally)
            return;
#pragma unroll
        for (int i = 0; i < PER_THREAD * TOTALS; i++)
            counters.tally_value(i, all_values[i], user::starling_where(i % TOTALS, &row));
    }

    /* Stores the `sum` over a chunk that is numbered `i`, by the thread's particle and total. */
    __forceinline__ void store(int chunk, int i, double sum) const
    {
        const StarlingRowLaunch &launch = counters.launch;
        const int slot = counters.first_slot + i / TOTALS;
        if (slot < launch.count && starling_wants_sums(&launch))
            *starling_chunk_partial(&launch, starling_particle(&launch, slot), i % TOTALS, chunk) =
                sum;
    }

    /* Ends the scan. `above(i)` is the sum that this thread has stored as `i`, or else 0. */
    template <class Above> __forceinline__ void close(Above above)
    {
        counters.close(above);
        if (STARLING_NONNEGATIVE && lowest_term < 0)
            *counters.launch.negative_seen = 1;
    }
};

/* Merges each particle's chunks into its totals and its cost. It has `lanes` threads a particle,
 * the least power of two that covers the bands. */
extern "C" __global__ void __launch_bounds__(STARLING_MOST_THREADS)
    starling_merge(const __grid_constant__ StarlingRowLaunch launch)
{
    double *const sums = (double *)shared_memory() + threadIdx.x;
    const int lane = (int)threadIdx.x % launch.lanes;
    const int slot = (int)((blockIdx.x * blockDim.x + threadIdx.x) / launch.lanes);
    double merged[TOTALS];
#pragma unroll
    for (int total = 0; total < TOTALS; total++) {
        *sums = slot < launch.count ? starling_band_sum(&launch, slot, total, lane) : 0;
        for (int half = launch.lanes / 2; half; half /= 2) {
            __syncthreads();
            if (lane < half)
                *sums = starling_combine_wide(total, *sums, sums[half]);
        }
        merged[total] = *sums;
        __syncthreads();
    }
    if (lane == 0 && slot < launch.count && launch.merge != STARLING_MERGE_TO_BANDS)
        starling_finish_cost(&launch, slot, merged);
}

extern "C" __global__ void starling_prepare(const __grid_constant__ StarlingRowLaunch launch)
{
    int particle = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (particle < launch.count)
        starling_prepare_one(&launch, particle);
}

/* Counts the rows that each total selects. A block a chunk. */
extern "C" __global__ void starling_count_selected(const __grid_constant__ StarlingRowLaunch launch)
{
    const StarlingView &view = launch.view;
    const int chunk = launch.first + (int)blockIdx.x;
    unsigned long long *const counts = (unsigned long long *)shared_memory();
    if (threadIdx.x < TOTALS)
        counts[threadIdx.x] = 0;
    __syncthreads();
    int mine[TOTALS] = {0};
    for (int i = 0; i < view.chunk_strips; i++) {
        long long strip = (long long)chunk * view.chunk_strips + i;
        int length = starling_strip_length(&view, strip);
        for (int index = (int)threadIdx.x; index < length; index += (int)blockDim.x) {
            Row row = global_cursor(launch, starling_strip_start(&view, strip)).row(index);
#pragma unroll
            for (int total = 0; total < TOTALS; total++)
                mine[total] += user::starling_where(total, &row);
        }
    }
#pragma unroll
    for (int total = 0; total < TOTALS; total++)
        atomicAdd(counts + total, (unsigned long long)mine[total]);
    __syncthreads();
    if (threadIdx.x < TOTALS)
        launch.selected[threadIdx.x * view.chunks + chunk] = (double)counts[threadIdx.x];
}

/* Tallies the kept values again under narrower windows, with `lanes` blocks a particle. */
extern "C" __global__ void starling_recount(const __grid_constant__ StarlingRowLaunch launch)
{
    const int slot = (int)blockIdx.x / launch.lanes, part = (int)blockIdx.x % launch.lanes;
    starling_recount_kept(&launch.tallies, starling_particle(&launch, slot),
                          part * (int)blockDim.x + (int)threadIdx.x,
                          launch.lanes * (int)blockDim.x);
}
