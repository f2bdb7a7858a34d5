/* Reads a Dataset's rows as a cost sees them: only the selected ones, with dates as times since the
 * origin, and text as codes. */
#include "data/dataset_internal.h"

#include "base/number.h"
#include "data/array/caller_array.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFER_BYTES = 2 << 20 };

static bool holds_times(const DatasetColumn *column)
{
    return column->type.unit_seconds != 0;
}

/* Whether a cost sees the column just as its reader gives it. */
static bool is_plain(const Dataset *dataset, const DatasetColumn *column)
{
    return !dataset->selection.rows.words && !holds_times(column) && !column->has_codes &&
           !column->period;
}

static int check_request(const DatasetColumn *column, int64_t first, int64_t count, int64_t rows,
                         starling_error *error)
{
    const char *path = column->file->input.path;
    if (!column->prepared)
        return BAD_INPUT(error, "%s: column \"%s\" was read before it was prepared", path,
                         column->type.name);
    if (first < 0 || count < 0 || count > rows - first)
        return BAD_INPUT(error, "%s: cannot read %" PRId64 " rows from row %" PRId64 " of %" PRId64,
                         path, count, first, rows);
    return 0;
}

/* Turns `count` ticks into doubles, in place. The origin is subtracted while they are exact. */
static void convert_ticks(const Column *type, Moment origin, char *numbers, int64_t count)
{
    const long double start =
        type->content == CONTENT_DATES
            ? origin.ticks * tick_ratio(origin.tick_seconds, type->tick_seconds)
            : 0;
    const long double unit = tick_ratio(type->unit_seconds, type->tick_seconds);
    for (char *at = numbers; at < numbers + count * sizeof(int64_t); at += sizeof(int64_t)) {
        int64_t ticks = 0;
        memcpy(&ticks, at, sizeof ticks);
        const double time = ticks == NOT_A_TIME ? NAN : (double)((ticks - start) / unit);
        memcpy(at, &time, sizeof time);
    }
}

/* `precision` is FLOAT64 for times. */
static int read_stored(const Dataset *dataset, const DatasetColumn *column, Precision precision,
                       int64_t first, int64_t count, void *destination, starling_error *error)
{
    if (column->has_codes) {
        memcpy(destination,
               (column->numbers_groups ? groups_of_rows(column) : column->labels.codes) + first,
               (size_t)count * sizeof(int32_t));
        return 0;
    }
    TRY(stored_read(dataset, column, precision, first, count, destination, error));
    if (holds_times(column))
        convert_ticks(&column->type, dataset->selection.origin, destination,
                      count * column_row_elements(&column->type));
    return 0;
}

/* Reads rows of a column that is common to the problems, and so starts again with each. */
static int read_periodic(const Dataset *dataset, const DatasetColumn *column, Precision precision,
                         int64_t first, int64_t count, char *destination, starling_error *error)
{
    const int64_t bytes = column_row_bytes(&column->type, precision), period = column->period;
    const int64_t head = smaller(count, period - first % period);
    TRY(read_stored(dataset, column, precision, first % period, head, destination, error));
    if (head < smaller(count, period))
        TRY(read_stored(dataset, column, precision, 0, smaller(count, period) - head,
                        destination + head * bytes, error));
    for (int64_t done = period; done < count; done *= 2)
        memcpy(destination + done * bytes, destination,
               (size_t)(smaller(done, count - done) * bytes));
    return 0;
}

/* Reads rows of a column that has one value for each problem, and spreads them in place. */
static int read_repeated(const Dataset *dataset, const DatasetColumn *column, Precision precision,
                         int64_t first, int64_t count, char *destination, starling_error *error)
{
    const int64_t bytes = column_row_bytes(&column->type, precision), repeat = column->repeat;
    TRY(read_stored(dataset, column, precision, first / repeat,
                    (first + count - 1) / repeat - first / repeat + 1, destination, error));
    for (int64_t row = count - 1; row > 0; row--)
        memmove(destination + row * bytes,
                destination + ((first + row) / repeat - first / repeat) * bytes, (size_t)bytes);
    return 0;
}

static int read_unselected(const Dataset *dataset, const DatasetColumn *column, Precision precision,
                           int64_t first, int64_t count, void *destination, starling_error *error)
{
    if (!column->period)
        return read_stored(dataset, column, precision, first, count, destination, error);
    return (column->repeat == 1 ? read_periodic : read_repeated)(dataset, column, precision, first,
                                                                 count, destination, error);
}

/* One call of read_through_buffer. */
typedef struct Gather {
    const DatasetColumn *column;
    const RowMask *rows;
    Precision from, to; /* of the buffer and of the destination */
    char *buffer, *destination;
} Gather;

/* Copies the selected rows among those from `*row` to `end`, which are in the buffer, and moves
 * `*row` to the next selected one. */
static int gather_rows(Gather *gather, int64_t *row, int64_t end, starling_error *error)
{
    const Column *type = &gather->column->type;
    const int64_t first = *row, bytes = column_row_bytes(type, gather->from),
                  step = column_row_bytes(type, gather->to);
    for (; *row < end; gather->destination += step) {
        const void *source = gather->buffer + (*row - first) * bytes;
        int64_t bad = -1;
        if (gather->from == gather->to)
            memcpy(gather->destination, source, (size_t)bytes);
        else
            bad = convert_doubles(gather->to, source, bytes / 8, gather->destination);
        if (bad >= 0)
            return stored_refuse_overflow(gather->column, *row, ((const double *)source)[bad],
                                          error);
        *row = gather->rows->words ? row_mask_next(gather->rows, *row + 1) : *row + 1;
    }
    return 0;
}

/* Doubles are narrowed after the selection, so that a dropped row cannot be too large. */
static int read_through_buffer(const Dataset *dataset, Gather gather, int64_t first, int64_t count,
                               starling_error *error)
{
    const Column *type = &gather.column->type;
    gather.from = type->element <= ELEMENT_COMPLEX && !type->single ? FLOAT64 : gather.to;
    int64_t row = row_mask_member(gather.rows, first);
    const int64_t end = row_mask_member(gather.rows, first + count - 1) + 1;
    const int64_t bytes = column_row_bytes(type, gather.from);
    const int64_t step = smaller(larger(BUFFER_BYTES / bytes, 1), end - row);
    if (!(gather.buffer = malloc((size_t)(step * bytes))))
        return NO_MEMORY(error);
    int status = 0;
    while (!status && row < end) {
        const int64_t length = smaller(step, end - row);
        status = input_check_stop(&gather.column->file->input, error);
        if (!status)
            status = read_unselected(dataset, gather.column, gather.from, row, length,
                                     gather.buffer, error);
        if (!status)
            status = gather_rows(&gather, &row, row + length, error);
    }
    free(gather.buffer);
    return status;
}

int dataset_read_unselected(const Dataset *dataset, int number, Precision precision, int64_t first,
                            int64_t count, void *destination, starling_error *error)
{
    const DatasetColumn *column = &dataset->columns[number];
    TRY(check_request(column, first, count, rows_of(column->file), error));
    if (!count)
        return 0;
    if (!holds_times(column) || precision == FLOAT64)
        return read_unselected(dataset, column, precision, first, count, destination, error);
    return read_through_buffer(
        dataset, (Gather){column, &(RowMask){0}, .to = precision, .destination = destination},
        first, count, error);
}

static int read_selected(const Dataset *dataset, int number, Precision precision, int64_t first,
                         int64_t count, void *destination, bool moves, starling_error *error)
{
    DatasetColumn *column = &dataset->columns[number];
    const RowMask *rows = &dataset->selection.rows;
    TRY(check_request(column, first, count, rows->words ? rows->count : rows_of(column->file),
                      error));
    if (!count)
        return 0;
    if (is_plain(dataset, column))
        TRY((moves ? stored_move : stored_read)(dataset, column, precision, first, count,
                                                destination, error));
    else
        TRY(read_through_buffer(dataset,
                                (Gather){column, rows, .to = precision, .destination = destination},
                                first, count, error));
    if (column->numbers_groups)
        TRY(groups_number_rows(dataset, column, first, count, destination, error));
    return missing_check(dataset, column, precision, first, count, destination, error);
}

int dataset_read(const Dataset *dataset, int number, Precision precision, int64_t first,
                 int64_t count, void *destination, starling_error *error)
{
    return read_selected(dataset, number, precision, first, count, destination, false, error);
}

int dataset_move(const Dataset *dataset, int number, Precision precision, int64_t first,
                 int64_t count, void *destination, starling_error *error)
{
    return read_selected(dataset, number, precision, first, count, destination, true, error);
}

const void *dataset_in_place(const Dataset *dataset, int number, Precision precision)
{
    const DatasetColumn *column = &dataset->columns[number];
    return column->rows.array && is_plain(dataset, column) && column_has_numbers(&column->type)
               ? caller_array_in_place(column->rows.array, precision)
               : NULL;
}

bool dataset_is_read_whole(const Dataset *dataset, int number)
{
    const DatasetColumn *column = &dataset->columns[number];
    return column->file && is_plain(dataset, column) &&
           (!is_array(column->file) || column->rows.prefers_bulk);
}
