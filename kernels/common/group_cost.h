/* The cost on one group of rows, for CPUs and GPUs: those of a problem of `each`, or for an island
 * all of them. One thread reads the rows, and adds them up in order, in double. */
#include "kernels/common/each_launch.h"

#ifdef STARLING_GPU
enum { STARLING_LANES = 1 };
#define STARLING_GROUP_FUNCTION __forceinline__
#define STARLING_EACH_LANE
/* A thread has few others to hide its latencies, so it overlaps the rows of a short term. */
#if STARLING_TERM_IS_SHORT && DIM <= 8
#define STARLING_EACH_BLOCK _Pragma("unroll 4")
#else
#define STARLING_EACH_BLOCK STARLING_ROLLED
#endif
#define STARLING_READ_FIELD(column, ...)                                                           \
    ((const StarlingColumn##column *)cursor->at[column])[index],
#define STARLING_READ_ROW                                                                          \
    const Row row                                                                                  \
    {                                                                                              \
        STARLING_COLUMNS(STARLING_READ_FIELD)                                                      \
    }
#else
/* The lanes past a group's end have other rows, whose values are not used. */
enum { STARLING_LANES = STARLING_STAGED ? STARLING_GROUP_PADDING : 1 };
#define STARLING_GROUP_FUNCTION __attribute__((flatten))
#define STARLING_EACH_BLOCK STARLING_ROLLED
#define STARLING_EACH_LANE _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#define STARLING_READ_FIELD(column, type, field, extents)                                          \
    _Pragma("GCC unroll 16") for (int part = 0; part < STARLING_PARTS(column);                     \
                                  part++)((STARLING_PART(column) *)&row.field)[part] =             \
        ((const STARLING_PART(                                                                     \
            column) *)cursor->at[column])[index * STARLING_PARTS(column) + part];
#define STARLING_READ_ROW                                                                          \
    Row row;                                                                                       \
    STARLING_COLUMNS(STARLING_READ_FIELD)
#endif

/* A group's first row in each column. */
typedef struct StarlingCursor {
    const unsigned char *at[STARLING_COLUMN_COUNT + 1];
    int rows;
} StarlingCursor;

STARLING_INLINE StarlingCursor starling_cursor(const StarlingGroup *group)
{
    StarlingCursor cursor;
#define STARLING_POINT_AT(column, ...)                                                             \
    cursor.at[column] =                                                                            \
        group->columns->at[column] + (group->columns->is_common[column] ? 0 : group->first) *      \
                                         (long long)sizeof(StarlingColumn##column);
    STARLING_COLUMNS(STARLING_POINT_AT)
    cursor.rows = group->rows;
    return cursor;
}

/* The lanes of the block from row `first` that are the group's. */
STARLING_INLINE int starling_block_rows(const StarlingCursor *cursor, int first)
{
    return STARLING_LANES == 1 ? 1 : min(cursor->rows - first, (int)STARLING_LANES);
}

/* What the terms get for `x`. Prepared values go to place `number` of the group's memory. */
STARLING_INLINE const real *starling_group_input(const StarlingGroup *group, const real *x,
                                                 int number)
{
#if STARLING_PREPARED
    real *input =
        (real *)((double *)group->memory + STARLING_GIVEN_COUNT) + number * STARLING_INPUT_PITCH;
    for (int i = 0; i < STARLING_INPUT_PITCH; i++)
        input[i] = 0;
    STARLING_USER(prepare)(x, input);
    return input;
#else
    (void)group, (void)number;
    return x;
#endif
}

typedef struct StarlingBlockValues {
    real values[STARLING_TOTAL_COUNT][STARLING_LANES];
    int is_selected[STARLING_TOTAL_COUNT][STARLING_LANES];
} StarlingBlockValues;

STARLING_INLINE void starling_block_values(const StarlingCursor *cursor, const real *restrict input,
                                           int first, StarlingBlockValues *restrict block)
{
    STARLING_EACH_LANE
    for (int lane = 0; lane < STARLING_LANES; lane++) {
        const long long index = (long long)first + lane;
        STARLING_READ_ROW;
        real values[STARLING_TOTAL_COUNT];
        starling_row_values(input, &row, values);
        STARLING_UNROLLED
        for (int total = 0; total < STARLING_TOTAL_COUNT; total++) {
            block->values[total][lane] = values[total];
            block->is_selected[total][lane] = STARLING_USER(starling_where)(total, &row);
        }
    }
}

#if STARLING_RANKED_COUNT
#include "kernels/common/group_ranks.h"
#endif

/* Reads the rows once. A ranked total gets only its count, and the NaN of any row. */
STARLING_INLINE void starling_add_rows(const StarlingCursor *cursor, const real *input,
                                       double *totals, int *counts, double *bins)
{
    STARLING_EACH_BLOCK
    for (int first = 0; first < cursor->rows; first += STARLING_LANES) {
        StarlingBlockValues block;
        starling_block_values(cursor, input, first, &block);
        STARLING_UNROLLED
        for (int total = 0; total < STARLING_TOTAL_COUNT; total++)
            for (int lane = 0; lane < starling_block_rows(cursor, first); lane++) {
                const real value = block.values[total][lane];
                if (!block.is_selected[total][lane])
                    continue;
                counts[total]++;
                totals[total] = !starling_is_tallied(total)
                                    ? starling_combine_wide(total, totals[total], value)
                                : value != value ? value
                                                 : totals[total];
                if (starling_reduction(total) != STARLING_HISTOGRAM)
                    continue;
                const int bin =
                    starling_histogram_word(starling_tally(total), value) - STARLING_FIRST_BIN;
                if (bin >= 0)
                    bins[starling_tally(total).given + bin]++;
            }
    }
}

/* The cost at `point`. `relations` are as in StarlingConstraintLaunch. */
STARLING_GROUP_FUNCTION double starling_group_cost(const StarlingGroup *group, const void *point,
                                                   double *relations)
{
    const real *x = (const real *)point, *input = starling_group_input(group, x, 0);
    const StarlingCursor cursor = starling_cursor(group);
    double totals[STARLING_TOTAL_COUNT], *bins = (double *)group->memory;
    int counts[STARLING_TOTAL_COUNT], has_nan = 0;
    for (int total = 0; total < STARLING_TOTAL_COUNT; total++)
        totals[total] = starling_identity(total), counts[total] = 0;
    for (int bin = STARLING_TOTAL_COUNT; bin < STARLING_GIVEN_COUNT; bin++)
        bins[bin] = 0;
    starling_add_rows(&cursor, input, totals, counts, bins);
    STARLING_UNROLLED
    for (int total = 0; total < STARLING_TOTAL_COUNT; total++) {
        const int reduction = starling_reduction(total);
        if (!counts[total] && reduction != STARLING_SUM && reduction != STARLING_HISTOGRAM)
            totals[total] = NAN;
        if (reduction == STARLING_MEAN)
            totals[total] /= counts[total];
#if STARLING_RANKED_COUNT
        if (starling_is_ranked(total) && totals[total] == 0)
            totals[total] = starling_ranked_total(&cursor, input, total, counts[total],
                                                  group->columns->fractions[total]);
#endif
        has_nan |= totals[total] != totals[total];
    }
#if STARLING_RELATION_COUNT
    starling_relate_all(x, totals, bins, relations);
#else
    (void)relations;
#endif
#if STARLING_HAS_TOTALS
    const Totals named = starling_name_totals(totals, bins);
    return has_nan ? (double)NAN : STARLING_USER(finish)(x, &named);
#else
    return has_nan ? (double)NAN : totals[0];
#endif
}
