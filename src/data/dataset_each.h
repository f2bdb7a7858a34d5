/* How the rows of a Dataset belong to the problems of `each`.
 *
 * With `each.axes` the dataset shows the rows of one problem after another. It repeats a source
 * that is common to them, and one that has a single value for each. */
#ifndef STARLING_DATA_DATASET_EACH_H
#define STARLING_DATA_DATASET_EACH_H

#include "data/dataset.h"

typedef struct Division {
    int by;   /* the column of `each.by`, or -1 if the others apply */
    int rank; /* the axes that count the problems */
    int64_t shape[MOST_ROW_AXES], problems;
    int64_t rows; /* of each, before any selection */
} Division;

/* NULL if the job has no `each`. */
const Division *dataset_division(const Dataset *dataset);

/* Whether the column is the same for all the problems. */
bool dataset_is_common(const Dataset *dataset, int number);

#endif
