/* What the tracer reads in place of main.h: the job's types, and a caller for each function that it
 * can record. No compiler sees this file.
 *
 * starling_arrays(first, end) points to some of the tape's arrays, and starling_output(array,
 * count) names the results. */
#include "cost.h"

#undef SHAPE
#undef linear
#undef bilinear
#undef trilinear
#undef interp1

#define STARLING_USER_INLINE static
#define STARLING_INLINE static
#define STARLING_USER(name) name
#define STARLING_INPUT starling_arrays(0, 1)
#define STARLING_GIVEN starling_arrays(1, 2)
#define STARLING_ROW starling_arrays(2, 2 + STARLING_COLUMN_COUNT)
#define STARLING_TABLE(index)                                                                      \
    starling_arrays(2 + STARLING_COLUMN_COUNT + (index), 3 + STARLING_COLUMN_COUNT + (index))

#define STARLING_ROW_FIELD(index, type, field, extents) type field extents;
typedef struct Row {
    STARLING_COLUMNS(STARLING_ROW_FIELD)
} Row;

#define STARLING_TERM_FIELD(index, field, reduction, type) real field;
typedef struct Terms {
    STARLING_TOTALS(STARLING_TERM_FIELD)
} Terms;

#define STARLING_TOTAL_FIELD(index, field, reduction, type) double field;
typedef struct Totals {
    STARLING_TOTALS(STARLING_TOTAL_FIELD)
} Totals;

#include "kernels/common/residuals.h"

static void starling_trace_objective(void)
{
#if STARLING_HAS_ROWS
    double value[1] = {finish(STARLING_INPUT, STARLING_GIVEN)};
#else
    real value[1] = {cost(STARLING_INPUT)};
#endif
    starling_output(value, 1);
}

static void starling_trace_prepare(void)
{
    real prepared[STARLING_INPUTS] = {0};
    prepare(STARLING_INPUT, prepared);
    starling_output(prepared, STARLING_INPUTS);
}

static void starling_trace_constraints(void)
{
    double values[2 * STARLING_RELATION_COUNT];
    for (int i = 0; i < STARLING_RELATION_COUNT; i++)
        values[i] = NAN;
    starling_relate(STARLING_INPUT, STARLING_GIVEN, values);
    starling_call_constraints(STARLING_INPUT, STARLING_GIVEN, values);
    starling_output(values, STARLING_RELATION_COUNT);
}

static void starling_trace_terms(void)
{
    real values[STARLING_TOTAL_COUNT] = {0};
#if STARLING_HAS_TOTALS
    terms(STARLING_INPUT, STARLING_ROW, (Terms *)values);
#else
    values[0] = starling_row_term(STARLING_INPUT, STARLING_ROW);
#endif
    starling_output(values, STARLING_TOTAL_COUNT);
}
