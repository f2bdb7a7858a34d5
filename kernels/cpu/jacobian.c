/* The CPU kernel that sums the normal equations of a finite-difference Jacobian; see
 * StarlingJacobians. It is included after kernels/cpu/rows.c, and extends its scratch memory. */

typedef struct StarlingJacobianScratch {
    StarlingBlock blocks[STARLING_BLOCKS];
    real residuals[2 * DIM + 1][STARLING_BLOCKS * STARLING_LANES];
    double columns[DIM + 1][STARLING_BLOCKS * STARLING_LANES];
} StarlingJacobianScratch;

const long long starling_jacobian_scratch_bytes = sizeof(StarlingJacobianScratch);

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

static void starling_add_strip(const real *inputs, const int *table, StarlingJacobianScratch *work,
                               int blocks, double *sums)
{
    for (int point = 0; point < table[0]; point++)
        starling_residuals(inputs + (long long)point * STARLING_INPUT_PITCH, work->blocks, blocks,
                           work->residuals[point]);
    for (int column = 0; column < DIM; column++) {
        const real *below = work->residuals[table[1 + 2 * column]],
                   *above = work->residuals[table[2 + 2 * column]];
        for (int row = 0; row < blocks * STARLING_LANES; row++)
            work->columns[column][row] = (double)above[row] - (double)below[row];
    }
    for (int row = 0; row < blocks * STARLING_LANES; row++)
        work->columns[DIM][row] = work->residuals[0][row];
    for (int first = 0; first <= DIM; first++)
        for (int second = 0; second <= first; second++)
            *sums++ += starling_dot(work->columns[first], work->columns[second], blocks);
}

/* Works on one band, and on Jacobians first to last - 1. */
void starling_jacobian(const StarlingRowLaunch *launch, int band, int first, int last,
                       void *scratch)
{
    const StarlingView *view = &launch->view;
    StarlingJacobianScratch *work = scratch;
    const long long start = max(launch->first, band * view->band_chunks);
    const long long end = min(launch->last, (band + 1) * view->band_chunks);
    for (long long strip = start * view->chunk_strips; strip < end * view->chunk_strips; strip++) {
        const int blocks = starling_fill(launch, strip, work->blocks);
        for (long long jacobian = first; blocks && jacobian < last; jacobian++)
            starling_add_strip(
                (const real *)launch->inputs + jacobian * (2 * DIM + 1) * STARLING_INPUT_PITCH,
                launch->jacobians.tables + jacobian * (2 * DIM + 1), work, blocks,
                launch->jacobians.sums +
                    ((long long)(band - launch->first_band) * launch->count + jacobian) *
                        starling_triangle(DIM + 1));
    }
}
