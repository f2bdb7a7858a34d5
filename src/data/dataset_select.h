/* Which of a Dataset's rows a cost sees, and from when it counts dates. No other thread may use the
 * dataset during these calls, unless one says so. */
#ifndef STARLING_DATA_DATASET_SELECT_H
#define STARLING_DATA_DATASET_SELECT_H

#include "data/dataset.h"
#include "data/row_mask.h"

/* A moment, as a column counts it. */
typedef struct Moment {
    int64_t ticks;
    double tick_seconds; /* 0 for no moment */
} Moment;

typedef struct Selection {
    RowMask rows;
    int64_t skipped;  /* rows that `missing` dropped */
    int64_t excluded; /* others, which `where` dropped */
    Moment origin;    /* the earliest date, which is time 0 */
    uint64_t key;     /* a hash of all that decided it; 0 at first */
} Selection;

/* The seconds from 1970-01-01 UTC to `moment`. */
long double moment_seconds(Moment moment);

/* Returned by value, as NumberText is. */
typedef struct MomentText {
    char text[64];
} MomentText;

/* `moment` in ISO 8601, to the second or else the microsecond. */
MomentText moment_text(Moment moment);

/* Sets whether text tables may have missing cells, which only a selection can then drop. Call it
 * before dataset_prepare. A change releases every column, may change the row count, and returns
 * true. */
bool dataset_allow_missing(Dataset *dataset, bool allows);

/* The row count before any selection. */
int64_t dataset_unselected_rows(const Dataset *dataset);

/* The selection in force. */
const Selection *dataset_selection(const Dataset *dataset);

/* Puts `selection` in force, and takes over its rows. Returns whether a cost now sees other
 * numbers. */
bool dataset_select(Dataset *dataset, Selection selection);

/* How often either of those two calls has returned true. `dataset` may be NULL. */
int64_t dataset_changes(const Dataset *dataset);

/* Changes only the origin of the selection in force. */
void dataset_set_origin(Dataset *dataset, Moment origin);

/* Sets `is_missing[i]` for each of `count` unselected rows from `first` of a prepared column: any
 * of the row's elements is NaN or the fill. `buffer` has room for those rows in float64. Thread
 * safe. */
int dataset_find_missing(const Dataset *dataset, int number, int64_t first, int64_t count,
                         void *buffer, bool *is_missing, starling_error *error);

/* If the prepared column holds dates, and one is before `*earliest`, moves that to it. */
int dataset_find_earliest(const Dataset *dataset, int number, Moment *earliest,
                          starling_error *error);

/* Sets `*row` to the first row, counted from 0 before any selection, in which reading the column
 * has met a missing value, or to -1. An array that is used in place is searched now. */
int dataset_first_missing(const Dataset *dataset, int number, Precision precision, int64_t *row,
                          starling_error *error);

#endif
