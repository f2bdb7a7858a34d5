/* The GPU kernel that scans the rows with the term as it is written.
 *
 * A block is `lanes` of particles by `row_lanes`. Each thread keeps STARLING_PER_THREAD particles
 * and walks one strip, so the inner loop has no reduction across threads. Tiles of rows arrive in
 * shared memory while the previous tile is in use, and every lane of particles reads them there.
 * A large batch has one row lane and a batch of one has only row lanes, but it is the same machine
 * code and the same order of summing, so a point's cost never depends on its company. A thread's
 * particles each have a copy of the term, and src/eval/term_copies.c checks that those agree. */

/* Whether every group of a column's rows starts on 16 bytes. */
template <class Column> constexpr bool ALIGNED = sizeof(Column) * GROUP % 16 == 0;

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

/* A thread's particles. */
struct Particles {
#if STARLING_INPUT_PLACE == STARLING_IN_REGISTERS
    real input[PER_THREAD][STARLING_INPUTS];
#else
    const real *input[PER_THREAD];
#endif
    StripSums &strip;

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
    }

    __forceinline__ void add(const Row &row)
    {
        strip.add(row, [&](int k, real *out) { starling_row_values(input[k], &row, out); });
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
            strip.counters.make_room();
        }
#pragma unroll 1
        for (int i = 0; GROUP > 1 && i < count; i++)
            add(cursor.row(done + i));
        strip.counters.make_room();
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
        tables[(pass & 1) * row_lanes + row_lane] =
            strip_of(view, chunk, pass * together + row_lane % together);
    };

    plan_pass(0);
    __syncthreads();
    start_tile(launch, tile, role, buffers, tables, 0);

    Buffers buffered;
    Counters counters = {launch, buffered, first_slot, {}};
    counters.open(chunk);
    StripSums strip = {.counters = counters};
    Particles particles = {.strip = strip};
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
        strip.clear();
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
                                                      strip.sums[i / TOTALS][i % TOTALS]);
            continue;
        }
        /* The first row lane of each chunk adds the strips in their order. */
#pragma unroll
        for (int i = 0; i < PER_THREAD * TOTALS; i++) {
            if (working)
                strip_sums[i * workers + threadIdx.x] = strip.sums[i / TOTALS][i % TOTALS];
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
    for (int i = 0; i < PER_THREAD * TOTALS; i++)
        if (keeps_chunk)
            strip.store(chunk, i, chunk_sums[i]);
    strip.close([&](int i) { return keeps_chunk ? chunk_sums[i] : 0; });
}
