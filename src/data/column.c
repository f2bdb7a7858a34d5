/* Finds missing values among a column's elements. */
#include "data/column.h"

#include "base/number.h"

enum { SCANNED_NUMBERS = 4096 };

static const uint32_t SINGLE_INFINITY = 0x7F800000;
static const uint64_t DOUBLE_INFINITY = 0x7FF0000000000000;

/* Without its sign, a NaN's bits are above those of infinity, so adding the rest up to the sign bit
 * carries into that. The loops then vectorise with no more than SSE2, and keep up with a load. */
static bool has_nan(Precision precision, const void *numbers, int64_t count)
{
    typedef uint32_t __attribute__((may_alias)) SingleBits;
    typedef uint64_t __attribute__((may_alias)) DoubleBits;
    uint32_t singles = 0;
    uint64_t doubles = 0;
    if (precision == FLOAT32) {
#pragma GCC unroll 8
        for (int64_t i = 0; i < count; i++)
            singles |=
                (((const SingleBits *)numbers)[i] & INT32_MAX) + (INT32_MAX - SINGLE_INFINITY);
    } else {
#pragma GCC unroll 8
        for (int64_t i = 0; i < count; i++)
            doubles |=
                (((const DoubleBits *)numbers)[i] & INT64_MAX) + (INT64_MAX - DOUBLE_INFINITY);
    }
    return singles >> 31 || doubles >> 63;
}

static bool is_missing_at(const Column *column, Precision precision, const char *at)
{
    switch (column->element) {
    case ELEMENT_REAL:
    case ELEMENT_COMPLEX:
        return has_nan(precision, at, column->element == ELEMENT_COMPLEX ? 2 : 1);
    case ELEMENT_INT64:
    case ELEMENT_UINT64:
        return *(const int64_t *)at == column->fill;
    default:
        return element_value(at, column->element, precision) == (double)column->fill;
    }
}

int64_t column_find_missing(const Column *column, Precision precision, const void *elements,
                            int64_t count)
{
    const bool is_floating = column->element <= ELEMENT_COMPLEX;
    const int64_t bytes = element_bytes(column->element, precision);
    for (int64_t start = 0; (is_floating || column->has_fill) && start < count;
         start += SCANNED_NUMBERS) {
        const char *block = (const char *)elements + start * bytes;
        const int64_t length = smaller(SCANNED_NUMBERS, count - start);
        if (is_floating && !has_nan(precision, block, length * bytes / real_bytes(precision)))
            continue;
        for (int64_t i = 0; i < length; i++)
            if (is_missing_at(column, precision, block + i * bytes))
                return start + i;
    }
    return -1;
}
