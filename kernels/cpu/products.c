/* The CPU's blocked product, for a term that is rewritten around its sums of products. It is part
 * of kernels/cpu/rows.c.
 *
 * A strip's factors are transposed once, so that a vector register holds one factor of several
 * rows. A block of the product is two such registers by STARLING_TOGETHER_SUMS weight vectors,
 * which may be of several particles. Every sum is added in the order of its factors, whatever its
 * block. */
#include "kernels/common/comparison.h"

enum {
    STARLING_REGISTER = 32 / sizeof(real),
    STARLING_PRODUCT_ROWS = 2 * STARLING_REGISTER,
    STARLING_TOGETHER_SUMS = 4,
    STARLING_TOGETHER = STARLING_WEIGHT_VECTOR_COUNT % 4 == 0   ? 1
                        : STARLING_WEIGHT_VECTOR_COUNT % 2 == 0 ? 2
                                                                : 4
};

typedef real StarlingRegister __attribute__((vector_size(32)));

typedef struct StarlingScanScratch {
    StarlingBlock blocks[STARLING_BLOCKS];
    StarlingRegister factors[STARLING_TILE_ROWS / STARLING_PRODUCT_ROWS][STARLING_ROW_VECTOR_COUNT]
                            [STARLING_VECTOR_LENGTH][2];
    _Alignas(32) real sums[STARLING_TOGETHER][STARLING_PAIR_COUNT][STARLING_TILE_ROWS];
} StarlingScanScratch;

/* Rows past the end repeat the last one, as they do in the blocks. */
__attribute__((flatten, noinline)) static void
starling_transpose_factors(const StarlingRowLaunch *restrict launch, long long strip,
                           StarlingScanScratch *restrict work)
{
    const int length = starling_strip_length(&launch->view, strip);
    const long long start = starling_strip_start(&launch->view, strip);
    STARLING_ROLLED
    for (int row = 0; row < (length + 15) / 16 * 16; row++) {
        const long long index = start + min(row, length - 1);
        STARLING_UNROLLED
        for (int vector = 0; vector < STARLING_ROW_VECTOR_COUNT; vector++) {
            real *to = (real *)work->factors[row / STARLING_PRODUCT_ROWS][vector] +
                       row % STARLING_PRODUCT_ROWS;
#pragma GCC unroll 4
            for (int k = 0; k < starling_row_vector(vector).length; k++)
                to[k * STARLING_PRODUCT_ROWS] = starling_factor(launch, index, vector, k);
        }
    }
}

STARLING_OUTLINE void starling_multiply_block(const StarlingRegister (*factors)[2], int length,
                                              const real *const *weights, real *const *sums,
                                              int first_row)
{
    StarlingRegister own[STARLING_TOGETHER_SUMS][2] = {0};
    STARLING_ROLLED
    for (int k = 0; k < length; k++) {
        STARLING_UNROLLED
        for (int i = 0; i < 2 * STARLING_TOGETHER_SUMS; i++)
            own[i / 2][i % 2] += weights[i / 2][k] * factors[k][i % 2];
    }
    STARLING_UNROLLED
    for (int i = 0; i < 2 * STARLING_TOGETHER_SUMS; i++)
        ((StarlingRegister *)(sums[i / 2] + first_row))[i % 2] = own[i / 2][i % 2];
}

/* Fills the sums of `rows` rows, for the particles from `slot` on that are before `last`. */
static void starling_multiply(const StarlingRowLaunch *launch, int slot, int last, int rows,
                              StarlingScanScratch *work)
{
    const int count = min(last - slot, (int)STARLING_TOGETHER) * STARLING_WEIGHT_VECTOR_COUNT;
    STARLING_ROLLED
    for (int vector = 0; vector < STARLING_ROW_VECTOR_COUNT; vector++) {
        STARLING_ROLLED
        for (int first = 0; first < count; first += STARLING_TOGETHER_SUMS) {
            const real *weights[STARLING_TOGETHER_SUMS];
            real *sums[STARLING_TOGETHER_SUMS];
            for (int i = 0; i < STARLING_TOGETHER_SUMS; i++) {
                const int own = min(first + i, count - 1) / STARLING_WEIGHT_VECTOR_COUNT;
                const int which = min(first + i, count - 1) % STARLING_WEIGHT_VECTOR_COUNT;
                weights[i] =
                    starling_slot_weights(launch, slot + own) + which * STARLING_VECTOR_PITCH;
                sums[i] = work->sums[own][vector * STARLING_WEIGHT_VECTOR_COUNT + which];
            }
            STARLING_ROLLED
            for (int row = 0; row < rows; row += STARLING_PRODUCT_ROWS)
                starling_multiply_block(work->factors[row / STARLING_PRODUCT_ROWS][vector],
                                        starling_row_vector(vector).length, weights, sums, row);
        }
    }
}

/* The values of the row at `index` in the strip, for the particle `own` of those multiplied. */
STARLING_INLINE void starling_scanned_values(const StarlingRowLaunch *launch, int slot, int own,
                                             const StarlingScanScratch *work, long long index,
                                             const real *input, const Row *row, real *values)
{
    real sums[STARLING_PAIR_COUNT];
    STARLING_UNROLLED
    for (int pair = 0; pair < STARLING_PAIR_COUNT; pair++)
        sums[pair] = work->sums[own][pair][index];
    starling_rest_values(input, starling_slot_weights(launch, slot) + STARLING_FIRST_HOISTED, sums,
                         row, values);
}

/* The two kernels below have the parameters of those in rows.c. */
__attribute__((optimize("O1"))) void starling_weigh(const StarlingRowLaunch *launch, int place,
                                                    int first, int last, void *scratch)
{
    (void)place, (void)scratch;
    for (int slot = first; slot < last; slot++) {
        real *weights = starling_slot_weights(launch, slot);
        __builtin_memset(weights, 0, STARLING_WEIGHT_COUNT * sizeof *weights);
        starling_term_weights(starling_slot_input(launch, slot), weights);
    }
}

__attribute__((cold)) void starling_compare(const StarlingRowLaunch *launch, int place, int first,
                                            int last, void *scratch)
{
    (void)first, (void)last;
    const int count = starling_compared_rows(&launch->view, place);
    const long long start = (long long)place * launch->view.chunk_strips * launch->view.strip_rows;
    for (int slot = 0; count && slot < launch->count; slot++) {
        StarlingComparison comparisons[STARLING_TOTAL_COUNT] = {0};
        for (long long index = start; index < start + count; index++) {
            starling_read_row(launch, index, (Row *)scratch);
            starling_compare_row(launch, slot, index, (const Row *)scratch, comparisons);
        }
        starling_report_comparisons(launch, place, slot, comparisons);
    }
}
