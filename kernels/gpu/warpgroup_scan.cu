/* The scan of products for Hopper, whose tensor cores reach their speed only for a warpgroup: four
 * warps that multiply together, while their threads go on with other work.
 *
 * A block has one group of particles, whose weights the cores read from shared memory. Short ones
 * stay there, and long ones pass through a slice at a time. Each warp has a chunk of its own, and
 * splits 16 rows of it in its registers. The product has tiles of 64 columns, of which a thread
 * gets 16 for two rows. Those columns are its particles' weight vectors, in order. */

enum {
    COLUMN_TILES = STARLING_COLUMN_TILES,
    THREAD_COLUMNS = 16,
    GROUP_PARTICLES = 4 * PER_THREAD,
    WARP_ROWS = 16,
    RUN = 16,
    RUNS = (STARLING_VECTOR_LENGTH + RUN - 1) / RUN,
    STAGE_RUNS = STARLING_SLICED ? SLICE / RUN : RUNS,
    RUNS_AT_ONCE = STARLING_SLICED ? 1 : 2,
    /* The packed weights are by run, and then the small parts and the high ones by step. */
    PACKED_TILE = starling_operand_byte(64, 0),
    PACKED_STEP = COLUMN_TILES * PACKED_TILE,
    PACKED_RUN = 4 * PACKED_STEP,
    PACKED_SLICE = SLICE / RUN * PACKED_RUN,
    HAS_PARTS = STEPS > STARLING_MOST_UNPARTED_SLICES,
    SLICES_A_PART = HAS_PARTS ? STARLING_SLICES_A_PART : STEPS
};

static_assert(STARLING_STAGE_WEIGHT_BYTES == (STARLING_SLICED ? PACKED_SLICE : RUNS * PACKED_RUN),
              "src/compile/product_tuning.c has another size of the weights");

__forceinline__ unsigned char *packed_weights(const StarlingRowLaunch &launch, int group)
{
    return (unsigned char *)launch.products.packed +
           (long long)group * VECTOR_SLICES * PACKED_SLICE;
}

/* Puts the weights of the particle at `slot` in their places. All of a block's threads call this. A
 * thread's last particle also clears the columns that are left over. */
__forceinline__ void pack_weights(const StarlingRowLaunch &launch, int slot, const real *weights)
{
    unsigned char *const packed = packed_weights(launch, slot / GROUP_PARTICLES);
    const int thread = slot % GROUP_PARTICLES / PER_THREAD, own = slot % PER_THREAD;
    const int first = own * WEIGHT_VECTORS;
    const int count = own < PER_THREAD - 1 ? WEIGHT_VECTORS : COLUMN_TILES * THREAD_COLUMNS - first;
    constexpr int LENGTH = VECTOR_SLICES * SLICE;
    for (int i = (int)threadIdx.x; i < count * LENGTH; i += (int)blockDim.x) {
        const int vector = i / LENGTH, k = i % LENGTH;
        const int place = first + vector;
        const int from = MULTIPLIES_INTERCEPTS && k == STARLING_VECTOR_LENGTH
                             ? STARLING_FIRST_HOISTED + vector
                             : vector * STARLING_VECTOR_PITCH + k;
        const SplitFloat parts = split<true>(vector < WEIGHT_VECTORS ? weights[from] : 0);
        unsigned char *const word = packed + k / RUN * PACKED_RUN + k % PIECE / 2 * PACKED_STEP +
                                    starling_operand_byte(place / 2 * 8 + 2 * thread + place % 2,
                                                          k % RUN / PIECE + k % 2 * 4);
        *(unsigned *)word = parts.small;
        *(unsigned *)(word + 2 * PACKED_STEP) = parts.high;
    }
}

struct WarpgroupSums {
    float of[ROW_VECTORS][COLUMN_TILES][2 * THREAD_COLUMNS];

    __forceinline__ float sum(int k, int pair, int row) const
    {
        const int column = k * WEIGHT_VECTORS + pair % WEIGHT_VECTORS;
        return of[pair / WEIGHT_VECTORS][column / THREAD_COLUMNS]
                 [column % THREAD_COLUMNS / 2 * 4 + 2 * row + column % 2];
    }

    /* Starts to multiply `count` runs of a vector, whose weights are at `weights`. `factors` is by
     * run and row. The small parts come first. The sums start anew unless it `adds`. */
    __forceinline__ void start(int vector, const Piece *factors, int count,
                               const unsigned char *weights, bool adds)
    {
        SplitPiece pieces[2 * RUNS_AT_ONCE];
        split_pieces(factors, 2 * count, pieces);
#pragma unroll
        for (int i = 0; i < 2 * count; i++) {
            fix_registers<PIECE>(pieces[i].high);
            fix_registers<PIECE>(pieces[i].small);
        }
        constexpr int TILES_AT_ONCE = 2 - COLUMN_TILES % 2, ACROSS = COLUMN_TILES / TILES_AT_ONCE;
        begin_products();
#pragma unroll
        for (int i = 0; i < 4 * count * ACROSS; i++) {
            const int tile = i % ACROSS * TILES_AT_ONCE, step = i / ACROSS % (2 * count);
            const bool is_high = i / ACROSS >= 2 * count;
            const SplitPiece *own = pieces + step / 2 * 2;
            const unsigned *first = (is_high ? own[0].high : own[0].small) + step % 2 * 2;
            const unsigned *second = (is_high ? own[1].high : own[1].small) + step % 2 * 2;
            const unsigned words[] = {first[0], second[0], first[1], second[1]};
            const int offset =
                step / 2 * PACKED_RUN + (2 * is_high + step % 2) * PACKED_STEP + tile * PACKED_TILE;
            if (is_high)
                start_tf32_product<TILES_AT_ONCE>(of[vector][tile], words, weights, offset, true);
            else
                start_bf16_product<TILES_AT_ONCE>(of[vector][tile], words, weights, offset,
                                                  adds || step);
        }
        group_products();
    }

    __forceinline__ void finish()
    {
        finish_products<0>();
        fix_registers<sizeof of / sizeof(float)>(**of);
    }

    /* Starts on a stage's part of all the vectors. While some runs are multiplied, the next are
     * split, and those after them loaded. */
    __forceinline__ void start_all(const Stage &stage, int row, int slice,
                                   const unsigned char *weights)
    {
        constexpr int PARTS = (STAGE_RUNS + RUNS_AT_ONCE - 1) / RUNS_AT_ONCE;
        Piece factors[ROW_VECTORS * PARTS][2 * RUNS_AT_ONCE];
        const auto runs_in = [](int part) {
            return min(STAGE_RUNS - part % PARTS * RUNS_AT_ONCE, (int)RUNS_AT_ONCE);
        };
        const auto load = [&](int part) {
#pragma unroll
            for (int i = 0; i < 2 * runs_in(part); i++)
                factors[part][i] =
                    piece_in_run(stage, part / PARTS, row + i % 2 * 8,
                                 slice * STAGE_RUNS + part % PARTS * RUNS_AT_ONCE + i / 2);
        };
        load(0);
#pragma unroll
        for (int part = 0; part < ROW_VECTORS * PARTS; part++) {
            if (part + 1 < ROW_VECTORS * PARTS)
                load(part + 1);
            if (part > 1)
                finish_products<1>();
            start(part / PARTS, factors[part], runs_in(part),
                  weights + part % PARTS * RUNS_AT_ONCE * PACKED_RUN,
                  part % PARTS || slice % SLICES_A_PART);
        }
    }

    __forceinline__ void add(const WarpgroupSums &part)
    {
#pragma unroll
        for (int i = 0; i < (int)(sizeof of / sizeof(float)); i++)
            (**of)[i] += (**part.of)[i];
    }
};

/* The copies into shared memory, which is the weights and then each warp's stages. Whole rows and
 * weights come by bulk copies. A warp with whole rows never has to wait for another. */
struct Pipeline {
    const StarlingRowLaunch &launch;
    const unsigned char *packed;
    int warp, chunk;
    unsigned char *rows;
    Arrivals *weight_arrivals, *row_arrivals; /* by stage */
    Position ahead;

    __forceinline__ Pipeline(const StarlingRowLaunch &own_launch, int own_warp, int own_chunk,
                             const unsigned char *weights)
        : launch(own_launch), packed(weights), warp(own_warp), chunk(own_chunk),
          ahead(launch.view, chunk)
    {
        __shared__ Arrivals arrivals[1 + STARLING_WARPS][STAGES];
        weight_arrivals = arrivals[0];
        row_arrivals = arrivals[1 + warp];
        rows = weights_in(STAGES - 1) + STARLING_STAGE_WEIGHT_BYTES +
               warp * STAGES * STARLING_STAGE_ROW_BYTES;
    }

    static __forceinline__ unsigned char *weights_in(int stage)
    {
        return shared_memory() + (STARLING_SLICED ? stage * STARLING_STAGE_WEIGHT_BYTES : 0);
    }

    __forceinline__ void start_weights(int stage, int slice)
    {
        if (warp || !is_elected())
            return;
        weight_arrivals[stage].expect(STARLING_STAGE_WEIGHT_BYTES);
        weight_arrivals[stage].copy(weights_in(stage), packed + slice * PACKED_SLICE,
                                    STARLING_STAGE_WEIGHT_BYTES);
    }

    /* A stage without rows has no round. None with rows comes after it. */
    __forceinline__ void start_whole_rows(unsigned char *stage, long long start, int count)
    {
        Arrivals &arrivals = row_arrivals[ahead.stage];
        if (!count || !is_elected())
            return;
        if (__builtin_expect(count == STAGE_ROWS, 1)) {
            arrivals.expect(STAGE_OFFSET<COLUMNS>);
            each_staged_column(launch, start,
                               [&](int offset, const unsigned char *from, int bytes) {
                                   arrivals.copy(stage + offset, from, STAGE_ROWS * bytes);
                               });
            return;
        }
        const auto rounded = [&](int bytes) { return (count * bytes + 15) / 16 * 16; };
        int all = 0;
        each_staged_column(launch, start, [&](int, auto, int bytes) { all += rounded(bytes); });
        arrivals.expect(all);
        each_staged_column(launch, start, [&](int offset, const unsigned char *from, int bytes) {
            arrivals.copy(stage + offset, from, rounded(bytes));
        });
    }

    /* Call this once for each stage that has arrived. It reuses the one before that, whose weights
     * all the warps are done with once they have come here. */
    __forceinline__ void start_next()
    {
        if (ahead.place < launch.view.chunk_strips) {
            unsigned char *const stage = rows + ahead.stage * STARLING_STAGE_ROW_BYTES;
            const long long start = ahead.strip.start + ahead.row;
            if constexpr (STARLING_SLICED) {
                Copier<STARLING_WARP>{(int)threadIdx.x % STARLING_WARP}.copy_rows(
                    launch, stage, start, ahead.rows(), ahead.slice);
                __syncthreads();
                start_weights(ahead.stage, ahead.slice);
            } else {
                start_whole_rows(stage, start, ahead.rows());
            }
            ahead.advance(launch.view, chunk);
        }
        if (STARLING_SLICED)
            group_copies();
    }

    __forceinline__ void open()
    {
        if (is_elected()) {
#pragma unroll
            for (int stage = 0; stage < STAGES; stage++) {
                if (!STARLING_SLICED)
                    row_arrivals[stage].open();
                if (!warp && (STARLING_SLICED || !stage))
                    weight_arrivals[stage].open();
            }
        }
        show_to_bulk_copies();
        __syncthreads();
        if (!STARLING_SLICED)
            start_weights(0, 0);
#pragma unroll 1
        for (int i = 1; i < STAGES; i++)
            start_next();
    }

    __forceinline__ void await_weights() const
    {
        if (!STARLING_SLICED)
            weight_arrivals->await(0);
    }

    __forceinline__ Stage await(const Position &at) const
    {
        if (STARLING_SLICED || at.rows())
            (STARLING_SLICED ? weight_arrivals : row_arrivals)[at.stage].await(at.is_odd);
        if (STARLING_SLICED)
            finish_groups<STAGES - 2>();
        __syncwarp();
        return {rows + at.stage * STARLING_STAGE_ROW_BYTES, at.strip.start + at.row};
    }
};

extern "C" __global__ void __launch_bounds__(STARLING_WARPS *STARLING_WARP, STARLING_SCAN_BLOCKS)
    starling_scan(const __grid_constant__ StarlingRowLaunch launch)
{
    const StarlingView &view = launch.view;
    const int lane = (int)threadIdx.x % STARLING_WARP;
    const int warp = from_lane((int)threadIdx.x / STARLING_WARP, 0);

    /* Neighbouring blocks take the same rows, so that all but one find them in the L2 cache. */
    const int groups = (launch.count + GROUP_PARTICLES - 1) / GROUP_PARTICLES;
    const int group = (int)blockIdx.x % groups;
    const int place = launch.first + (int)blockIdx.x / groups * launch.row_lanes + warp;
    const int chunk = from_lane(place < launch.last ? starling_chunk(&launch, place) : -1, 0);
    const int first_slot = group * GROUP_PARTICLES + lane % 4 * PER_THREAD;

    Pipeline pipeline(launch, warp, chunk, packed_weights(launch, group));
    Position at = pipeline.ahead;
    pipeline.open();

    Buffers buffered;
    Counters counters = {launch, buffered, first_slot, {}};
    counters.open(chunk);
    StripSums strip = {.counters = counters};
    Rest<STARLING_WARP / 4, 4> rest(strip, first_slot);
    WarpgroupSums part = {}, parts = {};
    const WarpgroupSums &sums = HAS_PARTS ? parts : part;
    pipeline.await_weights();
#pragma unroll 1
    while (at.place < view.chunk_strips) {
        const Stage stage = pipeline.await(at);
        const int count = at.rows();
#pragma unroll 1
        for (int first = 0; first < STAGE_ROWS; first += WARP_ROWS) {
            const int row = first + row_of_quad(lane);
            part.start_all(stage, row, at.slice, pipeline.weights_in(at.stage));
            if (!first)
                pipeline.start_next();
            part.finish();
            const bool is_last = at.slice == STEPS - 1;
            if (HAS_PARTS && (is_last || (at.slice + 1) % SLICES_A_PART == 0))
                parts.add(part);
            if (!is_last)
                continue;
            rest.add_rows(stage, row, 8, count,
                          [&](int k, int pair, int own) { return sums.sum(k, pair, own); });
            parts = {};
        }
        if (at.advance(view, chunk))
            rest.end_strip();
    }
    rest.close(chunk);
}
