/* The comparison of a rewritten term with the written one, for CPUs and GPUs. It reads the rows as
 * no other kernel does: each sum is a plain loop. Where the scan uses tensor cores, it also finds
 * what their rounding does to the term. */

enum { STARLING_COMPARED_ROWS = 16 };

/* The sum of a pair, plain or `as_on_tensor_cores`. */
STARLING_INLINE real starling_compared_sum(const StarlingRowLaunch *launch, const real *weights,
                                           long long index, int pair, int as_on_tensor_cores,
                                           int *is_round)
{
    const int vector = pair / STARLING_WEIGHT_VECTOR_COUNT;
    const int length = starling_row_vector(vector).length;
    int nonzero = 0, long_numbers = 0;
    real sum = 0;
    weights += pair % STARLING_WEIGHT_VECTOR_COUNT * STARLING_VECTOR_PITCH;
    STARLING_ROLLED
    for (int k = 0; k < length; k++) {
        const real factor = starling_factor(launch, index, vector, k);
        sum += weights[k] * factor;
#if STARLING_TENSOR_CORES
        sum += as_on_tensor_cores ? error_of_split_product(weights[k], factor) : 0;
        nonzero += factor != 0;
        long_numbers += factor != rint(factor) && __float_as_uint(factor) << 16;
#endif
    }
    *is_round |= nonzero && (nonzero == 1 || !long_numbers);
    /* The cores round towards zero, by about 5e-9 of a sum for each product in a part of it. */
    const int slice = STARLING_SLICE_BYTES / sizeof(float);
    const int part =
        length > STARLING_MOST_UNPARTED_SLICES * slice ? STARLING_SLICES_A_PART * slice : length;
    return as_on_tensor_cores ? sum * (1 - (real)5e-9 * (real)part) : sum;
}

/* Infinite unless they are both finite, or else the same. */
STARLING_INLINE double starling_difference(double a, double b)
{
    if (a == b || (a != a && b != b))
        return 0;
    return fabs(a) < INFINITY && fabs(b) < INFINITY ? a - b : (double)INFINITY;
}

/* `comparisons` is by total. */
STARLING_INLINE void starling_compare_row(const StarlingRowLaunch *launch, int slot,
                                          long long index, const Row *row,
                                          StarlingComparison *comparisons)
{
    const real *input = starling_slot_input(launch, slot);
    const real *weights = starling_slot_weights(launch, slot);
    real sums[STARLING_PAIR_COUNT], written[STARLING_TOTAL_COUNT];
    real rewritten[1 + STARLING_TENSOR_CORES][STARLING_TOTAL_COUNT];
    int is_round = 0;
    STARLING_ROLLED
    for (int way = 0; way <= STARLING_TENSOR_CORES; way++) {
        STARLING_ROLLED
        for (int pair = 0; pair < STARLING_PAIR_COUNT; pair++)
            sums[pair] = starling_compared_sum(launch, weights, index, pair, way, &is_round);
        starling_rest_values(input, weights + STARLING_FIRST_HOISTED, sums, row, rewritten[way]);
    }
    starling_row_values(input, row, written);
    for (int total = 0; total < STARLING_TOTAL_COUNT; total++) {
        if (!STARLING_USER(starling_where)(total, row))
            continue;
        StarlingComparison *own = comparisons + total;
        const double shift =
            starling_difference(rewritten[STARLING_TENSOR_CORES][total], rewritten[0][total]);
        own->size += fabs(written[total]) < INFINITY ? fabs(written[total]) : 0;
        own->difference += fabs(starling_difference(written[total], rewritten[0][total]));
        own->tensor_difference += fabs(shift);
        own->tensor_shift += shift;
        own->round_rows += is_round;
    }
}

/* The rows of `chunk` that are compared: some of the first in each band, and none in the others. */
STARLING_INLINE int starling_compared_rows(const StarlingView *view, int chunk)
{
    const int length = starling_strip_length(view, (long long)chunk * view->chunk_strips);
    return chunk % view->band_chunks         ? 0
           : length < STARLING_COMPARED_ROWS ? length
                                             : STARLING_COMPARED_ROWS;
}

STARLING_INLINE void starling_report_comparisons(const StarlingRowLaunch *launch, int chunk,
                                                 int slot, const StarlingComparison *comparisons)
{
    const long long band = chunk / launch->view.band_chunks;
    for (int total = 0; total < STARLING_TOTAL_COUNT; total++)
        launch->products.compared[(band * launch->count + slot) * STARLING_TOTAL_COUNT + total] =
            comparisons[total];
}
