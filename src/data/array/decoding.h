/* Stored numbers that stand for others: packed ones, and marks for missing values. */
#ifndef STARLING_DATA_ARRAY_DECODING_H
#define STARLING_DATA_ARRAY_DECODING_H

#include "data/array/convert.h"

enum { MOST_MISSING_VALUES = 32 };

/* The stored numbers from `low` to `high`. Floating numbers use the first pair, and integers the
 * second, as integer_rank gives them. */
typedef struct StoredRange {
    double low, high;
    int64_t low_rank, high_rank;
} StoredRange;

/* A stored number is missing if it is outside `valid` or within one of `missing`. Otherwise it
 * stands for itself times `scale`, plus `offset`. */
struct Decoding {
    Element stored_as;
    bool is_packed; /* else `scale` is 1 and `offset` 0, and integers keep their type */
    double scale, offset;
    StoredRange valid, missing[MOST_MISSING_VALUES + 1]; /* the last is for the fill value */
    int missing_count;
    int64_t fill; /* what a missing integer becomes, unless it is packed */
};

/* Turns an integer of this `element`, converted to int64_t, into a signed number of the same
 * order, or back. Only the largest unsigned type needs that. */
static inline int64_t integer_rank(Element element, int64_t integer)
{
    return element == ELEMENT_UINT64 ? integer ^ INT64_MIN : integer;
}

/* As convert_numbers, for numbers in this machine's byte order that have a `stored.decoding`. */
int64_t decode_numbers(Stored stored, Precision precision, const void *source, int64_t count,
                       void *destination);

#endif
