/* The CPU kernel that sums the normal equations of a Jacobian; see StarlingBandSums. It is included
 * after kernels/cpu/rows.c, and extends its scratch memory. */

/* A panel has one residual of each row of a block. The columns hold the panels of as many blocks as
 * fill a strip, and of at least one. */
enum {
    STARLING_WIDTH = STARLING_JACOBIAN_WIDTH,
    STARLING_PRODUCTS = (STARLING_WIDTH + 1) * (STARLING_WIDTH + 2) / 2,
    STARLING_BLOCKS_AT_ONCE =
        STARLING_RESIDUALS < STARLING_BLOCKS ? STARLING_BLOCKS / STARLING_RESIDUALS : 1,
    STARLING_COLUMN_LENGTH = STARLING_BLOCKS_AT_ONCE * STARLING_RESIDUALS * STARLING_LANES
};

typedef double StarlingColumns[STARLING_WIDTH + 1][STARLING_COLUMN_LENGTH];

#if STARLING_EXACT_JACOBIAN

enum { STARLING_JACOBIAN_INPUTS = STARLING_PREPARED ? STARLING_WIDTH + 1 : 1 };

typedef StarlingGradientScratch StarlingColumnScratch;

/* Lanes past the end of the rows give zeros. */
static void starling_fill_columns(const real *inputs, const int *table, StarlingColumnScratch *work,
                                  const StarlingBlock *first, int blocks, StarlingColumns columns)
{
    static const StarlingSeeds UNIT = {{1}};
    for (int i = 0; i < blocks; i++) {
        __builtin_memset(work->sums, 0, sizeof work->sums);
        starling_add_block_gradient(inputs, first + i, &UNIT, *first[i].counts, *work->sums,
                                    *work->slots);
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
    real residuals[STARLING_JACOBIAN_INPUTS][STARLING_COLUMN_LENGTH];
} StarlingColumnScratch;

/* Lanes past the end of the rows give zeros. */
__attribute__((flatten, noinline)) static void
starling_residuals(const real *restrict input, const StarlingBlock *restrict blocks, int count,
                   real *restrict values)
{
    for (int i = 0; i < count; i++) {
#pragma GCC ivdep
#pragma GCC unroll 1
        for (int lane = 0; lane < STARLING_LANES; lane++) {
            STARLING_SPARE_ROW(spare);
            real out[STARLING_RESIDUALS];
            starling_row_residuals(input, starling_lane_row(blocks + i, lane, spare), out);
            for (int k = 0; k < STARLING_RESIDUALS; k++)
                values[(i * STARLING_RESIDUALS + k) * STARLING_LANES + lane] =
                    starling_select(blocks[i].counts[0][lane] != 0, out[k], 0);
        }
    }
}

static void starling_fill_columns(const real *inputs, const int *table, StarlingColumnScratch *work,
                                  const StarlingBlock *first, int blocks, StarlingColumns columns)
{
    for (int point = 0; point < table[0]; point++)
        starling_residuals(inputs + (long long)point * STARLING_INPUT_PITCH, first, blocks,
                           work->residuals[point]);
    for (int column = 0; column < STARLING_WIDTH; column++) {
        const real *below = work->residuals[table[1 + 2 * column]],
                   *above = work->residuals[table[2 + 2 * column]];
        for (int row = 0; row < blocks * STARLING_RESIDUALS * STARLING_LANES; row++)
            columns[column][row] = (double)above[row] - (double)below[row];
    }
    for (int row = 0; row < blocks * STARLING_RESIDUALS * STARLING_LANES; row++)
        columns[STARLING_WIDTH][row] = work->residuals[0][row];
}

#endif

typedef struct StarlingJacobianScratch {
    StarlingColumnScratch own;
    StarlingColumns columns;
} StarlingJacobianScratch;

const long long starling_jacobian_scratch_bytes = sizeof(StarlingJacobianScratch);

static void starling_measure_columns(StarlingColumns columns, int length, int measure)
{
    for (int i = 0; i < length; i++) {
        int has_slope = 0;
        for (int column = 0; column < STARLING_WIDTH; column++)
            has_slope |= columns[column][i] != 0;
        const StarlingMeasured measured = starling_measure(
            STARLING_LOSS, STARLING_LOSS_SCALE, measure, columns[STARLING_WIDTH][i], has_slope);
        columns[STARLING_WIDTH][i] = measured.value;
        for (int column = 0; STARLING_LOSS && column < STARLING_WIDTH; column++)
            columns[column][i] *= measured.factor;
    }
}

/* Of one residual. The vectors run along a row of the triangle. */
STARLING_INLINE void starling_add_triangle(StarlingColumns columns, int index,
                                           double *restrict sums)
{
    double values[STARLING_WIDTH + 1];
    for (int column = 0; column <= STARLING_WIDTH; column++)
        values[column] = columns[column][index];
#if STARLING_JACOBIAN_WIDTH <= 8 && STARLING_GROUP_COUNT
#pragma GCC unroll 9
#else
#pragma GCC unroll 1
#endif
    for (int first = 0; first <= STARLING_WIDTH; first++)
        for (int second = 0; second <= first; second++)
            sums[starling_triangle(first) + second] += values[first] * values[second];
}

#if STARLING_GROUP_COUNT

/* `row` is the first block's, within its band. A run of one group's rows takes one place. */
static void starling_add_by_group(StarlingColumns columns, const StarlingBlock *first, int blocks,
                                  long long row, int places, double *sums)
{
    int latest = -1;
    double *own = sums;
    for (int i = 0; i < blocks * STARLING_LANES; i++) {
        const int block = i / STARLING_LANES, lane = i % STARLING_LANES;
        if (first[block].counts[0][lane] == 0)
            continue;
        STARLING_SPARE_ROW(spare);
        const int group = starling_lane_row(first + block, lane, spare)->STARLING_GROUP_FIELD;
        if (group != latest)
            own =
                sums + (places == STARLING_GROUP_COUNT ? group : row + i) * (STARLING_PRODUCTS + 1);
        own[STARLING_PRODUCTS] = (latest = group) + 1;
        for (int k = 0; k < STARLING_RESIDUALS; k++)
            starling_add_triangle(columns, (block * STARLING_RESIDUALS + k) * STARLING_LANES + lane,
                                  own);
    }
}

#elif STARLING_STAGED

__attribute__((noinline)) static double starling_dot(const double *restrict a,
                                                     const double *restrict b, int panels)
{
    double sums[STARLING_LANES] = {0}, sum = 0;
    for (int i = 0; i < panels; i++)
        for (int lane = 0; lane < STARLING_LANES; lane++)
            sums[lane] += a[i * STARLING_LANES + lane] * b[i * STARLING_LANES + lane];
    for (int lane = 0; lane < STARLING_LANES; lane++)
        sum += sums[lane];
    return sum;
}

static void starling_add_products(StarlingColumns columns, int panels, double *sums)
{
    for (int first = 0; first <= STARLING_WIDTH; first++)
        for (int second = 0; second <= first; second++)
            *sums++ += starling_dot(columns[first], columns[second], panels);
}

#else

/* Wide rows have one lane. */
static void starling_add_products(StarlingColumns columns, int panels, double *restrict sums)
{
    for (int i = 0; i < panels; i++)
        starling_add_triangle(columns, i, sums);
}

#endif

/* Adds the `blocks` of a strip to one Jacobian's sums. `row` is the strip's first, within its band.
 */
static void starling_add_strip(const StarlingRowLaunch *launch, int band, long long jacobian,
                               long long row, int blocks, StarlingJacobianScratch *work)
{
    const real *inputs =
        (const real *)launch->inputs + jacobian * STARLING_JACOBIAN_INPUTS * STARLING_INPUT_PITCH;
    const int *table = (const int *)launch->sums.parameters + jacobian * (2 * STARLING_WIDTH + 2);
    const int measure = table[2 * STARLING_WIDTH + 1];
    const long long item = (long long)(band - launch->first_band) * launch->count + jacobian;
    for (int done = 0; done < blocks; done += STARLING_BLOCKS_AT_ONCE) {
        const int count = min(blocks - done, (int)STARLING_BLOCKS_AT_ONCE);
        starling_fill_columns(inputs, table, &work->own, work->own.blocks + done, count,
                              work->columns);
        if (!starling_measure_is_plain(STARLING_LOSS, measure))
            starling_measure_columns(work->columns, count * STARLING_RESIDUALS * STARLING_LANES,
                                     measure);
#if STARLING_GROUP_COUNT
        const int places = starling_band_places(&launch->view, STARLING_GROUP_COUNT);
        starling_add_by_group(work->columns, work->own.blocks + done, count,
                              row + done * STARLING_LANES, places,
                              launch->sums.sums + item * places * (STARLING_PRODUCTS + 1));
#else
        (void)row;
        starling_add_products(work->columns, count * STARLING_RESIDUALS,
                              launch->sums.sums + item * STARLING_PRODUCTS);
#endif
    }
}

/* Works on one band, and on Jacobians first to last - 1. */
void starling_jacobian(const StarlingRowLaunch *launch, int band, int first, int last,
                       void *scratch)
{
    StarlingJacobianScratch *work = scratch;
    const StarlingView *view = &launch->view;
    const StarlingStripRange strips = starling_band_strips(launch, band);
    const long long band_start = starling_chunk_start(view, band * view->band_chunks);
    for (long long strip = strips.first; strip < strips.end; strip++) {
        const int blocks = starling_fill(launch, strip, work->own.blocks);
        for (long long jacobian = first; jacobian < last; jacobian++)
            starling_add_strip(launch, band, jacobian,
                               starling_strip_start(view, strip) - band_start, blocks, work);
    }
}
