/* A job's `rows`: named columns of equal length, read from files in blocks.
 *
 * Opening reads only headers, so that a bad job is refused before any large load. Rows are counted
 * and numbered among those that are selected (dataset_select.h), which at first are all. */
#ifndef STARLING_DATA_DATASET_H
#define STARLING_DATA_DATASET_H

#include "base/text.h"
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

/* One member of a job's `rows` or `tables`: where a column, or all of a file's, comes from. */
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
    int64_t first_line, last_line; /* of a text file that hold its table, from 1; or 0 */
    double unit_seconds;           /* the length of its "time_unit", or 0 */
    bool is_table; /* one of "tables": a single number is one row, and text may be a matrix */
    const CallerArray *caller_array; /* or NULL. `path` is then its name in messages */
} Source;

typedef struct Dataset Dataset;

/* Opens the files of `count` sources and finds their columns. It copies what it needs from
 * `sources`. After a failure `*dataset` is NULL. */
int dataset_open(const Source *sources, int count, Dataset **dataset, starling_error *error);

/* A job's `each`, which has `axes` or `by`. */
typedef struct EachRule {
    int axes;
    const char *const *of; /* the sources that have those axes; NULL for all */
    int of_count;
    const char *by;
} EachRule;

/* As dataset_open, for rows that belong to many problems; see dataset_each.h. `each` may be NULL.
 */
int dataset_open_each(const Source *sources, int count, const EachRule *each, Dataset **dataset,
                      starling_error *error);

/* Closes the files and frees `dataset`, which may be NULL. */
void dataset_close(Dataset *dataset);

/* The number of columns, with those that have no usable name. */
int dataset_column_count(const Dataset *dataset);

/* The column with this `number`, from 0. The dataset owns it. Its name is an identifier, or "" if
 * it has no usable one. */
const Column *dataset_column(const Dataset *dataset, int number);

/* One more than the highest number that a column can have, with those of dataset_codes and
 * dataset_groups.h. */
int dataset_column_limit(const Dataset *dataset);

/* The number of a column of integers that stands for the column `number` in comparisons with text,
 * or -1 if it has none. Those of dates are their ticks. Those of text are the places of its
 * different texts as labels_sort orders them, and -1 for an empty cell. */
int dataset_codes(const Dataset *dataset, int number);

/* The texts of such a column of codes, once it is prepared. NULL for one of dates. */
const struct Labels *dataset_labels(const Dataset *dataset, int codes);

/* A quoted text that a column is compared with. */
typedef struct TextQuery {
    const char *text;
    bool is_ordered; /* by < or the like, which is only for dates */
    Text *warnings;  /* or NULL. It gains a line if a text that must be equal seems misspelt */
} TextQuery;

/* Sets `*code` to what stands for the text in the column dataset_codes(dataset, number). For a text
 * that no row has, that lies halfway between the codes of its neighbours. */
int dataset_find_code(const Dataset *dataset, int number, TextQuery query, long double *code,
                      starling_error *error);

/* The column that a cost means by `name`, or -1: the one of that name, or else the only header of
 * a text table that differs in letter case alone. */
int dataset_find(const Dataset *dataset, const char *name);

/* Whether two columns are one column of a text table, under its names in two lines of the header.
 */
bool dataset_are_aliases(const Dataset *dataset, int first, int second);

/* A sentence on the columns that there are, for a message about a name that was not found. It
 * explains headers that are not identifiers or are repeated. Owned by the dataset. */
const char *dataset_hint(const Dataset *dataset);

/* The row count: exact once a column has been prepared or if any source is an array file, and
 * before that an estimate from the size of the text. */
int64_t dataset_rows(const Dataset *dataset);

/* Whether dataset_rows is exact yet. */
bool dataset_is_counted(const Dataset *dataset);

/* Makes the `count` listed `columns` readable; call it before reading them. It parses a text table
 * on several threads, and checks that row counts agree. With no columns it still makes the row
 * count exact. */
int dataset_prepare(Dataset *dataset, const int *columns, int count, starling_error *error);

/* Writes rows first to first + count - 1 of a prepared column from a file, in C order, converted as
 * Element describes. It refuses a missing value in a text table, or among the integers of `rows`.
 * Any number of threads may read at once. */
int dataset_read(const Dataset *dataset, int number, Precision precision, int64_t first,
                 int64_t count, void *destination, starling_error *error);

/* The same, but it counts the rows whether they are selected or not, and leaves missing values as
 * NaN or as the column's fill. */
int dataset_read_unselected(const Dataset *dataset, int number, Precision precision, int64_t first,
                            int64_t count, void *destination, starling_error *error);

/* If the caller lent the column and it lies in memory just as dataset_read would write it, the
 * address of its row 0, so that no copy is needed. There is no padding around it. Otherwise
 * NULL. */
const void *dataset_in_place(const Dataset *dataset, int number, Precision precision);

/* Whether the column can only be read efficiently all at once, as text and compressed arrays can.
 * dataset_read then caches all its rows until dataset_release, so use dataset_move for rows that
 * are to stay in host memory. */
bool dataset_is_read_whole(const Dataset *dataset, int number);

/* As dataset_read, on threads of its own, and without keeping a copy: the memory in use stays near
 * the destination's size. Reading the column again means loading it again. */
int dataset_move(const Dataset *dataset, int number, Precision precision, int64_t first,
                 int64_t count, void *destination, starling_error *error);

/* Reads the compressed arrays among the prepared columns to their ends, so that their checksums are
 * tested. Call it where the rows will not be read anyway. No other thread may read meanwhile. */
int dataset_verify(const Dataset *dataset, starling_error *error);

/* Fails if any of its files has been written since it was opened. */
int dataset_check_unchanged(const Dataset *dataset, starling_error *error);

/* Makes long calls fail soon after `*stop` is set, until this is called with NULL. No other thread
 * may use the dataset meanwhile. */
void dataset_stop_on(const Dataset *dataset, const atomic_bool *stop);

/* Frees the memory that dataset_prepare and dataset_read took for the column. It can be prepared
 * again. */
void dataset_release(Dataset *dataset, int number);

#endif
