/* NumPy's types for text, dates and durations. */
#ifndef STARLING_DATA_ARRAY_NUMPY_TYPE_H
#define STARLING_DATA_ARRAY_NUMPY_TYPE_H

#include "data/array/array.h"

/* As array_set_type, for a `code` such as "U12", "S12", "M8[ns]" or "timedelta64[15m]". */
bool numpy_set_type(Array *array, const char *code, bool swapped);

#endif
