/* Reads a Dataset's rows as they are stored. Most arrays go from the file to the caller a block at
 * a time. Text, and arrays whose rows are spread over the file, pass through a cache in memory,
 * which dataset_move frees as it copies. */
#include "data/dataset_internal.h"

#include "base/number.h"
#include "base/team.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOVE_STEPS = 64, LEAST_STEP_BYTES = 256 * 1024 };

/* Whether `column` takes its numbers from the table column or array at `index` in `file`. */
static bool uses(const DatasetColumn *column, const DatasetFile *file, int index)
{
    return column->file == file && !column->has_codes &&
           (column->is_matrix ? !file->table.holds_text[index] : column->index == index);
}

/* The number of prepared columns that use it. */
static int count_users(const Dataset *dataset, const DatasetFile *file, int index)
{
    int users = 0;
    for (int i = 0; i < dataset_column_limit(dataset); i++)
        users += dataset->columns[i].prepared && uses(&dataset->columns[i], file, index);
    return users;
}

/* One past the last index in its file that `column` may use. The first is its own index. */
static int end_index(const DatasetColumn *column)
{
    return column->is_matrix ? column->file->table.width : column->index + 1;
}

/* Parses the parts of a text table that the listed `columns` need and that are not in memory. With
 * `columns` NULL, parses again what dataset_move has freed of the prepared ones. */
static int load_table(const Dataset *dataset, DatasetFile *file, const int *columns, int count,
                      starling_error *error)
{
    int *missing = malloc((size_t)file->table.width * sizeof *missing), missing_count = 0;
    if (!missing)
        return NO_MEMORY(error);
    for (int index = 0; index < file->table.width; index++) {
        bool needed = !columns && count_users(dataset, file, index);
        for (int i = 0; i < count; i++) {
            const DatasetColumn *column = &dataset->columns[columns[i]];
            needed |= !column->prepared && uses(column, file, index);
        }
        if (needed && !file->table.values[index])
            missing[missing_count++] = index;
    }
    int status = 0;
    if (missing_count || !is_counted(file))
        status = table_load(&file->table, missing, missing_count, error);
    free(missing);
    return status;
}

/* A text table gives the line and the cell itself, when it is parsed. */
static int check_content(const DatasetColumn *column, starling_error *error)
{
    const Column *type = &column->type;
    if (!column->rows.array || column->has_codes || column_has_numbers(type))
        return 0;
    if (type->content == CONTENT_TEXT)
        return BAD_INPUT(error,
                         "%s: holds text, not numbers. An expression or a `where` can compare it, "
                         "as in %s == 'a'.",
                         column->rows.array->label, type->name);
    return BAD_INPUT(
        error, "%s: holds %s. Set its \"time_unit\" to \"s\", \"min\", \"h\" or \"d\", for %s.",
        column->rows.array->label, type->content == CONTENT_DATES ? "dates" : "durations",
        type->content == CONTENT_DATES ? "the time since the earliest"
                                       : "their lengths in that unit");
}

int dataset_prepare(Dataset *dataset, const int *columns, int count, starling_error *error)
{
    for (int i = 0; i < count; i++)
        TRY(check_content(&dataset->columns[columns[i]], error));
    for (DatasetFile *file = dataset->files; file < dataset->files + dataset->file_count; file++) {
        file->failure.status = 0;
        if (!is_array(file))
            TRY(load_table(dataset, file, columns, count, error));
        TRY(dataset_check_row_counts(dataset, error));
    }
    for (int i = 0; i < count; i++) {
        DatasetColumn *column = &dataset->columns[columns[i]];
        if (column->numbers_groups)
            TRY(groups_load(dataset, column, error));
        else if (column->has_codes)
            TRY(dataset_load_labels(column, error));
        else if (column->rows.array)
            TRY(array_prepare(column->rows.array, error));
        column->prepared = true;
    }
    return 0;
}

int dataset_verify(const Dataset *dataset, starling_error *error)
{
    for (const DatasetColumn *column = dataset->columns;
         column < dataset->columns + dataset_column_limit(dataset); column++) {
        const ArrayRows *rows = &column->rows;
        if (column->prepared && !column->has_codes && rows->array &&
            (rows->array->sequential || rows->array->chunk[0]))
            TRY(array_read_bulk(&(BulkRead){rows, 0, rows->count, .as_stored = true,
                                            .threads = team_default_threads()},
                                error));
    }
    return 0;
}

int stored_refuse_overflow(const DatasetColumn *column, int64_t row, double value,
                           starling_error *error)
{
    return BAD_INPUT(error,
                     "%s: data row %" PRId64 " of column \"%s\" holds %s, which is too large "
                     "for float32. Set \"precision\": \"float64\".",
                     column->file->input.path, row + 1, column->type.name, number_text(value).text);
}

static int read_matrix(const DatasetColumn *column, Precision precision, int64_t first,
                       int64_t count, char *destination, starling_error *error)
{
    const Table *table = &column->file->table;
    for (int64_t row = first; row < first + count; row++) {
        for (int index = 0; index < table->width; index++) {
            if (table->holds_text[index])
                continue;
            const double *value = &table->values[index][row];
            if (convert_doubles(precision, value, 1, destination) >= 0)
                return stored_refuse_overflow(column, row, *value, error);
            destination += real_bytes(precision);
        }
    }
    return 0;
}

static int read_rows(const DatasetColumn *column, Precision precision, int64_t first, int64_t count,
                     void *destination, starling_error *error)
{
    if (column->rows.array)
        return array_read_block(&column->rows, precision, first, count, destination, error);
    if (column->is_matrix)
        return read_matrix(column, precision, first, count, destination, error);
    const double *values = column->file->table.values[column->index] + first;
    const bool is_whole = column->file->table.columns[column->index].type.element == ELEMENT_INT64;
    int64_t bad = convert_doubles(is_whole ? FLOAT64 : precision, values, count, destination);
    return bad < 0 ? 0 : stored_refuse_overflow(column, first + bad, values[bad], error);
}

static bool is_readable(const DatasetColumn *column)
{
    if (column->rows.array)
        return !array_needs_cache(&column->rows);
    for (int index = column->index; index < end_index(column); index++)
        if (uses(column, column->file, index) && !column->file->table.values[index])
            return false;
    return true;
}

/* Called with the file's lock for writing. */
static int make_readable(const Dataset *dataset, const DatasetColumn *column, starling_error *error)
{
    DatasetFile *file = column->file;
    if (is_readable(column))
        return 0;
    file->is_read_again = !is_array(file);
    if (!file->failure.status &&
        !(is_array(file) ? array_cache(&column->rows, &file->failure)
                         : load_table(dataset, file, NULL, 0, &file->failure)))
        return 0;
    *error = file->failure;
    return error->status;
}

int stored_read(const Dataset *dataset, const DatasetColumn *column, Precision precision,
                int64_t first, int64_t count, void *destination, starling_error *error)
{
    pthread_rwlock_t *lock = &column->file->lock;
    int status = 0;
    pthread_rwlock_rdlock(lock);
    if (!is_readable(column)) {
        pthread_rwlock_unlock(lock);
        pthread_rwlock_wrlock(lock);
        status = make_readable(dataset, column, error);
    }
    if (!status)
        status = read_rows(column, precision, first, count, destination, error);
    pthread_rwlock_unlock(lock);
    return status;
}

/* Returns to the system the whole pages of `memory` that lie before byte `end`, from the page that
 * holds byte `start`. */
static void discard_pages(char *memory, int64_t start, int64_t end)
{
    const int64_t page = sysconf(_SC_PAGESIZE), lead = (int64_t)((uintptr_t)memory % page);
    start = larger((lead + start) / page * page, round_up(lead, page)) - lead;
    end = (lead + end) / page * page - lead;
    if (start < end)
        madvise(memory + start, (size_t)(end - start), MADV_DONTNEED);
}

static void discard_rows(const DatasetColumn *column, int64_t first, int64_t end)
{
    const Array *array = column->rows.array;
    if (array) {
        const int64_t bytes = array->bytes / column->rows.count;
        discard_pages(array->cached, first * bytes, end * bytes);
    }
    for (int index = column->index; !array && index < end_index(column); index++)
        if (uses(column, column->file, index))
            discard_pages((char *)column->file->table.values[index],
                          first * (int64_t)sizeof(double), end * (int64_t)sizeof(double));
}

static bool is_shared(const Dataset *dataset, const DatasetColumn *column)
{
    for (int index = column->index; index < end_index(column); index++)
        if (uses(column, column->file, index) && count_users(dataset, column->file, index) > 1)
            return true;
    return false;
}

/* Copies all the rows from the cache, and frees it step by step as the destination fills. */
static int move_all_rows(const DatasetColumn *column, Precision precision, char *destination,
                         starling_error *error)
{
    DatasetFile *file = column->file;
    const int64_t rows = rows_of(file), row_bytes = column_row_bytes(&column->type, precision);
    const int64_t step = larger(rows / MOVE_STEPS, divide_up(LEAST_STEP_BYTES, row_bytes));
    int status = 0;
    for (int64_t row = 0; !status && row < rows; row += step) {
        const int64_t count = smaller(step, rows - row);
        status = read_rows(column, precision, row, count, destination + row * row_bytes, error);
        discard_rows(column, row, row + count);
    }
    if (column->rows.array)
        array_uncache(column->rows.array);
    for (int index = column->index; !is_array(file) && index < end_index(column); index++)
        if (uses(column, file, index))
            table_unload(&file->table, index);
    return status;
}

static int move_rows(const Dataset *dataset, const DatasetColumn *column, Precision precision,
                     int64_t first, int64_t count, void *destination, starling_error *error)
{
    if (column->rows.array && !column->rows.array->cached)
        return array_read_bulk(&(BulkRead){&column->rows, first, count, destination,
                                           .precision = precision,
                                           .threads = team_default_threads()},
                               error);
    TRY(make_readable(dataset, column, error));
    if (count < rows_of(column->file) || column->file->is_read_again || is_shared(dataset, column))
        return read_rows(column, precision, first, count, destination, error);
    return move_all_rows(column, precision, destination, error);
}

int stored_move(const Dataset *dataset, const DatasetColumn *column, Precision precision,
                int64_t first, int64_t count, void *destination, starling_error *error)
{
    pthread_rwlock_wrlock(&column->file->lock);
    int status = move_rows(dataset, column, precision, first, count, destination, error);
    pthread_rwlock_unlock(&column->file->lock);
    return status;
}

int dataset_check_unchanged(const Dataset *dataset, starling_error *error)
{
    for (int i = 0; i < dataset->file_count; i++)
        TRY(input_check_unchanged(&dataset->files[i].input, error));
    return 0;
}

void dataset_stop_on(const Dataset *dataset, const atomic_bool *stop)
{
    for (int i = 0; dataset && i < dataset->file_count; i++)
        dataset->files[i].input.stop = stop;
}

void dataset_release(Dataset *dataset, int number)
{
    DatasetColumn *column = &dataset->columns[number];
    DatasetFile *file = column->file;
    column->prepared = false;
    if (!file)
        return;
    file->is_read_again = false;
    for (int index = column->index; index < end_index(column); index++) {
        if (!uses(column, file, index) || count_users(dataset, file, index))
            continue;
        if (is_array(file))
            array_release(column->rows.array);
        else
            table_unload(&file->table, index);
    }
}
