/* The ranked totals of one group. They are found by quickselect with no memory: each partition is a
 * pass that evaluates the rows again. */

/* How a total's values lie around a pivot. */
typedef struct StarlingPartition {
    real pivot;
    int above, equal;
    double sum_above;
    real least_above;
    real next[2]; /* pivots at random from what is left below it and above it, or NaN */
} StarlingPartition;

/* What is left lies between `low` and `high`, each of which is NaN if it is no limit yet. */
STARLING_INLINE StarlingPartition starling_partition(const StarlingCursor *cursor,
                                                     const real *input, int total, real pivot,
                                                     real low, real high)
{
    StarlingPartition parts = {pivot, 0, 0, 0, INFINITY, {NAN, NAN}};
    unsigned lots[2] = {0, 0};
    STARLING_ROLLED
    for (int first = 0; first < cursor->rows; first += STARLING_LANES) {
        StarlingBlockValues block;
        starling_block_values(cursor, input, first, &block);
        for (int lane = 0; lane < starling_block_rows(cursor, first); lane++) {
            const real value = block.values[total][lane];
            if (!block.is_selected[total][lane])
                continue;
            const int is_above = value > pivot;
            const unsigned lot = (unsigned)(first + lane + 1) * STARLING_PHILOX_FIRST;
            parts.above += is_above;
            parts.equal += value == pivot;
            parts.sum_above += is_above ? value : 0;
            parts.least_above = is_above ? fmin(parts.least_above, value) : parts.least_above;
            if (value != pivot && !(value <= low) && !(value >= high) && lot > lots[is_above])
                lots[is_above] = lot, parts.next[is_above] = value;
        }
    }
    return parts;
}

/* The partition around the value with this `rank`, from 1 for the largest. */
STARLING_INLINE StarlingPartition starling_select_rank(const StarlingCursor *cursor,
                                                       const real *input, int total, int rank)
{
    real pivot = INFINITY, low = NAN, high = NAN;
    for (;;) {
        const StarlingPartition parts = starling_partition(cursor, input, total, pivot, low, high);
        const int is_above = rank <= parts.above;
        if (pivot != pivot || (!is_above && rank <= parts.above + parts.equal))
            return parts;
        low = is_above ? pivot : low;
        high = is_above ? high : pivot;
        pivot = parts.next[is_above];
    }
}

/* Of `count` values, none of which is NaN. */
STARLING_INLINE double starling_ranked_total(const StarlingCursor *cursor, const real *input,
                                             int total, int count, double fraction)
{
    const int is_quantile = starling_reduction(total) == STARLING_QUANTILE;
    const double place = fraction * (count - 1), between = place - floor(place);
    const int rank = is_quantile ? count - (int)place
                                 : max((int)ceil(fraction * count * (1 - 2 * DBL_EPSILON)), 1);
    const StarlingPartition parts = starling_select_rank(cursor, input, total, rank);
    const double value = parts.pivot;
    if (is_quantile)
        return between && rank - 1 == parts.above ? value + between * (parts.least_above - value)
                                                  : value;
    const double mean = (parts.sum_above + (rank - parts.above) * value) / rank;
    return starling_reduction(total) == STARLING_BOTTOM_MEAN ? -mean : mean;
}
