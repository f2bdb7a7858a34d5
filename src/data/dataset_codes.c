/* The columns of integers that stand for text and dates in comparisons. */
#include "data/dataset_internal.h"

#include "base/list.h"
#include "base/number.h"

static double unit_of(const DatasetColumn *column, const Source *sources, int count)
{
    if (!is_array(column->file))
        return column->file->table.options.unit_seconds;
    for (const Source *source = sources; source < sources + count; source++)
        if (!source->name || strcmp(source->name, column->type.name) == 0)
            return source->unit_seconds;
    return 0;
}

/* Any column of a text table can be compared as text, since its first rows may look like numbers.
 */
int dataset_add_codes(Dataset *dataset, const Source *sources, int count, starling_error *error)
{
    if (!list_reserve(&dataset->columns, &dataset->capacity, 2 * (int64_t)dataset->count,
                      sizeof *dataset->columns))
        return NO_MEMORY(error);
    memset(dataset->columns + dataset->count, 0, dataset->count * sizeof *dataset->columns);
    dataset->has_codes = true;
    for (int i = 0; i < dataset->count; i++) {
        DatasetColumn *column = &dataset->columns[i], *codes = column + dataset->count;
        Column *type = &column->type;
        if (!column->file || column->is_matrix)
            continue;
        if (type->content == CONTENT_DATES) {
            *codes = *column;
            codes->type.content = CONTENT_NUMBERS;
        } else if (type->content == CONTENT_TEXT || !is_array(column->file)) {
            *codes = *column;
            codes->type = (Column){type->name, ELEMENT_INT32, .content = CONTENT_TEXT,
                                   .has_fill = true, .fill = NO_LABEL};
            codes->has_codes = true;
        }
        if (type->content == CONTENT_DATES || type->content == CONTENT_DURATIONS) {
            type->element = ELEMENT_REAL;
            type->has_fill = false;
            type->unit_seconds = unit_of(column, sources, count);
        }
    }
    return 0;
}

int dataset_codes(const Dataset *dataset, int number)
{
    return dataset->columns[dataset->count + number].file ? dataset->count + number : -1;
}

int dataset_load_labels(DatasetColumn *column, starling_error *error)
{
    if (column->labels.codes)
        return 0;
    int status = 0;
    if (column->rows.array) {
        TRY(array_prepare(column->rows.array, error));
        status = array_read_labels(&column->rows, &column->labels, error);
        array_release(column->rows.array);
    } else {
        status = table_read_labels(&column->file->table, column->index, &column->labels, error);
    }
    if (!status)
        status = labels_sort(&column->labels, error);
    if (status)
        labels_free(&column->labels);
    return status;
}

static int find_ticks(const Column *type, const char *text, long double *code,
                      starling_error *error)
{
    const Date date = date_parse((Cell){text, text + strlen(text), false});
    if (date.form == DATE_NONE)
        return BAD_INPUT(error,
                         "\"%s\" holds dates, and '%.80s' is not one such as '2025-05-31 14:30'",
                         type->name, text);
    *code = date.seconds * tick_ratio(1, type->tick_seconds) +
            date.nanoseconds * tick_ratio(1e-9, type->tick_seconds);
    /* The ratio is rounded where a tick is longer than the unit. */
    *code = fabsl(*code - roundl(*code)) < 1e-9L ? roundl(*code) : *code;
    return 0;
}

int dataset_find_code(const Dataset *dataset, int number, const char *text, long double *code,
                      Text *absent, starling_error *error)
{
    DatasetColumn *column = &dataset->columns[dataset->count + number];
    if (!column->has_codes)
        return find_ticks(&column->type, text, code, error);
    TRY(dataset_load_labels(column, error));
    TRY(dataset_check_row_counts(dataset, error));
    const Labels *labels = &column->labels;
    int place = 0;
    while (place < labels->count && strcmp(labels->texts[place], text) < 0)
        place++;
    const bool is_there = place < labels->count && strcmp(labels->texts[place], text) == 0;
    *code = !*text ? NO_LABEL : is_there ? place : place - 0.5;
    if (!*text || is_there || !absent)
        return 0;
    text_format(absent, "no row has '%.80s' in \"%s\". ", text, column->type.name);
    text_suggest(absent, text, "It holds", labels->texts, labels->count);
    text_add(absent, "\n");
    return text_status(absent, error);
}

void dataset_forget(Dataset *dataset)
{
    for (int i = dataset->count; i < dataset_column_limit(dataset); i++)
        labels_free(&dataset->columns[i].labels);
    row_mask_free(&dataset->selection.rows);
    dataset->selection = (Selection){0};
}
