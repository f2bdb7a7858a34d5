/* What the generated derivatives need, for CPUs and GPUs, and the kernel for the functions that
 * read no rows. src/compile/derivatives.c generates the functions that are declared here.
 *
 * It also supplies these:
 *   STARLING_ADJOINT_WIDTH                       see StarlingAdjointLaunch
 *   STARLING_POINT_SLOTS, STARLING_ROW_SLOTS     the values that those functions keep
 *   STARLING_ORDERED_TOTALS                      see starling_gradient_length */

#define STARLING_2_SQRT_PI ((real)1.12837916709551257390)

/* By the reflection formula, the recurrence, and the asymptotic series from 16 on. */
STARLING_OUTLINE double starling_digamma(double x)
{
    const double pi = 3.14159265358979323846;
    double sum = x > 0 ? 0 : -pi / tan(pi * (x - floor(x)));
    for (x = x > 0 ? x : 1 - x; x < 16; x++)
        sum -= 1 / x;
    const double s = 1 / (x * x);
    return sum + log(x) - 0.5 / x -
           s * (1.0 / 12 - s * (1.0 / 120 - s * (1.0 / 252 - s * (1.0 / 240 - s / 132))));
}

STARLING_INLINE void starling_point_adjoint(int function, const real *restrict x,
                                            const double *restrict total,
                                            const double *restrict seeds, double *restrict values,
                                            double *restrict gradient,
                                            StarlingSlot *restrict slots);

STARLING_INLINE void starling_differentiate_one(const StarlingAdjointLaunch *launch,
                                                long long point)
{
    const double *given = launch->given + point * 2 * STARLING_ADJOINT_WIDTH;
    double *found = launch->found + point * 2 * STARLING_ADJOINT_WIDTH;
    STARLING_ROLLED
    for (int i = 0; i < 2 * STARLING_ADJOINT_WIDTH; i++)
        found[i] = 0;
    starling_point_adjoint(launch->function, (const real *)launch->points + point * STARLING_PITCH,
                           given, given + STARLING_ADJOINT_WIDTH, found,
                           found + STARLING_ADJOINT_WIDTH,
                           (StarlingSlot *)launch->slots + point * STARLING_POINT_SLOTS);
}

#ifdef STARLING_GPU
extern "C" __global__ void
starling_differentiate(const __grid_constant__ StarlingAdjointLaunch launch)
{
    const int point = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (point < launch.count)
        starling_differentiate_one(&launch, point);
}
#else
/* A long function takes gcc twice the time at -O3, and has nothing to vectorise. */
__attribute__((optimize("O1"))) void starling_differentiate(const StarlingAdjointLaunch *launch,
                                                            int point)
{
    starling_differentiate_one(launch, point);
}
#endif

#if STARLING_HAS_ROWS
#include "kernels/common/weights.h"

/* StarlingWeights as a kernel uses them. A row's seed is the derivative of the cost by its value.
 */
typedef struct StarlingSeeds {
    real weight[STARLING_TOTAL_COUNT];
    real slope; /* of a squared value's weight */
    real levels[STARLING_TOTAL_COUNT][STARLING_LEVELS];
    real tie_weights[STARLING_TOTAL_COUNT][STARLING_LEVELS];
    real sharpness[STARLING_TOTAL_COUNT];
    int is_norm[STARLING_TOTAL_COUNT];
    int is_counted[STARLING_TOTAL_COUNT]; /* in the band at work */
} StarlingSeeds;

/* The levels that a total has. */
STARLING_INLINE int starling_level_count(int total)
{
    const int reduction = starling_reduction(total);
    return reduction <= STARLING_MEAN ? 0 : reduction == STARLING_QUANTILE ? 2 : 1;
}

STARLING_INLINE StarlingSeeds starling_seeds(const StarlingRowLaunch *launch, long long item,
                                             int band)
{
    StarlingSeeds seeds;
    STARLING_UNROLLED
    for (int total = 0; total < STARLING_TOTAL_COUNT; total++) {
        const StarlingWeights *given =
            (const StarlingWeights *)launch->sums.parameters + item * STARLING_TOTAL_COUNT + total;
        const int reduction = starling_reduction(total);
        const double rows = starling_band_weight(&launch->view, band, total);
        seeds.weight[total] =
            (real)(reduction == STARLING_SUM    ? given->weight * rows
                   : reduction == STARLING_MEAN ? given->weight * rows / launch->sizes[total]
                                                : given->weight);
        seeds.sharpness[total] = (real)given->sharpness;
        seeds.is_norm[total] = given->is_norm;
        seeds.is_counted[total] = rows != 0;
        for (int level = 0; level < STARLING_LEVELS; level++) {
            seeds.levels[total][level] = (real)given->levels[level];
            seeds.tie_weights[total][level] = (real)given->tie_weights[level];
        }
    }
    seeds.slope = STARLING_SQUARED ? 2 * seeds.weight[0] : 0;
    seeds.weight[0] = STARLING_SQUARED ? 0 : seeds.weight[0];
    return seeds;
}

/* `counts` is 0 for a row that the total does not select. For an ordered total it is the seed. */
STARLING_INLINE real starling_row_seed(const StarlingSeeds *seeds, int total, real value,
                                       real counts)
{
    const real seed = seeds->weight[total] + (STARLING_SQUARED ? seeds->slope * value : 0);
    return starling_level_count(total) ? counts : counts != 0 ? seed : 0;
}

/* A row's term in a soft maximum. It is rounded to a multiple of 2^-26, so that the terms have the
 * same sum in any order, and most rows have none. */
STARLING_INLINE real starling_soft_term(const StarlingSeeds *seeds, int total, real value)
{
    const real level = seeds->levels[total][0];
    const real gap = seeds->is_norm[total] ? level * log1p((value - level) / level) : value - level;
    const real exponent = gap * seeds->sharpness[total];
    return exponent > -19 ? rint(exp(fmin(exponent, (real)4)) * 0x1p26F) * 0x1p-26F : 0;
}

/* The seed of a row that an ordered `total` selects. The row is also added to the `neighbours` of
 * each level. `value` is as starling_row_values gives it. */
STARLING_INLINE real starling_ordered_seed(const StarlingSeeds *seeds, int total, real value,
                                           StarlingNeighbours *neighbours)
{
    value = starling_reduction(total) == STARLING_MIN ? -value : value;
    if (starling_reduction(total) <= STARLING_MAX && seeds->sharpness[total] != 0) {
        const real term = starling_soft_term(seeds, total, value);
        const StarlingNeighbours one = {term, value, 1, 0, 0, {0, 0}, {0, 0}};
        starling_add_neighbours(neighbours, one);
        return term * seeds->weight[total] *
               (seeds->is_norm[total] && term != 0 ? seeds->levels[total][0] / value : 1);
    }
    real seed = value > seeds->levels[total][0] ? seeds->weight[total] : 0;
    STARLING_UNROLLED
    for (int level = 0; level < STARLING_LEVELS; level++) {
        if (level >= starling_level_count(total))
            break;
        const double is_above = value >= seeds->levels[total][level];
        const StarlingNeighbours one = {is_above,     value,  is_above, value,
                                        1 - is_above, {0, 0}, {0, 0}};
        starling_add_neighbours(neighbours + level, one);
        seed += value == seeds->levels[total][level] ? seeds->tie_weights[total][level] : 0;
    }
    return seed;
}

/* For a cost with ordered totals, most of whose rows have no weight. Replaces those totals'
 * `counts` of a row by their seeds, and says whether the row has a part in the gradient. The
 * elements of `values` and `counts` are `stride` apart. */
STARLING_INLINE int starling_weigh_row(const StarlingSeeds *seeds, const real *values, real *counts,
                                       int stride, StarlingNeighbours *neighbours)
{
    int has_part = 0;
    STARLING_UNROLLED
    for (int total = 0; total < STARLING_TOTAL_COUNT; total++) {
        real *const own = counts + total * stride;
        if (starling_level_count(total) && *own != 0)
            *own = !seeds->is_counted[total]
                       ? 0
                       : starling_ordered_seed(seeds, total, values[total * stride],
                                               neighbours + total * STARLING_LEVELS);
        has_part |= starling_row_seed(seeds, total, 0, *own) != 0;
    }
    return has_part;
}

/* The elements of `counts` are `counts_stride` apart, and those of `gradient` and `slots` `stride`.
 */
STARLING_INLINE void starling_terms_adjoint(const real *restrict x, const Row *row,
                                            const StarlingSeeds *restrict seeds,
                                            const real *restrict counts, int counts_stride,
                                            real *restrict values, real *restrict gradient,
                                            StarlingSlot *restrict slots, int stride);

/* Adds to `sum` a row's `values`, each times its seed. */
STARLING_INLINE void starling_add_weighted(const StarlingSeeds *seeds, const real *values,
                                           const real *counts, int counts_stride, real *sum)
{
    STARLING_UNROLLED
    for (int total = 0; total < STARLING_TOTAL_COUNT; total++) {
        const real seed =
            starling_row_seed(seeds, total, values[total], counts[total * counts_stride]);
        *sum += seed == 0 ? 0 : seed * values[total];
    }
}

/* Adds to `sums` a row's gradient and then its weighted values. */
STARLING_INLINE void starling_add_row_gradient(const real *input, const Row *row,
                                               const StarlingSeeds *seeds, const real *counts,
                                               int counts_stride, real *sums, StarlingSlot *slots,
                                               int stride)
{
    real values[STARLING_TOTAL_COUNT];
    starling_terms_adjoint(input, row, seeds, counts, counts_stride, values, sums, slots, stride);
    starling_add_weighted(seeds, values, counts, counts_stride, sums + STARLING_INPUTS * stride);
}

STARLING_INLINE double *starling_band_gradient(const StarlingRowLaunch *launch, int band,
                                               long long item)
{
    return launch->sums.sums +
           ((band - launch->first_band) * (long long)launch->count + item) *
               starling_gradient_length(STARLING_INPUTS, STARLING_ORDERED_TOTALS);
}

/* A column of an exact Jacobian, from a residual's `gradient` by the term's inputs. The Jacobian's
 * `inputs` and `table` are as in StarlingBandSums. */
STARLING_INLINE real starling_exact_column(const real *inputs, const int *table, int column,
                                           const real *gradient, int stride)
{
    const int coordinate = DIM > STARLING_MOST_COLUMNS_A_JACOBIAN ? table[1 + column] : column;
    if (!STARLING_PREPARED)
        return gradient[coordinate * stride];
    const real *tangents = inputs + (1 + column) * STARLING_INPUT_PITCH;
    real sum = 0;
    for (int i = 0; i < STARLING_INPUTS; i++)
        sum += (tangents[i] == 0) | (gradient[i * stride] == 0)
                   ? 0
                   : tangents[i] * gradient[i * stride];
    return sum;
}
#endif
