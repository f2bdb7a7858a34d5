/* The derivatives of one group's cost, by the coordinates of a point.
 *
 * A fit's `products` are those of its Jacobian's DIM columns and then its residual, summed over the
 * residuals, as a lower triangle. The `measure` is a StarlingMeasure. */

/* Only a plain term with few slots has exact ones. */
#define STARLING_GROUP_HAS_SLOPES                                                                  \
    (STARLING_HAS_GRADIENT && !STARLING_HAS_TOTALS && !STARLING_PREPARED &&                        \
     STARLING_ROW_SLOTS <= STARLING_MOST_GROUP_SLOTS &&                                            \
     (STARLING_EXACT_JACOBIAN || !(STARLING_SQUARED || STARLING_ADDS_LOSSES)))

/* For each row of a block, the term's derivatives and then the term. */
typedef real StarlingBlockSlopes[DIM + 1][STARLING_LANES];

STARLING_INLINE void starling_exact_slopes(const StarlingCursor *cursor, const real *restrict x,
                                           int first, real (*restrict slopes)[STARLING_LANES])
{
    for (int d = 0; d <= DIM; d++)
        for (int lane = 0; lane < STARLING_LANES; lane++)
            slopes[d][lane] = 0;
#if STARLING_GROUP_HAS_SLOPES
    StarlingSlot slots[STARLING_ROW_SLOTS + 1][STARLING_LANES];
    STARLING_EACH_LANE
    for (int lane = 0; lane < STARLING_LANES; lane++) {
        const long long index = (long long)first + lane;
        STARLING_READ_ROW;
        const StarlingSeeds unit = {{1}};
        const real counts = 1;
        real value;
        starling_terms_adjoint(x, &row, &unit, &counts, 0, &value, *slopes + lane, *slots + lane,
                               STARLING_LANES);
        slopes[DIM][lane] = value;
    }
#else
    (void)cursor, (void)x, (void)first;
#endif
}

/* Whether there are exact derivatives, and their trace gives the written cost at `point`. */
STARLING_GROUP_FUNCTION int starling_group_has_slopes(const StarlingGroup *group, const void *point)
{
    const StarlingCursor cursor = starling_cursor(group);
    double difference = 0, size = 0;
    STARLING_ROLLED
    for (int first = 0; STARLING_GROUP_HAS_SLOPES && first < cursor.rows; first += STARLING_LANES) {
        StarlingBlockSlopes slopes;
        StarlingBlockValues block;
        starling_exact_slopes(&cursor, (const real *)point, first, slopes);
        starling_block_values(&cursor, (const real *)point, first, &block);
        for (int lane = 0; lane < starling_block_rows(&cursor, first); lane++) {
            const real traced = slopes[DIM][lane], written = block.values[0][lane];
            difference += fabs((STARLING_SQUARED ? traced * traced : traced) - written);
            size += fabs(written);
        }
    }
    return STARLING_GROUP_HAS_SLOPES && !(difference > (STARLING_SINGLE ? 1e-3 : 1e-8) * size);
}

STARLING_GROUP_FUNCTION void starling_group_gradient(const StarlingGroup *group, const void *point,
                                                     double *restrict gradient)
{
    const StarlingCursor cursor = starling_cursor(group);
    for (int d = 0; d < DIM; d++)
        gradient[d] = 0;
    STARLING_ROLLED
    for (int first = 0; first < cursor.rows; first += STARLING_LANES) {
        StarlingBlockSlopes slopes;
        starling_exact_slopes(&cursor, (const real *)point, first, slopes);
        for (int lane = 0; lane < starling_block_rows(&cursor, first); lane++)
            for (int d = 0; d < DIM; d++)
                gradient[d] += slopes[d][lane] * (STARLING_SQUARED ? 2.0 * slopes[DIM][lane] : 1);
    }
}

STARLING_INLINE void starling_measure_slopes(StarlingBlockSlopes slopes, int lane, int measure)
{
    int has_slope = 0;
    for (int d = 0; d < DIM; d++)
        has_slope |= slopes[d][lane] != 0;
    const StarlingMeasured measured =
        starling_measure(STARLING_LOSS, STARLING_LOSS_SCALE, measure, slopes[DIM][lane], has_slope);
    slopes[DIM][lane] = (real)measured.value;
    for (int d = 0; STARLING_LOSS && d < DIM; d++)
        slopes[d][lane] *= (real)measured.factor;
}

STARLING_INLINE void starling_add_products(StarlingBlockSlopes slopes, int rows, int measure,
                                           double *restrict products)
{
    for (int lane = 0; !starling_measure_is_plain(STARLING_LOSS, measure) && lane < rows; lane++)
        starling_measure_slopes(slopes, lane, measure);
    for (int lane = 0; lane < rows; lane++)
        for (int i = 0; i <= DIM; i++)
            for (int j = 0; j <= i; j++)
                products[starling_triangle(i) + j] += (double)slopes[i][lane] * slopes[j][lane];
}

STARLING_GROUP_FUNCTION void starling_group_exact_products(const StarlingGroup *group,
                                                           const void *point, int measure,
                                                           double *restrict products)
{
    const StarlingCursor cursor = starling_cursor(group);
    for (int i = 0; i < starling_triangle(DIM + 1); i++)
        products[i] = 0;
    STARLING_EACH_BLOCK
    for (int first = 0; STARLING_EACH_FITS && first < cursor.rows; first += STARLING_LANES) {
        StarlingBlockSlopes slopes;
        starling_exact_slopes(&cursor, (const real *)point, first, slopes);
        starling_add_products(slopes, starling_block_rows(&cursor, first), measure, products);
    }
}

#if STARLING_EACH_FITS
/* `points` has three: the centre, and the values below and above it of each coordinate. These are
 * probe 0, and probes 2 d + 1 and 2 d + 2 of coordinate d. */
STARLING_INLINE void starling_make_probe(const real *points, int probe, real *x)
{
    for (int d = 0; d < DIM; d++)
        x[d] = points[(probe == 2 * d + 1 ? 1 : probe == 2 * d + 2 ? 2 : 0) * STARLING_PITCH + d];
}

/* Writes the slopes of each of a row's residuals. */
STARLING_INLINE void starling_differenced_slopes(const StarlingGroup *group,
                                                 const StarlingCursor *cursor, const real *points,
                                                 int first, StarlingBlockSlopes *slopes)
{
    STARLING_ROLLED
    for (int probe = 0; probe <= 2 * DIM; probe++) {
        const int d = probe ? (probe - 1) / 2 : DIM;
        const real width = probe ? points[2 * STARLING_PITCH + d] - points[STARLING_PITCH + d] : 1;
        real x[DIM], values[STARLING_LANES][STARLING_RESIDUALS] = {{0}};
        starling_make_probe(points, probe, x);
        const real *input = !STARLING_PREPARED
                                ? x
                                : (const real *)((double *)group->memory + STARLING_GIVEN_COUNT) +
                                      probe * STARLING_INPUT_PITCH;
        if (width) {
            STARLING_EACH_LANE
            for (int lane = 0; lane < STARLING_LANES; lane++) {
                const long long index = (long long)first + lane;
                STARLING_READ_ROW;
                starling_row_residuals(input, &row, values[lane]);
            }
        }
        for (int k = 0; k < STARLING_RESIDUALS; k++)
            for (int lane = 0; lane < STARLING_LANES; lane++)
                slopes[k][d][lane] = !probe || probe % 2 || !width
                                         ? values[lane][k]
                                         : (values[lane][k] - slopes[k][d][lane]) / width;
    }
}
#endif

STARLING_GROUP_FUNCTION void starling_group_differenced_products(const StarlingGroup *group,
                                                                 const void *points, int measure,
                                                                 double *restrict products)
{
#if STARLING_EACH_FITS
    const StarlingCursor cursor = starling_cursor(group);
    /* This copy is indexed by the probe, so the caller's can stay in registers. */
    real own[3 * STARLING_PITCH];
    for (int i = 0; i < 3 * STARLING_PITCH; i++)
        own[i] = ((const real *)points)[i];
    for (int i = 0; i < starling_triangle(DIM + 1); i++)
        products[i] = 0;
    STARLING_ROLLED
    for (int probe = 0; STARLING_PREPARED && probe <= 2 * DIM; probe++) {
        real x[DIM];
        starling_make_probe(own, probe, x);
        starling_group_input(group, x, probe);
    }
    STARLING_ROLLED
    for (int first = 0; first < cursor.rows; first += STARLING_LANES) {
        StarlingBlockSlopes slopes[STARLING_RESIDUALS];
        starling_differenced_slopes(group, &cursor, own, first, slopes);
        for (int k = 0; k < STARLING_RESIDUALS; k++)
            starling_add_products(slopes[k], starling_block_rows(&cursor, first), measure,
                                  products);
    }
#else
    (void)group, (void)points, (void)measure, (void)products;
#endif
}
