/* Puts a Selection in force, and finds the missing values and the earliest date that decide it. */
#include "data/dataset_internal.h"

#include "base/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { DATE_BLOCK_ROWS = 1 << 16 };

bool dataset_allow_missing(Dataset *dataset, bool allows)
{
    bool is_changed = false;
    for (DatasetFile *file = dataset->files; file < dataset->files + dataset->file_count; file++) {
        if (is_array(file) || file->table.allows_missing == allows)
            continue;
        for (int i = 0; i < dataset_column_limit(dataset); i++) {
            dataset_release(dataset, i);
            labels_free(&dataset->columns[i].labels);
            groups_unload(&dataset->columns[i]);
        }
        file->table.allows_missing = allows;
        file->table.counted = false;
        is_changed = true;
    }
    if (is_changed)
        dataset_select(dataset, (Selection){0});
    dataset->changes += is_changed;
    return is_changed;
}

int64_t dataset_changes(const Dataset *dataset)
{
    return dataset ? dataset->changes : 0;
}

bool dataset_select(Dataset *dataset, Selection selection)
{
    Selection *present = &dataset->selection;
    if (selection.rows.count == selection.rows.rows)
        row_mask_free(&selection.rows);
    const bool differs = !row_mask_equals(&present->rows, &selection.rows) ||
                         present->origin.ticks != selection.origin.ticks ||
                         present->origin.tick_seconds != selection.origin.tick_seconds;
    row_mask_free(&present->rows);
    *present = selection;
    for (int i = 0; differs && i < dataset_column_limit(dataset); i++) {
        dataset->columns[i].was_read = false;
        dataset->columns[i].first_missing = 0;
        groups_renumber(dataset, &dataset->columns[i]);
    }
    dataset->changes += differs;
    return differs;
}

void dataset_set_origin(Dataset *dataset, Moment origin)
{
    dataset->selection.origin = origin;
}

/* An empty text is a text, and a table's missing values may never be looked at. */
int missing_check(const Dataset *dataset, DatasetColumn *column, Precision precision, int64_t first,
                  int64_t count, const void *rows, starling_error *error)
{
    const Column *type = &column->type;
    const int64_t elements = column_row_elements(type);
    const int64_t place =
        column->has_codes ? -1 : column_find_missing(type, precision, rows, count * elements);
    column->was_read = true;
    if (place < 0)
        return 0;
    const int64_t row = row_mask_member(&dataset->selection.rows, first + place / elements);
    if (!is_array(column->file))
        return table_refuse_missing(&column->file->table, column->index, row, error);
    if (type->element > ELEMENT_COMPLEX && !dataset->is_table)
        return BAD_INPUT(error,
                         "%s: row %" PRId64 " (counting from 0) has no value. To leave out such "
                         "rows, set \"missing\": \"skip\".",
                         column->rows.array->label, row);
    int_fast64_t known = column->first_missing;
    while ((!known || row + 1 < known) &&
           !atomic_compare_exchange_weak(&column->first_missing, &known, row + 1))
        ;
    return 0;
}

int dataset_first_missing(const Dataset *dataset, int number, Precision precision, int64_t *row,
                          starling_error *error)
{
    DatasetColumn *column = &dataset->columns[number];
    const void *rows = column->was_read ? NULL : dataset_in_place(dataset, number, precision);
    if (rows)
        TRY(missing_check(dataset, column, precision, 0, dataset_rows(dataset), rows, error));
    *row = column->first_missing - 1;
    return 0;
}

int dataset_find_missing(const Dataset *dataset, int number, int64_t first, int64_t count,
                         void *buffer, bool *is_missing, starling_error *error)
{
    const Column *type = &dataset->columns[number].type;
    const Precision precision = type->single ? FLOAT32 : FLOAT64;
    TRY(dataset_read_unselected(dataset, number, precision, first, count, buffer, error));
    const int64_t elements = column_row_elements(type), bytes = column_row_bytes(type, precision);
    memset(is_missing, 0, (size_t)count * sizeof *is_missing);
    for (int64_t row = 0, place = 0; row < count; row++) {
        place = column_find_missing(type, precision, (char *)buffer + row * bytes,
                                    (count - row) * elements);
        if (place < 0)
            break;
        row += place / elements;
        is_missing[row] = true;
    }
    return 0;
}

long double moment_seconds(Moment moment)
{
    return moment.tick_seconds < 1 ? moment.ticks / tick_ratio(1, moment.tick_seconds)
                                   : moment.ticks * tick_ratio(moment.tick_seconds, 1);
}

MomentText moment_text(Moment moment)
{
    const long double seconds = moment_seconds(moment);
    const time_t whole = (time_t)floorl(seconds);
    const long microseconds = (long)smaller(lroundl((seconds - whole) * 1e6L), 999999);
    struct tm parts = {0};
    MomentText result = {""};
    gmtime_r(&whole, &parts);
    const size_t length = strftime(result.text, sizeof result.text, "%FT%T", &parts);
    if (microseconds)
        snprintf(result.text + length, sizeof result.text - length, ".%06ld", microseconds);
    return result;
}

static void lower_moment(Moment *earliest, Moment moment)
{
    if (!earliest->tick_seconds ||
        moment.ticks < earliest->ticks * tick_ratio(earliest->tick_seconds, moment.tick_seconds))
        *earliest = moment;
}

int dataset_find_earliest(const Dataset *dataset, int number, Moment *earliest,
                          starling_error *error)
{
    const DatasetColumn *column = &dataset->columns[number];
    if (column->type.content != CONTENT_DATES)
        return 0;
    const int64_t elements = column_row_elements(&column->type),
                  rows = column->period ? column->period : rows_of(column->file);
    const int64_t step = larger(DATE_BLOCK_ROWS / elements, 1);
    int64_t *ticks = calloc((size_t)(step * elements), sizeof *ticks), least = INT64_MAX;
    int status = ticks ? 0 : NO_MEMORY(error);
    for (int64_t first = 0; !status && first < rows; first += step) {
        const int64_t count = smaller(step, rows - first);
        status = stored_read(dataset, column, FLOAT64, first, count, ticks, error);
        for (int64_t i = 0; i < count * elements; i++)
            least = ticks[i] == NOT_A_TIME ? least : smaller(least, ticks[i]);
    }
    free(ticks);
    if (!status && least < INT64_MAX)
        lower_moment(earliest, (Moment){least, column->type.tick_seconds});
    return status;
}
