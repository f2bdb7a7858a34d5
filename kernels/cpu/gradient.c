/* The CPU kernel that sums a gradient over the rows; see kernels/common/weights.h. It is included
 * after kernels/cpu/rows.c. Each lane has sums of its own, which are added in double after a strip.
 */

typedef struct StarlingGradientScratch {
    StarlingBlock blocks[STARLING_BLOCKS];
    _Alignas(32) real values[STARLING_TOTAL_COUNT][STARLING_LANES];
    _Alignas(32) real counts[STARLING_TOTAL_COUNT][STARLING_LANES];
    _Alignas(32) real sums[STARLING_INPUTS + 1][STARLING_LANES];
    StarlingSlot slots[STARLING_ROW_SLOTS + 1][STARLING_LANES];
} StarlingGradientScratch;

const long long starling_gradient_scratch_bytes = sizeof(StarlingGradientScratch);

/* Adds a block's rows to the sums. `counts` stands in for the block's own. */
__attribute__((flatten, noinline)) static void
starling_add_block_gradient(const real *restrict input, const StarlingBlock *restrict block,
                            const StarlingSeeds *restrict seeds, const real *restrict counts,
                            real *restrict sums, StarlingSlot *restrict slots)
{
#pragma GCC ivdep
#pragma GCC unroll 1
    for (int lane = 0; lane < STARLING_LANES; lane++) {
        STARLING_SPARE_ROW(spare);
        starling_add_row_gradient(input, starling_lane_row(block, lane, spare), seeds,
                                  counts + lane, STARLING_LANES, sums + lane, slots + lane,
                                  STARLING_LANES);
    }
}

/* As starling_weigh_row, for a block. `values` is scratch memory. */
__attribute__((flatten, noinline, unused)) static int
starling_weigh_block(const real *restrict input, const StarlingBlock *restrict block,
                     const StarlingSeeds *restrict seeds, real *restrict values,
                     real *restrict counts, StarlingNeighbours *restrict neighbours)
{
#pragma GCC ivdep
#pragma GCC unroll 1
    for (int lane = 0; lane < STARLING_LANES; lane++) {
        STARLING_SPARE_ROW(spare);
        real own[STARLING_TOTAL_COUNT];
        starling_row_values(input, starling_lane_row(block, lane, spare), own);
        STARLING_UNROLLED
        for (int total = 0; total < STARLING_TOTAL_COUNT; total++)
            values[total * STARLING_LANES + lane] = own[total];
    }
    int has_part = 0;
    __builtin_memcpy(counts, block->counts, sizeof block->counts);
    STARLING_ROLLED
    for (int lane = 0; lane < STARLING_LANES; lane++)
        has_part |=
            starling_weigh_row(seeds, values + lane, counts + lane, STARLING_LANES, neighbours);
    return has_part;
}

static void starling_add_strip_gradient(const StarlingRowLaunch *launch, int band, long long item,
                                        StarlingGradientScratch *work, int blocks, double *sums)
{
    const StarlingSeeds seeds = starling_seeds(launch, item, band);
    const real *input = (const real *)launch->inputs + item * STARLING_INPUT_PITCH;
    int has_sums = 0;
    for (const StarlingBlock *block = work->blocks; block < work->blocks + blocks; block++) {
        if (STARLING_ORDERED_TOTALS &&
            !starling_weigh_block(input, block, &seeds, *work->values, *work->counts,
                                  (StarlingNeighbours *)(sums + STARLING_INPUTS + 1)))
            continue;
        if (!has_sums++)
            __builtin_memset(work->sums, 0, sizeof work->sums);
        starling_add_block_gradient(input, block, &seeds,
                                    STARLING_ORDERED_TOTALS ? *work->counts : *block->counts,
                                    *work->sums, *work->slots);
    }
    STARLING_ROLLED
    for (int i = 0; has_sums && i <= STARLING_INPUTS; i++)
        for (int lane = 0; lane < STARLING_LANES; lane++)
            sums[i] += work->sums[i][lane];
}

/* Works on one band, and on gradients first to last - 1. */
void starling_gradient(const StarlingRowLaunch *launch, int band, int first, int last,
                       void *scratch)
{
    StarlingGradientScratch *work = scratch;
    const StarlingStripRange strips = starling_band_strips(launch, band);
    for (long long strip = strips.first; strip < strips.end; strip++) {
        const int blocks = starling_fill(launch, strip, work->blocks);
        STARLING_ROLLED
        for (long long item = first; blocks && item < last; item++)
            starling_add_strip_gradient(launch, band, item, work, blocks,
                                        starling_band_gradient(launch, band, item));
    }
}
