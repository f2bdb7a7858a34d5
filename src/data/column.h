/* The type and shape of a column, which has a number or a small array in each row. */
#ifndef STARLING_DATA_COLUMN_H
#define STARLING_DATA_COLUMN_H

#include <float.h>
#include <stdbool.h>
#include <stdint.h>

enum { MOST_ROW_AXES = 8 };

typedef enum Precision { FLOAT64, FLOAT32 } Precision;

static inline double precision_epsilon(Precision precision)
{
    return precision == FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
}

/* An element as a cost sees it. Floating data takes the job's precision, integers keep their
 * width, and booleans become 0 or 1 in ELEMENT_UINT8. */
typedef enum Element {
    ELEMENT_REAL,
    ELEMENT_COMPLEX,
    ELEMENT_INT8,
    ELEMENT_UINT8,
    ELEMENT_INT16,
    ELEMENT_UINT16,
    ELEMENT_INT32,
    ELEMENT_UINT32,
    ELEMENT_INT64,
    ELEMENT_UINT64
} Element;

/* What the cells of a column stand for. Readers give dates as ELEMENT_INT64 ticks since 1970-01-01
 * UTC, durations as ticks, and text as Labels. A Dataset shows a cost the first two as reals. */
typedef enum Content { CONTENT_NUMBERS, CONTENT_TEXT, CONTENT_DATES, CONTENT_DURATIONS } Content;

typedef struct Column {
    const char *name;
    Element element;
    bool single;                      /* floating, and stored in 32 bits or fewer a number */
    int rank;                         /* axes within a row; 0 for a scalar */
    int64_t shape[MOST_ROW_AXES];     /* of one row */
    const char *function, *code_path; /* of a column that devices generate; else NULL */
    Content content;
    double tick_seconds; /* of dates and durations */
    double unit_seconds; /* of those too: the length of their "time_unit", or 0 if they have none */
    bool is_zoned;       /* of dates: they had a time zone, and are in UTC */
    /* A missing floating number is NaN. A missing integer is `fill`, converted to its type. */
    bool has_fill;
    int64_t fill;
} Column;

/* The size of `real` in a cost of this `precision`. */
static inline int real_bytes(Precision precision)
{
    return precision == FLOAT32 ? 4 : 8;
}

/* "float32" or "float64". */
static inline const char *precision_name(Precision precision)
{
    return precision == FLOAT32 ? "float32" : "float64";
}

/* The size of an `element` on a device. */
static inline int element_bytes(Element element, Precision precision)
{
    if (element <= ELEMENT_COMPLEX)
        return real_bytes(precision) * (element == ELEMENT_COMPLEX ? 2 : 1);
    return 1 << ((element - ELEMENT_INT8) / 2);
}

/* The element at `at` as a double. Of a complex one, the real part. */
static inline double element_value(const void *at, Element element, Precision precision)
{
    switch (element) {
    case ELEMENT_INT8:
        return *(const int8_t *)at;
    case ELEMENT_UINT8:
        return *(const uint8_t *)at;
    case ELEMENT_INT16:
        return *(const int16_t *)at;
    case ELEMENT_UINT16:
        return *(const uint16_t *)at;
    case ELEMENT_INT32:
        return *(const int32_t *)at;
    case ELEMENT_UINT32:
        return *(const uint32_t *)at;
    case ELEMENT_INT64:
        return (double)*(const int64_t *)at;
    case ELEMENT_UINT64:
        return (double)*(const uint64_t *)at;
    default:
        return precision == FLOAT32 ? *(const float *)at : *(const double *)at;
    }
}

/* Whether a cost can read `column` as numbers. */
static inline bool column_has_numbers(const Column *column)
{
    return column->content == CONTENT_NUMBERS || column->unit_seconds;
}

/* The product of the `rank` lengths in `shape`. */
static inline int64_t shape_elements(int rank, const int64_t *shape)
{
    int64_t elements = 1;
    for (int axis = 0; axis < rank; axis++)
        elements *= shape[axis];
    return elements;
}

/* The elements in one row of `column`. */
static inline int64_t column_row_elements(const Column *column)
{
    return shape_elements(column->rank, column->shape);
}

/* The size of one row of `column` on a device. */
static inline int64_t column_row_bytes(const Column *column, Precision precision)
{
    return column_row_elements(column) * element_bytes(column->element, precision);
}

/* The place of the first missing value among `count` elements of `column`, or -1. */
int64_t column_find_missing(const Column *column, Precision precision, const void *elements,
                            int64_t count);

#endif
