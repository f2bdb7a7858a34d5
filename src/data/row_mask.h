/* A subset of rows, as a bit for each. */
#ifndef STARLING_DATA_ROW_SET_H
#define STARLING_DATA_ROW_SET_H

#include "base/error.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct RowMask {
    _Atomic uint64_t *words; /* NULL in a mask that is all zeros, which stands for every row */
    int64_t *before;         /* for each group of words, the members in earlier groups */
    int64_t rows;            /* members or not */
    int64_t count;           /* the members, as of the latest row_mask_count */
} RowMask;

/* Makes `mask` hold all of `rows` rows. Call row_mask_free even after a failure. */
int row_mask_fill(RowMask *mask, int64_t rows, starling_error *error);

/* Removes row first + i for each i below `count` at which `drops` is mask. Thread safe. */
void row_mask_remove(const RowMask *mask, int64_t first, int64_t count, const bool *drops);

/* Counts the members. Call it after removals, and before row_mask_member. */
void row_mask_count(RowMask *mask);

/* The row that is the mask's member number `place`, from 0. */
int64_t row_mask_member(const RowMask *mask, int64_t place);

/* The first member from `row` on, or the number of rows if there is none. */
int64_t row_mask_next(const RowMask *mask, int64_t row);

/* The first member of `mask` that `other` lacks, or -1. */
int64_t row_mask_first_outside(const RowMask *mask, const RowMask *other);

/* Whether two counted masks have the same members. */
bool row_mask_equals(const RowMask *a, const RowMask *b);

/* Frees `mask` and leaves it all zeros. */
void row_mask_free(RowMask *mask);

#endif
