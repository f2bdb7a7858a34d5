/* One number from each of the problems that were solved, and their order statistics. */
#ifndef STARLING_JOB_RESULT_EACH_SOLVED_VALUES_H
#define STARLING_JOB_RESULT_EACH_SOLVED_VALUES_H

#include "job/result/each/arrays.h"

typedef struct SolvedValues {
    const EachArrays *arrays;
    double *values; /* in the order of the problems */
    int64_t count;
    double least, most; /* as they were gathered; NaN if there are none */
    int64_t *keys;      /* scratch for the selection */
} SolvedValues;

/* Takes memory for as many values as there are problems. If it fails, there is nothing to close. */
int solved_values_open(SolvedValues *solved, const EachArrays *arrays, starling_error *error);

/* Makes the values those of one `element` of a real `array`, whose leading axes are the problems'.
 */
void solved_values_gather(SolvedValues *solved, const starling_named_array *array, int element);

/* The value that would have the index `rank` if they were sorted to rise. It takes linear time. */
double solved_values_select(SolvedValues *solved, int64_t rank);

void solved_values_close(SolvedValues *solved);

#endif
