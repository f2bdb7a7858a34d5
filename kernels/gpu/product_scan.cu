/* The GPU kernel that scans the rows with a term that is rewritten around its sums of products.
 * Hopper cards have warpgroup_scan.cu in its place, where the term suits that.
 *
 * A block is `lanes` warps of particles by `row_lanes` warps of rows, and each row lane has a
 * chunk. A warp multiplies its particles' weights by a few tiles of rows, and runs the rest of the
 * term on the sums where they are, in its threads' registers. Those threads keep the totals too. So
 * a point's cost depends neither on the shape of the block nor on the other points.
 *
 * A few short weight vectors stay in registers. A few long ones pass through shared memory, a slice
 * at a time, beside the rows' slices. Many are read through the cache. */
#include "kernels/gpu/product_tiles.h"

enum { ROWS_AT_ONCE = ROW_TILES * STARLING_TILE_OF_ROWS };

static_assert(STARLING_STAGE_WEIGHT_BYTES ==
                  (STARLING_WEIGHT_PLACE == STARLING_IN_SHARED ? PACKED_SLICE : 0),
              "src/compile/product_tuning.c has another size of the weights");

/* A warp's weights, and its product with them. */
struct Weights {
    const unsigned char *packed;
    int lane;
#if STARLING_WEIGHT_PLACE == STARLING_IN_REGISTERS
    WeightTile tiles[WEIGHT_VECTORS][PARTICLE_TILES][RUNS];

    __forceinline__ void load()
    {
#pragma unroll
        for (int i = 0; i < WEIGHT_VECTORS * PARTICLE_TILES; i++)
#pragma unroll
            for (int run = 0; run < RUNS; run++)
                tiles[i / PARTICLE_TILES][i % PARTICLE_TILES][run].load(
                    packed + packed_tile(run, i / PARTICLE_TILES, i % PARTICLE_TILES), lane);
    }

    __forceinline__ void multiply(TileSums &sums, const Stage &stage, int first_row, int,
                                  const unsigned char *) const
    {
#pragma unroll
        for (int run = 0; run < RUNS; run += 2)
            multiply_runs<2>(sums, stage, first_row, run, min(RUNS - run, 2), lane,
                             [&](int vector, int tile) { return tiles[vector][tile] + run; });
    }
#else
    __forceinline__ void load()
    {
    }

    __forceinline__ void multiply(TileSums &sums, const Stage &stage, int first_row, int slice,
                                  const unsigned char *staged) const
    {
        constexpr int COUNT = STARLING_SLICED ? SLICE / RUN : RUNS;
        const unsigned char *from =
            STARLING_WEIGHT_PLACE == STARLING_IN_SHARED ? staged : packed + slice * PACKED_SLICE;
#pragma unroll 1
        for (int i = 0; i < COUNT; i++) {
            const int run = slice * COUNT + i;
            if (RUNS % COUNT && run >= RUNS)
                break;
            WeightTile own;
            multiply_runs<1>(sums, stage, first_row, run, 1, lane, [&](int vector, int tile) {
                own.load(from + packed_tile(i, vector, tile), lane);
                return &own;
            });
        }
    }
#endif
};

/* Adding to a negative zero changes nothing, so the compiler leaves the first addition out. */
__forceinline__ void clear_sums(TileSums &sums)
{
#pragma unroll
    for (int i = 0; i < (int)(sizeof sums / sizeof(real)); i++)
        (&sums[0][0][0][0])[i] = (real)-0.0;
}

/* The threads of a quad have the same particles. */
typedef Rest<4, 1> QuadRest;

/* Runs the rest on `sums`, which start at row `first` of the stage's `count`. The tiles move to the
 * front in turn, so the code has one copy of the rest for them all. */
__forceinline__ void add_tiles(QuadRest &rest, TileSums &sums, const Stage &stage, int first,
                               int count)
{
    constexpr int TILE = sizeof *sums / sizeof(real);
#pragma unroll 1
    for (int n = 0; n < ROW_TILES; n++) {
        rest.add_rows(
            stage, first + n * STARLING_TILE_OF_ROWS + (int)threadIdx.x % 4, 4, count,
            [&](int k, int pair, int row) { return sums[0][k / 2][pair][k % 2 * 2 + row]; });
#pragma unroll
        for (int i = 0; i < (ROW_TILES - 1) * TILE; i++)
            (&sums[0][0][0][0])[i] = (&sums[0][0][0][0])[i + TILE];
    }
}

/* Shared memory is the stages of each row lane, and then those of each lane's weights. */
extern "C" __global__ void __launch_bounds__(STARLING_WARPS *STARLING_WARP, STARLING_SCAN_BLOCKS)
    starling_scan(const __grid_constant__ StarlingRowLaunch launch)
{
    const StarlingView &view = launch.view;
    const int lane = (int)threadIdx.x % STARLING_WARP;
    const int warp = from_lane((int)threadIdx.x / STARLING_WARP, 0);
    const int particle_lane = warp % launch.lanes, row_lane = warp / launch.lanes;

    /* Neighbouring blocks take the same rows, so that all but one find them in the L2 cache. */
    const int groups = (launch.count + WARP_PARTICLES - 1) / WARP_PARTICLES;
    const int blocks = (groups + launch.lanes - 1) / launch.lanes;
    const int group = (int)blockIdx.x % blocks * launch.lanes + particle_lane;
    const int place = launch.first + (int)blockIdx.x / blocks * launch.row_lanes + row_lane;
    const int chunk = place < launch.last ? starling_chunk(&launch, place) : -1;
    const int first_slot = group * WARP_PARTICLES + lane / 4 * PER_THREAD;
    const int read_group = min(group, groups - 1);

    unsigned char *const rows = shared_memory() + row_lane * STAGES * STARLING_STAGE_ROW_BYTES;
    unsigned char *const staged_weights = shared_memory() +
                                          launch.row_lanes * STAGES * STARLING_STAGE_ROW_BYTES +
                                          particle_lane * STAGES * STARLING_STAGE_WEIGHT_BYTES;
    const Copier<0> row_copier = {particle_lane * STARLING_WARP + lane,
                                  launch.lanes * STARLING_WARP};
    const Copier<0> weight_copier = {row_lane * STARLING_WARP + lane,
                                     launch.row_lanes * STARLING_WARP};
    Weights weights = {packed_weights(launch, read_group), lane};

    Position ahead(view, chunk), at = ahead;
    const auto start_stage = [&] {
        if (ahead.place < view.chunk_strips) {
            row_copier.copy_rows(launch, rows + ahead.stage * STARLING_STAGE_ROW_BYTES,
                                 ahead.strip.start + ahead.row, ahead.rows(), ahead.slice);
            if (STARLING_STAGE_WEIGHT_BYTES)
                weight_copier.copy(staged_weights + ahead.stage * STARLING_STAGE_WEIGHT_BYTES,
                                   weights.packed + ahead.slice * PACKED_SLICE, PACKED_SLICE);
            ahead.advance(view, chunk);
        }
        group_copies();
    };
#pragma unroll 1
    for (int i = 1; i < STAGES; i++)
        start_stage();

    Buffers buffered;
    Counters counters = {launch, buffered, first_slot, {}};
    counters.open(chunk);
    StripSums strip = {.counters = counters};
    QuadRest rest(strip, read_group * WARP_PARTICLES + lane / 4 * PER_THREAD);
    weights.load();

    TileSums sums;
    clear_sums(sums);
#pragma unroll 1
    while (at.place < view.chunk_strips) {
        finish_groups<STAGES - 2>();
        __syncthreads();
        start_stage();
        const Stage stage = {rows + at.stage * STARLING_STAGE_ROW_BYTES, at.strip.start + at.row};
        const int count = group < groups ? at.rows() : 0;
#pragma unroll 1
        for (int first = 0; first < STAGE_ROWS && first < count; first += ROWS_AT_ONCE) {
            if (!STARLING_SLICED)
                clear_sums(sums);
            weights.multiply(sums, stage, first, at.slice,
                             staged_weights + at.stage * STARLING_STAGE_WEIGHT_BYTES);
            if (at.slice < STEPS - 1)
                break;
            add_tiles(rest, sums, stage, first, count);
            if (STARLING_SLICED)
                clear_sums(sums);
        }
        if (at.advance(view, chunk))
            rest.end_strip();
    }
    rest.close(chunk);
}
