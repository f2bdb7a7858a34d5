/* The CPU kernel that sums the normal equations of a Jacobian; see StarlingBandSums. It is included
 * after kernels/cpu/rows.c, and extends its scratch memory. */

enum {
    STARLING_WIDTH =
        DIM < STARLING_MOST_COLUMNS_A_JACOBIAN ? DIM : STARLING_MOST_COLUMNS_A_JACOBIAN,
    STARLING_STRIP_ROWS = STARLING_BLOCKS * STARLING_LANES
};

typedef double StarlingColumns[STARLING_WIDTH + 1][STARLING_STRIP_ROWS];

#if STARLING_EXACT_JACOBIAN

enum { STARLING_JACOBIAN_INPUTS = STARLING_PREPARED ? STARLING_WIDTH + 1 : 1 };

typedef StarlingGradientScratch StarlingColumnScratch;

/* Lanes past the end of the rows give zeros. */
static void starling_fill_columns(const real *inputs, const int *table, StarlingColumnScratch *work,
                                  int blocks, StarlingColumns columns)
{
    static const StarlingSeeds UNIT = {{1}};
    for (int i = 0; i < blocks; i++) {
        __builtin_memset(work->sums, 0, sizeof work->sums);
        starling_add_block_gradient(inputs, work->blocks + i, &UNIT, *work->blocks[i].counts,
                                    *work->sums, *work->slots);
        STARLING_ROLLED
        for (int column = 0; column < STARLING_WIDTH; column++) {
            STARLING_ROLLED
            for (int lane = 0; lane < STARLING_LANES; lane++)
                columns[column][i * STARLING_LANES + lane] = starling_exact_column(
                    inputs, table, column, *work->sums + lane, STARLING_LANES);
        }
        /* With a weight of 1, the weighted value is the residual. */
        for (int lane = 0; lane < STARLING_LANES; lane++)
            columns[STARLING_WIDTH][i * STARLING_LANES + lane] = work->sums[STARLING_INPUTS][lane];
    }
}

#else

enum { STARLING_JACOBIAN_INPUTS = 2 * STARLING_WIDTH + 1 };

typedef struct StarlingColumnScratch {
    StarlingBlock blocks[STARLING_BLOCKS];
    real residuals[STARLING_JACOBIAN_INPUTS][STARLING_STRIP_ROWS];
} StarlingColumnScratch;

/* Lanes past the end of the rows give zeros. */
__attribute__((flatten, noinline)) static void
starling_residuals(const real *restrict input, const StarlingBlock *restrict blocks, int count,
                   real *restrict residuals)
{
    for (int i = 0; i < count; i++) {
#pragma GCC ivdep
#pragma GCC unroll 1
        for (int lane = 0; lane < STARLING_LANES; lane++) {
            STARLING_SPARE_ROW(spare);
            const real residual = term(input, starling_lane_row(blocks + i, lane, spare));
            residuals[i * STARLING_LANES + lane] =
                starling_select(blocks[i].counts[0][lane] != 0, residual, 0);
        }
    }
}

static void starling_fill_columns(const real *inputs, const int *table, StarlingColumnScratch *work,
                                  int blocks, StarlingColumns columns)
{
    for (int point = 0; point < table[0]; point++)
        starling_residuals(inputs + (long long)point * STARLING_INPUT_PITCH, work->blocks, blocks,
                           work->residuals[point]);
    for (int column = 0; column < STARLING_WIDTH; column++) {
        const real *below = work->residuals[table[1 + 2 * column]],
                   *above = work->residuals[table[2 + 2 * column]];
        for (int row = 0; row < blocks * STARLING_LANES; row++)
            columns[column][row] = (double)above[row] - (double)below[row];
    }
    for (int row = 0; row < blocks * STARLING_LANES; row++)
        columns[STARLING_WIDTH][row] = work->residuals[0][row];
}

#endif

typedef struct StarlingJacobianScratch {
    StarlingColumnScratch own;
    StarlingColumns columns;
} StarlingJacobianScratch;

const long long starling_jacobian_scratch_bytes = sizeof(StarlingJacobianScratch);

#if STARLING_STAGED

__attribute__((noinline)) static double starling_dot(const double *restrict a,
                                                     const double *restrict b, int blocks)
{
    double sums[STARLING_LANES] = {0}, sum = 0;
    for (int i = 0; i < blocks; i++)
        for (int lane = 0; lane < STARLING_LANES; lane++)
            sums[lane] += a[i * STARLING_LANES + lane] * b[i * STARLING_LANES + lane];
    for (int lane = 0; lane < STARLING_LANES; lane++)
        sum += sums[lane];
    return sum;
}

static void starling_add_products(StarlingColumns columns, int blocks, double *sums)
{
    for (int first = 0; first <= STARLING_WIDTH; first++)
        for (int second = 0; second <= first; second++)
            *sums++ += starling_dot(columns[first], columns[second], blocks);
}

#else

/* A strip has few wide rows, so the vectors run along a row of the triangle. */
static void starling_add_products(StarlingColumns columns, int rows, double *restrict sums)
{
    for (int row = 0; row < rows; row++) {
        double values[STARLING_WIDTH + 1];
        for (int column = 0; column <= STARLING_WIDTH; column++)
            values[column] = columns[column][row];
#pragma GCC unroll 1
        for (int first = 0; first <= STARLING_WIDTH; first++)
            for (int second = 0; second <= first; second++)
                sums[starling_triangle(first) + second] += values[first] * values[second];
    }
}

#endif

/* Works on one band, and on Jacobians first to last - 1. */
void starling_jacobian(const StarlingRowLaunch *launch, int band, int first, int last,
                       void *scratch)
{
    StarlingJacobianScratch *work = scratch;
    const StarlingStripRange strips = starling_band_strips(launch, band);
    for (long long strip = strips.first; strip < strips.end; strip++) {
        const int blocks = starling_fill(launch, strip, work->own.blocks);
        for (long long jacobian = first; blocks && jacobian < last; jacobian++) {
            starling_fill_columns((const real *)launch->inputs +
                                      jacobian * STARLING_JACOBIAN_INPUTS * STARLING_INPUT_PITCH,
                                  (const int *)launch->sums.parameters +
                                      jacobian * (2 * STARLING_WIDTH + 1),
                                  &work->own, blocks, work->columns);
            starling_add_products(
                work->columns, blocks,
                launch->sums.sums +
                    ((long long)(band - launch->first_band) * launch->count + jacobian) *
                        starling_triangle(STARLING_WIDTH + 1));
        }
    }
}
