/* The GPU kernels for costs with rows.
 *
 * A block is `lanes` of particles by `row_lanes`. Each thread keeps STARLING_PER_THREAD particles
 * and walks one strip, so the inner loop has no reduction across threads. Tiles of rows arrive in
 * shared memory while the previous tile is in use, and every lane of particles reads them there.
 * A large batch has one row lane and a batch of one has only row lanes, but it is the same machine
 * code and the same order of summing, so a point's cost never depends on its company. A thread's
 * particles each have a copy of the term, and src/eval/term_copies.c checks that those agree. */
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

/* Whether every group of a column's rows starts on 16 bytes. */
template <class Column> constexpr bool ALIGNED = sizeof(Column) * GROUP % 16 == 0;

/* What a row lane reads in one pass. */
struct __align__(16) Strip
{
    long long start;
    int length;
};

/* A tile holds, column after column, a segment of `rows` rows for each row lane. */
struct Tile {
    int row_lanes, rows;

    template <class Column> __forceinline__ int segment_bytes() const
    {
        return starling_segment_bytes(sizeof(Column), GROUP, rows);
    }

    __forceinline__ int bytes() const
    {
#define ADD_SEGMENT(column, ...) +segment_bytes<StarlingColumn##column>()
        return STARLING_STAGED ? row_lanes * (0 STARLING_COLUMNS(ADD_SEGMENT)) : 0;
    }

    /* One row of the column takes SIZE bytes, or if that is 0, `given_size`. */
    template <int SIZE>
    __forceinline__ void copy(unsigned char *&region, int lane, const unsigned char *column,
                              long long start, int count, int copier, int copiers,
                              int given_size = 0) const
    {
        const int size = SIZE ? SIZE : given_size;
        long long offset = start * (long long)size;
        int skew = size * GROUP % 16 == 0 ? 0 : (int)offset & 15;
        const unsigned char *from = column + offset - skew;
        unsigned char *to = region + lane * starling_segment_bytes(size, GROUP, rows);
        int end = skew + count * size;
#pragma unroll 1
        for (int byte = 16 * copier; byte < end; byte += 16 * copiers)
            start_copy(to + byte, from + byte);
        region += row_lanes * starling_segment_bytes(size, GROUP, rows);
    }

    template <class Column>
    __forceinline__ const unsigned char *find(const unsigned char *&region, int lane,
                                              long long start) const
    {
        const unsigned char *segment = region + lane * segment_bytes<Column>();
        region += row_lanes * segment_bytes<Column>();
        return ALIGNED<Column> ? segment : segment + ((int)start * (int)sizeof(Column) & 15);
    }
};

/* A thread's part in copying: it is one of `copiers` that copy every `step`th segment. At least
 * eight threads share a segment, so that requests to memory stay whole lines. */
struct CopyRole {
    int copier, copiers, first, step;

    __forceinline__ explicit CopyRole(int row_lanes)
    {
        copiers = max((int)blockDim.x / row_lanes, 8);
        step = (int)blockDim.x / copiers;
        copier = (int)threadIdx.x % copiers;
        first = (int)threadIdx.x / copiers < step ? (int)threadIdx.x / copiers : row_lanes;
    }
};

#if STARLING_MANY_COLUMNS
#define COLUMN_SIZE(column, ...) sizeof(StarlingColumn##column),
__constant__ int column_sizes[] = {STARLING_COLUMNS(COLUMN_SIZE)};
#endif

__forceinline__ void start_tile(const StarlingRowLaunch &launch, Tile tile, CopyRole role,
                                unsigned char *buffer, const Strip *strips, int skipped)
{
#pragma unroll 1
    for (int lane = role.first; STARLING_STAGED && lane < tile.row_lanes; lane += role.step) {
        Strip strip = strips[lane];
        int count = min(strip.length - skipped, tile.rows);
        if (count <= 0)
            continue;
        unsigned char *region = buffer;
#if STARLING_MANY_COLUMNS
#pragma unroll 1
        for (int i = 0; i < COLUMNS; i++)
            tile.copy<0>(region, lane, launch.columns[i], strip.start + skipped, count, role.copier,
                         role.copiers, column_sizes[i]);
#else
#define COPY_COLUMN(column, ...)                                                                   \
    tile.copy<sizeof(StarlingColumn##column)>(region, lane, launch.columns[column],                \
                                              strip.start + skipped, count, role.copier,           \
                                              role.copiers);
        STARLING_COLUMNS(COPY_COLUMN)
#endif
    }
}

__forceinline__ Cursor tile_cursor(Tile tile, const unsigned char *buffer, int lane,
                                   long long start)
{
    Cursor cursor;
#define POINT_AT_TILE(column, ...)                                                                 \
    cursor.at[column] = tile.find<StarlingColumn##column>(buffer, lane, start);
    STARLING_COLUMNS(POINT_AT_TILE)
    return cursor;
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

    __forceinline__ void open()
    {
        each([&](int i, int particle, real *) {
            all[i] = starling_counter(&launch.tallies, particle, i % TOTALS);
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

    __forceinline__ void close(const double *above, bool has_chunk)
    {
        each([&](int i, int particle, real *values) {
            starling_close_counter(&launch.tallies, particle, i % TOTALS, all + i, values,
                                   has_chunk ? (long long)above[i] : 0);
        });
    }
};

/* A thread's particles, and their sums over the current strip. */
struct Particles {
#if STARLING_INPUT_PLACE == STARLING_IN_REGISTERS
    real input[PER_THREAD][STARLING_INPUTS];
#else
    const real *input[PER_THREAD];
#endif
    real sums[PER_THREAD][TOTALS];
    real lowest_term;
    Counters &counters;

    /* Threads past the last particle repeat it, which is cheaper than a test in the loop. */
    __forceinline__ void load(const StarlingRowLaunch &launch, int first_slot, real *shared,
                              int row_lane)
    {
#pragma unroll
        for (int k = 0; k < PER_THREAD; k++) {
            long long particle = starling_particle(&launch, min(first_slot + k, launch.count - 1));
            const real *from = (const real *)launch.inputs + particle * STARLING_INPUT_PITCH;
#if STARLING_INPUT_PLACE == STARLING_IN_REGISTERS
            (void)shared, (void)row_lane;
            /* The order decides which register banks they get. With NVRTC 13.0 this one spreads
             * the reads evenly; the other cost wide rows 10%. */
#pragma unroll
            for (int step = 0; step < STARLING_INPUTS; step++) {
                const int i = PER_THREAD > 1 ? STARLING_INPUTS - 1 - step : step;
                input[k][i] = from[i];
            }
#elif STARLING_INPUT_PLACE == STARLING_IN_SHARED
            real *to = shared + k * launch.lanes * STARLING_SHARED_PITCH;
            for (int i = row_lane; row_lane < launch.row_lanes && i < STARLING_INPUTS;
                 i += launch.row_lanes)
                to[i] = from[i];
            input[k] = (const real *)__builtin_assume_aligned(to, 16);
#else
            (void)shared, (void)row_lane;
            input[k] = from;
#endif
        }
        lowest_term = 0;
    }

    __forceinline__ void clear()
    {
#pragma unroll
        for (int i = 0; i < PER_THREAD * TOTALS; i++)
            sums[i / TOTALS][i % TOTALS] = starling_identity(i % TOTALS);
    }

    /* A branch between two particles' terms can lead the compiler to fuse their products in
     * different ways, so all terms are computed before any is tallied. */
    __forceinline__ void add(const Row &row)
    {
        real all_values[PER_THREAD * TOTALS];
#pragma unroll
        for (int k = 0; k < PER_THREAD; k++) {
            real *const values = all_values + k * TOTALS;
            starling_row_values(input[k], &row, values);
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
#pragma unroll
        for (int i = 0; i < PER_THREAD * TOTALS; i++)
            counters.tally_value(i, all_values[i], user::starling_where(i % TOTALS, &row));
    }

    /* Whole groups start on 16 bytes, which lets the compiler use the widest loads. */
    __forceinline__ void add_rows(Cursor cursor, int count)
    {
        int done = 0; /* stays 0 if the cursor moves instead */
#pragma unroll 1
        for (; count >= GROUP; count -= GROUP, STARLING_MANY_COLUMNS ? (void)(done += GROUP)
                                                                     : cursor.advance(GROUP)) {
            Cursor group = cursor;
            group.advance(done);
#define PROMISE_ALIGNMENT(column, ...)                                                             \
    if (ALIGNED<StarlingColumn##column>)                                                           \
        group.at[column] = (const unsigned char *)__builtin_assume_aligned(group.at[column], 16);
            STARLING_COLUMNS(PROMISE_ALIGNMENT)
#pragma unroll
            for (int i = 0; i < GROUP; i++)
                add(group.row(i));
            counters.make_room();
        }
#pragma unroll 1
        for (int i = 0; GROUP > 1 && i < count; i++)
            add(cursor.row(done + i));
        counters.make_room();
    }
};

/* Shared memory is two tables of strips, two tiles, the strips' sums, and perhaps the inputs.
 * src/backend/cuda/launch_shape.c adds up the same sizes. */
extern "C" __global__ void __launch_bounds__(STARLING_MOST_THREADS, STARLING_SCAN_BLOCKS)
    starling_scan(const __grid_constant__ StarlingRowLaunch launch)
{
    const StarlingView &view = launch.view;
    const int lanes = launch.lanes, row_lanes = launch.row_lanes;
    const int lane = (int)threadIdx.x % lanes, row_lane = (int)threadIdx.x / lanes;
    const bool working = row_lane < row_lanes;

    /* Neighbouring blocks take the same rows, so that all but one find them in the L2 cache. */
    const int groups = (launch.count + lanes * PER_THREAD - 1) / (lanes * PER_THREAD);
    const int first_slot = ((int)blockIdx.x % groups * lanes + lane) * PER_THREAD;
    const int together = min(row_lanes, view.chunk_strips); /* row lanes in one chunk */
    const int place =
        launch.first + (int)blockIdx.x / groups * (row_lanes / together) + row_lane / together;
    const int chunk = working && place < launch.last ? starling_chunk(&launch, place) : -1;
    const bool keeps_chunk = chunk >= 0 && row_lane % together == 0;

    const Tile tile = {row_lanes, min(view.strip_rows, STARLING_TILE_ROWS / row_lanes)};
    const CopyRole role(row_lanes);
    const int workers = lanes * row_lanes;
    Strip *const tables = (Strip *)shared_memory();
    unsigned char *const buffers = (unsigned char *)(tables + 2 * row_lanes);
    real *const strip_sums = (real *)(buffers + 2 * tile.bytes());
    real *const shared_inputs = strip_sums + (workers * PER_THREAD * TOTALS + 3) / 4 * 4;

    const auto plan_pass = [&](int pass) {
        if (lane || !working)
            return;
        long long strip =
            (long long)chunk * view.chunk_strips + pass * together + row_lane % together;
        int length = chunk < 0 ? 0 : starling_strip_length(&view, strip);
        tables[(pass & 1) * row_lanes + row_lane] = {
            length ? starling_strip_start(&view, strip) : 0, length};
    };

    plan_pass(0);
    __syncthreads();
    start_tile(launch, tile, role, buffers, tables, 0);

    Buffers buffered;
    Counters counters = {launch, buffered, first_slot, {}};
    counters.open();
    Particles particles = {.counters = counters};
    particles.load(launch, first_slot, shared_inputs + lane * STARLING_SHARED_PITCH, row_lane);
    double chunk_sums[PER_THREAD * TOTALS];
#pragma unroll
    for (int i = 0; i < PER_THREAD * TOTALS; i++)
        chunk_sums[i] = starling_identity(i % TOTALS);

    const int passes = view.chunk_strips / together;
    int buffer = 0;
    for (int pass = 0; pass < passes; pass++) {
        const Strip *table = tables + (pass & 1) * row_lanes;
        const Strip mine = working ? table[row_lane] : Strip{0, 0};
        if (pass + 1 < passes)
            plan_pass(pass + 1);
        particles.clear();
        for (int done = 0; done < view.strip_rows; done += tile.rows, buffer ^= 1) {
            finish_copies();
            __syncthreads();
            const bool ends_pass = done + tile.rows == view.strip_rows;
            if (!ends_pass || pass + 1 < passes)
                start_tile(launch, tile, role, buffers + (buffer ^ 1) * tile.bytes(),
                           ends_pass ? tables + (~pass & 1) * row_lanes : table,
                           ends_pass ? 0 : done + tile.rows);
            particles.add_rows(STARLING_STAGED ? tile_cursor(tile, buffers + buffer * tile.bytes(),
                                                             row_lane, mine.start + done)
                                               : global_cursor(launch, mine.start + done),
                               min(mine.length - done, tile.rows));
        }

        if (together == 1) {
#pragma unroll
            for (int i = 0; i < PER_THREAD * TOTALS; i++)
                chunk_sums[i] = starling_combine_wide(i % TOTALS, chunk_sums[i],
                                                      particles.sums[i / TOTALS][i % TOTALS]);
            continue;
        }
        /* The first row lane of each chunk adds the strips in their order. */
#pragma unroll
        for (int i = 0; i < PER_THREAD * TOTALS; i++) {
            if (working)
                strip_sums[i * workers + threadIdx.x] = particles.sums[i / TOTALS][i % TOTALS];
        }
        __syncthreads();
        for (int other = 0; keeps_chunk && other < together; other++) {
#pragma unroll
            for (int i = 0; i < PER_THREAD * TOTALS; i++)
                chunk_sums[i] =
                    starling_combine_wide(i % TOTALS, chunk_sums[i],
                                          strip_sums[i * workers + threadIdx.x + other * lanes]);
        }
    }

#pragma unroll
    for (int i = 0; i < PER_THREAD * TOTALS; i++) {
        int slot = first_slot + i / TOTALS;
        if (keeps_chunk && slot < launch.count && starling_wants_sums(&launch))
            *starling_chunk_partial(&launch, starling_particle(&launch, slot), i % TOTALS, chunk) =
                chunk_sums[i];
    }
    counters.close(chunk_sums, keeps_chunk);
    if (STARLING_NONNEGATIVE && particles.lowest_term < 0)
        *launch.negative_seen = 1;
}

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

/* Copies the sample of rows that chooses the first windows, with a block for each chunk. */
extern "C" __global__ void starling_gather(const __grid_constant__ StarlingRowLaunch launch)
{
    if (STARLING_RANKED_COUNT)
        starling_gather_rows(&launch, launch.first + (int)blockIdx.x, (int)threadIdx.x,
                             (int)blockDim.x);
}
