/* Finds missing values among a column's elements. */
#include "data/column.h"

#include "base/number.h"

#include <math.h>

enum { SCANNED_NUMBERS = 1024 };

/* The loops have no early exit, so that they vectorise. */
static bool has_nan(Precision precision, const void *numbers, int64_t count)
{
    const float *singles = numbers;
    const double *doubles = numbers;
    float found = 0;
    double found_double = 0;
    if (precision == FLOAT32) {
#pragma omp simd reduction(+ : found)
        for (int64_t i = 0; i < count; i++)
            found += isnan(singles[i]) ? 1.0F : 0.0F;
    } else {
#pragma omp simd reduction(+ : found_double)
        for (int64_t i = 0; i < count; i++)
            found_double += isnan(doubles[i]) ? 1.0 : 0.0;
    }
    return found != 0 || found_double != 0;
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
