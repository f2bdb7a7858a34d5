/* The inside of a Dataset, shared by the dataset_*.c files. */
#ifndef STARLING_DATA_DATASET_INTERNAL_H
#define STARLING_DATA_DATASET_INTERNAL_H

#include "data/array/archive.h"
#include "data/dataset_each.h"
#include "data/dataset_range.h"
#include "data/dataset_select.h"
#include "data/text/table.h"

#include <math.h>
#include <pthread.h>

/* A file is opened once, however many sources name it; a text file once for each range of lines. */
typedef struct DatasetFile {
    Input input;
    Archive archive;
    ArrayRows first; /* the first array taken from it, whose row count the others share */
    Table table;
    int64_t shown_rows;         /* with each.axes: those of all the problems. Otherwise 0 */
    bool gives_all_columns;     /* a source without a name asked for all that it has */
    const char *only_column_as; /* while opening: the first name that took its only column */

    pthread_rwlock_t lock;  /* held for writing while its caches change */
    bool is_read_again;     /* text was parsed again after a move, so now its numbers are kept */
    starling_error failure; /* of a load that several readers waited for */
} DatasetFile;

typedef struct GroupNumbers GroupNumbers;

/* A column, and where its numbers are. */
typedef struct DatasetColumn {
    Column type;
    DatasetFile *file;  /* NULL for a generated column */
    int index;          /* of the column in a table, or the array in an archive */
    bool is_matrix;     /* of every numeric column of a table, from `index` on */
    ArrayRows rows;     /* of an array */
    const char *header; /* if the name comes from the table, else NULL */
    bool is_other_name; /* it is from a further line of the header, and repeats a column */
    bool prepared;
    /* Unless `period` is 0, row i is the stored row i / repeat % period; see dataset_each.h. */
    int64_t repeat, period;

    bool has_codes;       /* it gives the codes of a text column; see dataset_codes */
    Labels labels;        /* of such a one, in order, once they have been needed */
    bool numbers_groups;  /* its codes are those of dataset_groups.h */
    GroupNumbers *groups; /* of such a one, once they have been needed */
    ValueRange range;
    bool has_range;
    atomic_bool was_read;
    atomic_int_fast64_t first_missing; /* from 1, among unselected rows; 0 if none was met */
} DatasetColumn;

struct Dataset {
    DatasetFile *files;
    int file_count;
    DatasetColumn *columns; /* `count`, as many for their codes, and as many for their groups; with
                               no file if none */
    int count;
    int64_t capacity;
    Names names;         /* the columns' indices by name */
    Text hint, notes;    /* dataset_hint, and its part on arrays that were left out */
    int64_t stated_rows; /* the "count" of generated columns, or 0 */
    bool is_table;
    Selection selection;
    bool has_codes;  /* `columns` has all three parts */
    int64_t changes; /* see dataset_changes */

    const EachRule *each; /* while opening */
    bool is_divided;
    Division division;
};

/* Whether `file` holds arrays, and not a text table. */
static inline bool is_array(const DatasetFile *file)
{
    return file->input.format < FORMAT_TEXT;
}

/* Whether the row count of `file` is exact. */
static inline bool is_counted(const DatasetFile *file)
{
    return is_array(file) || file->table.counted;
}

/* The row count of `file`, which is an estimate unless it is counted. */
static inline int64_t rows_of(const DatasetFile *file)
{
    return file->shown_rows ? file->shown_rows
           : is_array(file) ? file->first.count
                            : file->table.rows;
}

/* The file whose row count is best known. */
static inline const DatasetFile *reference_file(const Dataset *dataset)
{
    for (int i = 0; i < dataset->file_count; i++)
        if (is_counted(&dataset->files[i]))
            return &dataset->files[i];
    return dataset->files;
}

/* Fails if two exact row counts differ. Call it whenever another becomes known. */
int dataset_check_row_counts(const Dataset *dataset, starling_error *error);

/* ---- The steps of dataset_open ---- */

/* Adds `column` under a copy of `name`, which must be new unless it is "". */
int dataset_add_column(Dataset *dataset, const char *name, DatasetColumn column,
                       starling_error *error);

/* Sets `*lines` to those that `source`, one of `count` `sources`, takes from its file. A source
 * that gives none follows the file's other sources, which must then agree. */
int dataset_choose_lines(const Source *sources, int count, const Source *source, LineRange *lines,
                         starling_error *error);

/* Opens those `lines` of the text `file` for `source`. A decimal mark or a time unit that any of
 * the `sources` gives holds for the whole file. */
int dataset_open_table(DatasetFile *file, const Source *sources, int count, const Source *source,
                       LineRange lines, starling_error *error);

/* Adds the column or columns that `source` takes from the text `file`. */
int dataset_add_table_source(Dataset *dataset, DatasetFile *file, const Source *source,
                             starling_error *error);

/* Fails if a text table of the rows has a "time_unit" and no source has dates. Dates such as
 * 20240131 are numbers, and the key would seem to have converted them. */
int dataset_check_time_unit(const Dataset *dataset, starling_error *error);

/* The axes that count the rows of `array`, as the source `name`, where the job gives `row_axes`. */
int dataset_row_axes(const Dataset *dataset, const Array *array, const char *name, int row_axes);

/* Applies `each`, once all the columns are there. */
int dataset_divide(Dataset *dataset, starling_error *error);

/* With each.axes, in place of dataset_check_row_counts. */
int dataset_check_common_tables(const Dataset *dataset, starling_error *error);

/* Writes what dataset_hint gives, once all the columns are there. */
int dataset_write_hint(Dataset *dataset, starling_error *error);

/* The last step of opening: gives dates and durations the units of their `sources`, and adds the
 * columns of codes. */
int dataset_add_codes(Dataset *dataset, const Source *sources, int count, starling_error *error);

/* Adds the columns of dataset_groups.h, in room that is zeroed. */
void dataset_add_group_columns(Dataset *dataset);

/* ---- A column that `numbers_groups` ---- */

/* Reads its keys, unless it has them. */
int groups_load(Dataset *dataset, DatasetColumn *column, starling_error *error);

/* These two do nothing to any other column, or to one that is not loaded. Call the second when the
 * selection has changed. */
void groups_unload(DatasetColumn *column);
void groups_renumber(const Dataset *dataset, const DatasetColumn *column);

/* The key of each unselected row. */
const int32_t *groups_of_rows(const DatasetColumn *column);

/* Replaces the keys of `count` selected `rows`, from `first`, by their groups' numbers. */
int groups_number_rows(const Dataset *dataset, const DatasetColumn *column, int64_t first,
                       int64_t count, int32_t *rows, starling_error *error);

/* ---- Reading ---- */

/* The ticks of `tick_seconds` in `seconds`. Where one is a whole multiple of the other, as with all
 * but the finest of NumPy's units, the result is not spoilt by their rounding to doubles. */
static inline long double tick_ratio(double seconds, double tick_seconds)
{
    const long double ratio = (long double)seconds / tick_seconds;
    return !seconds ? 0 : ratio >= 1 ? roundl(ratio) : 1 / roundl(1 / ratio);
}

/* Reads the labels of a column that `has_codes`, unless it has them. */
int dataset_load_labels(DatasetColumn *column, starling_error *error);

/* Frees the labels and the selection. */
void dataset_forget(Dataset *dataset);

/* As dataset_read_unselected and dataset_move, but they give what the file's reader gives. */
int stored_read(const Dataset *dataset, const DatasetColumn *column, Precision precision,
                int64_t first, int64_t count, void *destination, starling_error *error);
int stored_move(const Dataset *dataset, const DatasetColumn *column, Precision precision,
                int64_t first, int64_t count, void *destination, starling_error *error);

/* Fails for a `value` in the unselected `row` of `column` that float32 cannot hold. */
int stored_refuse_overflow(const DatasetColumn *column, int64_t row, double value,
                           starling_error *error);

/* Notes or refuses the first missing value among the `count` selected `rows` from `first`. */
int missing_check(const Dataset *dataset, DatasetColumn *column, Precision precision, int64_t first,
                  int64_t count, const void *rows, starling_error *error);

#endif
