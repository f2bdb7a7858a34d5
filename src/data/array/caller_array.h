/* An array in the caller's memory, which starling_job_lend describes. It is read as if it were a
 * file in C order. */
#ifndef STARLING_DATA_ARRAY_CALLER_ARRAY_H
#define STARLING_DATA_ARRAY_CALLER_ARRAY_H

#include "data/array/archive.h"

struct CallerArray {
    const char *data, *imaginary;
    char type[32]; /* as the loan names it */
    int rank;
    int64_t shape[MOST_AXES];
    Strides strides; /* in bytes */
    int row_axes;
};

/* Checks the description `loan` and copies it to `caller`. `label` is what messages call the
 * array. */
int caller_array_make(const starling_loan *loan, const char *label, CallerArray *caller,
                      starling_error *error);

/* Makes an `input` and an `archive` of the one array, with a copy of `caller`. Close both even
 * after a failure. */
int caller_array_open(const CallerArray *caller, const char *label, Input *input, Archive *archive,
                      starling_error *error);

/* The caller's numbers, if `array` is the caller's and a cost of this `precision` can read them as
 * they lie. Otherwise NULL. */
const void *caller_array_in_place(const Array *array, Precision precision);

#endif
