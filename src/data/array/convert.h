/* Numbers as a file stores them, to numbers as a cost sees them. Pointers must be aligned. */
#ifndef STARLING_DATA_ARRAY_CONVERT_H
#define STARLING_DATA_ARRAY_CONVERT_H

#include "data/column.h"

typedef enum StoredKind { STORED_FLOAT, STORED_INTEGER, STORED_BOOLEAN, STORED_TEXT } StoredKind;

/* NumPy's NaT, the ticks of a missing date or duration. */
#define NOT_A_TIME INT64_MIN

typedef struct Decoding Decoding;

/* One stored number or character. A complex element is two of them. */
typedef struct Stored {
    StoredKind kind;
    int bytes;
    bool swapped; /* in the other byte order than this machine's */
    int months;   /* in a tick of dates that count months or years, which become days; else 0 */
    Decoding *decoding; /* of packed or masked numbers, or NULL. The array owns it */
} Stored;

/* Whether the stored bytes are already what the cost sees. */
bool convert_is_copy(Stored stored, Precision precision);

/* Reverses the byte order of `count` numbers of `bytes` each, in place. */
void convert_swap(void *numbers, int bytes, int64_t count);

/* Converts `count` numbers, and may overwrite `source` if they are swapped. Returns -1, or the
 * index of the first finite number that is too large for float32. */
int64_t convert_numbers(Stored stored, Precision precision, void *source, int64_t count,
                        void *destination);

/* The number that convert_numbers found too large, at `index` in its `source`. */
double convert_overflowing(Stored stored, const void *source, int64_t index);

/* Writes `integer` as one of this many `bytes`. */
void convert_store_integer(int64_t integer, int bytes, void *destination);

/* As convert_numbers, for doubles in this machine's byte order. */
int64_t convert_doubles(Precision precision, const double *source, int64_t count,
                        void *destination);

#endif
