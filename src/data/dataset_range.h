/* How large a column's numbers are, which decides the arithmetic that they need. */
#ifndef STARLING_DATA_DATASET_RANGE_H
#define STARLING_DATA_DATASET_RANGE_H

#include "data/dataset.h"

#include <math.h>

/* Of finite values that are not missing. Both ends are 0 if there are none. */
typedef struct ValueRange {
    double lowest, highest;
} ValueRange;

/* The larger magnitude of the two ends. */
static inline double range_magnitude(ValueRange range)
{
    return fmax(fabs(range.lowest), fabs(range.highest));
}

/* Sets `*range` for the column `number`, over selected rows and others. An array of integers is
 * read to its end, unless it shows one beyond 2^53. Of floating numbers only a sample is read,
 * which is larger if they look tiny. Nothing is read of a text table, whose integers are taken to
 * be long and its other numbers as 0, nor of a generated column, which counts as 0. The result is
 * kept. No other thread may use the dataset meanwhile. */
int dataset_range(const Dataset *dataset, int number, ValueRange *range, starling_error *error);

#endif
