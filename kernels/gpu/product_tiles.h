/* A warp's matrix product in product_scan.cu, and the order in which it wants the weights.
 *
 * Four neighbouring threads, a quad, have the same PER_THREAD particles. In each tile of eight rows
 * a thread gets their sums for two: the row with its own number in the quad, and the fourth after.
 */

enum {
    PARTICLE_TILES = PER_THREAD / 2,
    WARP_PARTICLES = PARTICLE_TILES * STARLING_TILE_PARTICLES,
    ROW_TILES = STARLING_ROW_TILES,
    RUN = STARLING_TENSOR_CORES ? 4 * PIECE : PIECE, /* the factors that are multiplied at once */
    RUNS = (STARLING_VECTOR_LENGTH + RUN - 1) / RUN,
    /* A warp's packed weights are by run, weight vector and tile of particles. */
    PACKED_TILE = RUN * STARLING_TILE_PARTICLES * sizeof(real) * (1 + STARLING_TENSOR_CORES),
    PACKED_RUN = WEIGHT_VECTORS * PARTICLE_TILES * PACKED_TILE,
    PACKED_SLICE = SLICE / RUN * PACKED_RUN
};

__forceinline__ unsigned char *packed_weights(const StarlingRowLaunch &launch, int group)
{
    return (unsigned char *)launch.products.packed +
           (long long)group * VECTOR_SLICES * PACKED_SLICE;
}

__forceinline__ int packed_tile(int run, int vector, int tile)
{
    return run * PACKED_RUN + (vector * PARTICLE_TILES + tile) * PACKED_TILE;
}

/* By row tile, particle tile and pair, and then by particle and row. */
typedef real TileSums[ROW_TILES][PARTICLE_TILES][STARLING_PAIR_COUNT][4];

#if STARLING_TENSOR_CORES

/* By step of a run. */
struct WeightTile {
    Aligned<unsigned, 4> high[2], small[2];

    __forceinline__ void load(const unsigned char *tile, int lane)
    {
        const Aligned<unsigned, 4> *words = (const Aligned<unsigned, 4> *)tile + lane;
#pragma unroll
        for (int step = 0; step < 2; step++) {
            small[step] = words[step * STARLING_WARP];
            high[step] = words[(2 + step) * STARLING_WARP];
        }
    }
};

/* `particle` is the first or the second of a quad's in the tile, and `k` is within the run. */
__forceinline__ void pack_weight(unsigned char *tile, int quad, int particle, int k, float weight)
{
    const SplitFloat parts = split<true>(weight);
    const int lane = 4 * quad + k / PIECE, step = k % PIECE / 2;
    unsigned *const word =
        (unsigned *)tile + 4 * (step * STARLING_WARP + lane) + k % 2 * 2 + particle;
    word[0] = parts.small;
    word[4 * 2 * STARLING_WARP] = parts.high;
}

struct FactorTile : SplitPiece {
    __forceinline__ void load(const Stage &stage, int vector, int first_row, int run, int lane)
    {
        const Piece piece = piece_in_run(stage, vector, first_row + row_of_quad(lane), run);
#pragma unroll
        for (int i = 0; i < PIECE; i++) {
            const SplitFloat parts = split<false>(piece.at[i]);
            high[i] = parts.high;
            small[i] = parts.small;
        }
    }
};

/* Adds the products of `count` runs to `sums`, the small ones first. */
__forceinline__ void multiply_tiles(float *sums, const WeightTile *weights,
                                    const FactorTile *factors, int count)
{
    float own[4] = {};
#pragma unroll
    for (int step = 0; step < 2 * count; step++)
        multiply_bf16(own, weights[step / 2].small[step % 2].at,
                      factors[step / 2].small + step % 2 * 2);
#pragma unroll
    for (int step = 0; step < 2 * count; step++)
        multiply_tf32(own, weights[step / 2].high[step % 2].at,
                      factors[step / 2].high + step % 2 * 2);
#pragma unroll
    for (int i = 0; i < 4; i++)
        sums[i] += own[i];
}

#else

struct WeightTile {
    Piece of[2];

    __forceinline__ void load(const unsigned char *tile, int lane)
    {
        of[0] = ((const Piece *)tile)[lane / 4];
        of[1] = ((const Piece *)tile)[lane / 4 + STARLING_WARP / 4];
    }
};

__forceinline__ void pack_weight(unsigned char *tile, int quad, int particle, int k, real weight)
{
    ((Piece *)tile)[quad + particle * STARLING_WARP / 4].at[k] = weight;
}

struct FactorTile {
    Piece of[2];

    __forceinline__ void load(const Stage &stage, int vector, int first_row, int run, int lane)
    {
#pragma unroll
        for (int i = 0; i < 2; i++)
            of[i] =
                stage.piece(vector, first_row + lane % 4 + 4 * i, run * RUN, 0, (run + 1) * RUN);
    }
};

__forceinline__ void multiply_tiles(real *sums, const WeightTile *weights,
                                    const FactorTile *factors, int)
{
#pragma unroll
    for (int k = 0; k < PIECE; k++)
#pragma unroll
        for (int i = 0; i < 4; i++)
            sums[i] = fused_product(weights->of[i / 2].at[k], factors->of[i % 2].at[k], sums[i]);
}

#endif

/* Adds `count` runs from `run` on, for ROW_TILES from `first_row` on. `weights(vector, tile)` gives
 * those runs' WeightTiles. */
template <int MOST_RUNS, class Weights>
__forceinline__ void multiply_runs(TileSums &sums, const Stage &stage, int first_row, int run,
                                   int count, int lane, Weights weights)
{
#pragma unroll
    for (int u = 0; u < ROW_VECTORS; u++) {
        FactorTile factors[ROW_TILES][MOST_RUNS];
#pragma unroll
        for (int i = 0; i < ROW_TILES * count; i++)
            factors[i / count][i % count].load(
                stage, u, first_row + i / count * STARLING_TILE_OF_ROWS, run + i % count, lane);
#pragma unroll
        for (int i = 0; i < WEIGHT_VECTORS * PARTICLE_TILES; i++) {
            const int v = i / PARTICLE_TILES, m = i % PARTICLE_TILES, pair = starling_pair(u, v);
            if (pair < 0)
                continue;
            const WeightTile *own = weights(v, m);
#pragma unroll
            for (int n = 0; n < ROW_TILES; n++)
                multiply_tiles(sums[n][m][pair], own, factors[n], count);
        }
    }
}

/* Puts the weights of the particle at `slot` in their places. All of a block's threads call this.
 */
__forceinline__ void pack_weights(const StarlingRowLaunch &launch, int slot, const real *weights)
{
    unsigned char *const packed = packed_weights(launch, slot / WARP_PARTICLES);
    const int quad = slot % WARP_PARTICLES / PER_THREAD, own = slot % PER_THREAD;
    constexpr int LENGTH = VECTOR_SLICES * SLICE;
    for (int i = (int)threadIdx.x; i < WEIGHT_VECTORS * LENGTH; i += (int)blockDim.x) {
        const int vector = i / LENGTH, k = i % LENGTH;
        pack_weight(packed + packed_tile(k / RUN, vector, own / 2), quad, own % 2, k % RUN,
                    weights[vector * STARLING_VECTOR_PITCH + k]);
    }
}
