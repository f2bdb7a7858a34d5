/* Most arrays go from the file to the caller a block at a time. Text, and arrays whose rows are
 * spread over the file, pass through memory, which dataset_move gives back as it copies. */
#include "data/dataset_internal.h"

#include "base/number.h"
#include "base/team.h"
#include "data/array/caller_array.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOVE_STEPS = 64, LEAST_STEP_BYTES = 256 * 1024 };

/* Whether an entry takes numbers from a column of a table, or an array of an archive. */
static bool uses(const Entry *entry, const File *file, int index)
{
    return entry->file == file &&
           (entry->is_matrix ? !file->table.holds_text[index] : entry->index == index);
}

/* The prepared entries that do. */
static int count_users(const Dataset *dataset, const File *file, int index)
{
    int users = 0;
    for (int i = 0; i < dataset->count; i++)
        users += dataset->entries[i].prepared && uses(&dataset->entries[i], file, index);
    return users;
}

/* The end of an entry's columns in its table, which start at its index. */
static int end_index(const Entry *entry)
{
    return entry->is_matrix ? entry->file->table.width : entry->index + 1;
}

/* Parses what the listed entries need to become prepared. Without a list, it parses again what the
 * prepared ones have given away. */
static int load_table(const Dataset *dataset, File *file, const int *columns, int count,
                      starling_error *error)
{
    int *missing = malloc((size_t)file->table.width * sizeof *missing), missing_count = 0;
    if (!missing)
        return NO_MEMORY(error);
    for (int index = 0; index < file->table.width; index++) {
        bool needed = !columns && count_users(dataset, file, index);
        for (int i = 0; i < count; i++) {
            const Entry *entry = &dataset->entries[columns[i]];
            needed |= !entry->prepared && uses(entry, file, index);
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

int dataset_prepare(Dataset *dataset, const int *columns, int count, starling_error *error)
{
    for (File *file = dataset->files; file < dataset->files + dataset->file_count; file++) {
        file->failure.status = 0;
        if (!is_array(file))
            TRY(load_table(dataset, file, columns, count, error));
        TRY(dataset_check_row_counts(dataset, error));
    }
    for (int i = 0; i < count; i++) {
        Entry *entry = &dataset->entries[columns[i]];
        if (entry->rows.grid)
            TRY(grid_prepare(entry->rows.grid, error));
        entry->prepared = true;
    }
    return 0;
}

int dataset_verify(const Dataset *dataset, starling_error *error)
{
    for (const Entry *entry = dataset->entries; entry < dataset->entries + dataset->count;
         entry++) {
        const GridRows *rows = &entry->rows;
        if (entry->prepared && rows->grid && (rows->grid->sequential || rows->grid->chunk[0]))
            TRY(grid_sweep(&(Sweep){rows, 0, rows->count, .as_stored = true,
                                    .threads = team_default_threads()},
                           error));
    }
    return 0;
}

static int refuse_size(const Entry *entry, int64_t row, double value, starling_error *error)
{
    return BAD_INPUT(error,
                     "%s: data row %" PRId64 " of column \"%s\" holds %s, which is too large "
                     "for float32. Set \"precision\": \"float64\".",
                     entry->file->input.path, row + 1, entry->column.name, number_text(value).text);
}

static int read_matrix(const Entry *entry, Precision precision, int64_t first, int64_t count,
                       char *destination, starling_error *error)
{
    const Table *table = &entry->file->table;
    for (int64_t row = first; row < first + count; row++) {
        for (int index = 0; index < table->width; index++) {
            if (table->holds_text[index])
                continue;
            const double *value = &table->values[index][row];
            if (convert_doubles(precision, value, 1, destination) >= 0)
                return refuse_size(entry, row, *value, error);
            destination += real_bytes(precision);
        }
    }
    return 0;
}

static int read_rows(const Entry *entry, Precision precision, int64_t first, int64_t count,
                     void *destination, starling_error *error)
{
    if (entry->rows.grid)
        return grid_read(&entry->rows, precision, first, count, destination, error);
    if (entry->is_matrix)
        return read_matrix(entry, precision, first, count, destination, error);
    const double *values = entry->file->table.values[entry->index] + first;
    int64_t bad = convert_doubles(precision, values, count, destination);
    return bad < 0 ? 0 : refuse_size(entry, first + bad, values[bad], error);
}

static bool is_readable(const Entry *entry)
{
    if (entry->rows.grid)
        return !grid_wants_holding(&entry->rows);
    for (int index = entry->index; index < end_index(entry); index++)
        if (uses(entry, entry->file, index) && !entry->file->table.values[index])
            return false;
    return true;
}

/* Called with the file's lock for writing. */
static int make_readable(const Dataset *dataset, const Entry *entry, starling_error *error)
{
    File *file = entry->file;
    if (is_readable(entry))
        return 0;
    file->is_read_again = !is_array(file);
    if (!file->failure.status &&
        !(is_array(file) ? grid_hold(&entry->rows, &file->failure)
                         : load_table(dataset, file, NULL, 0, &file->failure)))
        return 0;
    *error = file->failure;
    return error->status;
}

static int check_request(const Entry *entry, int64_t first, int64_t count, starling_error *error)
{
    const File *file = entry->file;
    if (!entry->prepared)
        return BAD_INPUT(error, "%s: column \"%s\" was read before it was prepared",
                         file->input.path, entry->column.name);
    if (first < 0 || count < 0 || count > rows_of(file) - first)
        return BAD_INPUT(error, "%s: cannot read %" PRId64 " rows from row %" PRId64 " of %" PRId64,
                         file->input.path, count, first, rows_of(file));
    return 0;
}

int dataset_read(const Dataset *dataset, int column, Precision precision, int64_t first,
                 int64_t count, void *destination, starling_error *error)
{
    const Entry *entry = &dataset->entries[column];
    pthread_rwlock_t *lock = &entry->file->lock;
    TRY(check_request(entry, first, count, error));
    if (!count)
        return 0;
    int status = 0;
    pthread_rwlock_rdlock(lock);
    if (!is_readable(entry)) {
        pthread_rwlock_unlock(lock);
        pthread_rwlock_wrlock(lock);
        status = make_readable(dataset, entry, error);
    }
    if (!status)
        status = read_rows(entry, precision, first, count, destination, error);
    pthread_rwlock_unlock(lock);
    return status;
}

const void *dataset_in_place(const Dataset *dataset, int column, Precision precision)
{
    const Grid *grid = dataset->entries[column].rows.grid;
    return grid ? caller_array_in_place(grid, precision) : NULL;
}

bool dataset_is_read_whole(const Dataset *dataset, int column)
{
    const Entry *entry = &dataset->entries[column];
    return entry->file && (!is_array(entry->file) || entry->rows.is_swept);
}

/* Gives the system the whole pages that lie before `end`, from the one that holds `start`. */
static void forget(char *memory, int64_t start, int64_t end)
{
    const int64_t page = sysconf(_SC_PAGESIZE), lead = (int64_t)((uintptr_t)memory % page);
    start = larger((lead + start) / page * page, round_up(lead, page)) - lead;
    end = (lead + end) / page * page - lead;
    if (start < end)
        madvise(memory + start, (size_t)(end - start), MADV_DONTNEED);
}

static void forget_rows(const Entry *entry, int64_t first, int64_t end)
{
    const Grid *grid = entry->rows.grid;
    if (grid) {
        const int64_t bytes = grid->bytes / entry->rows.count;
        forget(grid->held, first * bytes, end * bytes);
    }
    for (int index = entry->index; !grid && index < end_index(entry); index++)
        if (uses(entry, entry->file, index))
            forget((char *)entry->file->table.values[index], first * (int64_t)sizeof(double),
                   end * (int64_t)sizeof(double));
}

static bool is_shared(const Dataset *dataset, const Entry *entry)
{
    for (int index = entry->index; index < end_index(entry); index++)
        if (uses(entry, entry->file, index) && count_users(dataset, entry->file, index) > 1)
            return true;
    return false;
}

/* Copies all the rows from memory, which shrinks as the destination fills. */
static int give_away(const Entry *entry, Precision precision, char *destination,
                     starling_error *error)
{
    File *file = entry->file;
    const int64_t rows = rows_of(file), row_bytes = column_row_bytes(&entry->column, precision);
    const int64_t step = larger(rows / MOVE_STEPS, divide_up(LEAST_STEP_BYTES, row_bytes));
    int status = 0;
    for (int64_t row = 0; !status && row < rows; row += step) {
        const int64_t count = smaller(step, rows - row);
        status = read_rows(entry, precision, row, count, destination + row * row_bytes, error);
        forget_rows(entry, row, row + count);
    }
    if (entry->rows.grid)
        grid_drop(entry->rows.grid);
    for (int index = entry->index; !is_array(file) && index < end_index(entry); index++)
        if (uses(entry, file, index))
            table_unload(&file->table, index);
    return status;
}

static int move_rows(const Dataset *dataset, const Entry *entry, Precision precision, int64_t first,
                     int64_t count, void *destination, starling_error *error)
{
    if (entry->rows.grid && !entry->rows.grid->held)
        return grid_sweep(&(Sweep){&entry->rows, first, count, destination, .precision = precision,
                                   .threads = team_default_threads()},
                          error);
    TRY(make_readable(dataset, entry, error));
    if (count < rows_of(entry->file) || entry->file->is_read_again || is_shared(dataset, entry))
        return read_rows(entry, precision, first, count, destination, error);
    return give_away(entry, precision, destination, error);
}

int dataset_move(const Dataset *dataset, int column, Precision precision, int64_t first,
                 int64_t count, void *destination, starling_error *error)
{
    const Entry *entry = &dataset->entries[column];
    TRY(check_request(entry, first, count, error));
    if (!count)
        return 0;
    pthread_rwlock_wrlock(&entry->file->lock);
    int status = move_rows(dataset, entry, precision, first, count, destination, error);
    pthread_rwlock_unlock(&entry->file->lock);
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

void dataset_release(Dataset *dataset, int column)
{
    Entry *entry = &dataset->entries[column];
    File *file = entry->file;
    entry->prepared = false;
    if (!file)
        return;
    file->is_read_again = false;
    for (int index = entry->index; index < end_index(entry); index++) {
        if (!uses(entry, file, index) || count_users(dataset, file, index))
            continue;
        if (is_array(file))
            grid_release(entry->rows.grid);
        else
            table_unload(&file->table, index);
    }
}
