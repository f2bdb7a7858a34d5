/* A job's `rows`: named columns of equal length, read from files in blocks.
 *
 * Opening reads only headers, so that a bad job is refused before any large load. */
#ifndef STARLING_DATA_DATASET_H
#define STARLING_DATA_DATASET_H

#include "base/error.h"
#include "data/column.h"

#include <stdatomic.h>

/* What a job states about a file that has no header. */
typedef struct RawLayout {
    const char *type; /* a choice of the key "type"; NULL if the file is not raw */
    int rank;
    int64_t shape[MOST_ROW_AXES + 1]; /* of the whole array */
    int64_t offset;                   /* bytes before the numbers */
    bool fortran, big_endian;
} RawLayout;

typedef struct CallerArray CallerArray;

typedef struct Source {
    const char *name; /* NULL: the file gives every column that it has, under its own names */
    const char *path;
    const char *column;   /* a text table's column by header, or NULL */
    int column_number;    /* the same by position from 1, or 0 */
    char decimal;         /* a text table's decimal mark, '.' or ','; 0 to detect it */
    Column generated;     /* if it has a function: its type and shape. `path` is then its code */
    int64_t rows;         /* of a generated column; 0 to follow the other sources */
    const char *variable; /* an array in a file of named arrays, or NULL */
    int row_axes;         /* the leading axes of an array that count its rows; 0 for the default */
    RawLayout raw;
    bool is_table; /* one of "tables": a single number is one row, and text may be a matrix */
    const CallerArray *caller_array; /* or NULL. `path` is then what messages call it */
} Source;

typedef struct Dataset Dataset;

/* Copies what it needs from `sources`. */
int dataset_open(const Source *sources, int count, Dataset **dataset, starling_error *error);
void dataset_close(Dataset *dataset);

int dataset_column_count(const Dataset *dataset);

/* Owned by the dataset. The name is an identifier, or "" for a column that has no usable one. */
const Column *dataset_column(const Dataset *dataset, int index);

/* The column that a cost means by `name`, or -1: the one of that name, or else the only header of
 * a text table that differs in letter case alone. */
int dataset_find(const Dataset *dataset, const char *name);

/* A sentence on the columns that there are, for a message about a name that was not found. It
 * explains headers that are not identifiers or are repeated. Owned by the dataset. */
const char *dataset_hint(const Dataset *dataset);

/* The row count: exact once a column has been prepared or if any source is an array file, and
 * before that an estimate from the size of the text. */
int64_t dataset_rows(const Dataset *dataset);

bool dataset_is_counted(const Dataset *dataset);

/* Makes the listed columns readable, which for a text table parses them on several threads, and
 * checks that row counts agree. With no columns it still settles the row count. */
int dataset_prepare(Dataset *dataset, const int *columns, int count, starling_error *error);

/* Writes rows first to first + count - 1 of a prepared column from a file, in C order, converted as
 * Element describes. Any number of threads may read at once. */
int dataset_read(const Dataset *dataset, int column, Precision precision, int64_t first,
                 int64_t count, void *destination, starling_error *error);

/* Row 0 of a column that lies in the caller's memory just as dataset_read would write it, with no
 * padding around it. Otherwise NULL. */
const void *dataset_in_place(const Dataset *dataset, int column, Precision precision);

/* Whether rows that are to stay in host memory should be read by one dataset_move. For such a
 * column dataset_read keeps a copy of all the rows until dataset_release. */
bool dataset_is_read_whole(const Dataset *dataset, int column);

/* As dataset_read, on threads of its own, and without keeping a copy: the memory in use stays near
 * the destination's size. Reading the column again means loading it again. */
int dataset_move(const Dataset *dataset, int column, Precision precision, int64_t first,
                 int64_t count, void *destination, starling_error *error);

/* Compares the checksums of the prepared columns, which otherwise only reading does. No other
 * thread may read meanwhile. */
int dataset_verify(const Dataset *dataset, starling_error *error);

/* Fails if any of its files has been written since it was opened. */
int dataset_check_unchanged(const Dataset *dataset, starling_error *error);

/* Makes long calls fail soon after `*stop` is set, until this is called with NULL. No other thread
 * may use the dataset meanwhile. */
void dataset_stop_on(const Dataset *dataset, const atomic_bool *stop);

/* Frees what dataset_prepare holds for a column. It can be prepared again. */
void dataset_release(Dataset *dataset, int column);

#endif
