/* A term whose work is mostly sums of products, as src/compile/products/ rewrites it.
 *
 * starling_term_weights runs once for a particle. It gives the weight vectors, each padded with
 * zeros, and then the hoisted values: whatever else the term works out without the row. A kernel
 * multiplies the weight vectors by the row vectors, and starling_term_rest makes the term's values
 * of those sums. The job supplies
 *   STARLING_ROW_VECTORS(X)  X(index, the fields of StarlingRowVector)
 *   STARLING_FACTOR_PLACES   if STARLING_IS_GATHERED, a StarlingFactorPlace by vector and factor
 *   STARLING_PAIRS           a bit for each pair of vectors that is a sum of the term
 *   STARLING_INTERCEPTS      0, or if each weight vector has one sum, their number. The first
 * hoisted values are then those that the rest adds to each sum, and no more */

enum {
    STARLING_PAIR_COUNT = STARLING_ROW_VECTOR_COUNT * STARLING_WEIGHT_VECTOR_COUNT,
    STARLING_FIRST_HOISTED = STARLING_WEIGHT_VECTOR_COUNT * STARLING_VECTOR_PITCH,
    STARLING_WEIGHT_COUNT = STARLING_FIRST_HOISTED + STARLING_HOISTED
};

#ifdef STARLING_GPU
#define STARLING_FUSED(a, b, c) fused_product(a, b, c)
#define STARLING_UNFUSED(a, b) unfused_product(a, b)
#else
#define STARLING_FUSED(a, b, c) ((a) * (b) + (c))
#define STARLING_UNFUSED(a, b) ((a) * (b))
#endif

STARLING_INLINE void starling_term_weights(const real *restrict x, real *restrict values);

/* `sums` is by pair. The rest reads `x` only where the row chooses the element. */
STARLING_INLINE void starling_term_rest(const real *restrict x, const real *restrict hoisted,
                                        const real *restrict sums, const Row *row,
                                        real *restrict values);

/* The pair of a row vector and a weight vector, or -1 if the term has no use for their sum. */
STARLING_CONSTANT int starling_pair(int row_vector, int weight_vector)
{
    const int pair = row_vector * STARLING_WEIGHT_VECTOR_COUNT + weight_vector;
    return STARLING_PAIRS >> pair & 1 ? pair : -1;
}

/* Unless they are gathered, a vector's factors are neighbours from this element of a column on. */
typedef struct StarlingRowVector {
    int column, element, length;
} StarlingRowVector;

STARLING_CONSTANT StarlingRowVector starling_row_vector(int vector)
{
    StarlingRowVector found = {0, 0, 0};
#define STARLING_ROW_VECTOR_IF(index, own_column, own_element, own_length)                         \
    if (vector == (index))                                                                         \
        found.column = (own_column), found.element = (own_element), found.length = (own_length);
    STARLING_ROW_VECTORS(STARLING_ROW_VECTOR_IF)
    return found;
}

typedef struct StarlingFactorPlace {
    int column, element;
} StarlingFactorPlace;

static const StarlingFactorPlace STARLING_GATHERED[] = {STARLING_FACTOR_PLACES};

#define STARLING_COLUMN_BYTES(index, ...) (int)sizeof(StarlingColumn##index),
static const int STARLING_ROW_BYTES[] = {STARLING_COLUMNS(STARLING_COLUMN_BYTES)};

/* The factor numbered `k` of a vector of the row at `index`. */
STARLING_INLINE real starling_factor(const StarlingRowLaunch *launch, long long index, int vector,
                                     int k)
{
    if (STARLING_IS_GATHERED) {
        const StarlingFactorPlace place = STARLING_GATHERED[vector * STARLING_VECTOR_PITCH + k];
        return ((const real *)(launch->columns[place.column] +
                               index * STARLING_ROW_BYTES[place.column]))[place.element];
    }
    const unsigned char *at = 0;
#define STARLING_FACTOR_IF(own, column, element, length)                                           \
    if (vector == (own)) {                                                                         \
        at = launch->columns[column] + index * (long long)sizeof(StarlingColumn##column);          \
        return (real)((const STARLING_PART(column) *)at)[(element) + k];                           \
    }
    STARLING_ROW_VECTORS(STARLING_FACTOR_IF)
    return 0;
}

/* As starling_row_values. */
STARLING_INLINE void starling_rest_values(const real *input, const real *hoisted, const real *sums,
                                          const Row *row, real *values)
{
    starling_term_rest(input, hoisted, sums, row, values);
    STARLING_UNROLLED
    for (int total = 0; total < STARLING_TOTAL_COUNT; total++)
        values[total] = STARLING_SQUARED ? values[total] * values[total]
                                         : starling_oriented(total, values[total]);
}

STARLING_INLINE const real *starling_slot_input(const StarlingRowLaunch *launch, int slot)
{
    return (const real *)launch->inputs +
           (long long)starling_particle(launch, slot) * STARLING_INPUT_PITCH;
}

STARLING_INLINE real *starling_slot_weights(const StarlingRowLaunch *launch, int slot)
{
    return (real *)launch->products.weights + (long long)slot * STARLING_WEIGHT_COUNT;
}
