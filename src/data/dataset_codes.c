/* The columns of integers that stand for text and dates in comparisons. */
#include "data/dataset_internal.h"

#include "base/list.h"
#include "base/number.h"

#include <strings.h>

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
    if (!list_reserve(&dataset->columns, &dataset->capacity, 3 * (int64_t)dataset->count,
                      sizeof *dataset->columns))
        return NO_MEMORY(error);
    memset(dataset->columns + dataset->count, 0,
           2 * (size_t)dataset->count * sizeof *dataset->columns);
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
    dataset_add_group_columns(dataset);
    return 0;
}

int dataset_codes(const Dataset *dataset, int number)
{
    return dataset->columns[dataset->count + number].file ? dataset->count + number : -1;
}

const Labels *dataset_labels(const Dataset *dataset, int codes)
{
    return dataset->columns[codes].has_codes ? &dataset->columns[codes].labels : NULL;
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

/* The form of a column's dates, or DATE_NONE if it holds other text. */
static DateForm form_of(const DatasetColumn *codes)
{
    if (codes->has_codes)
        return codes->labels.date_form;
    return !is_array(codes->file) ? codes->file->table.columns[codes->index].date_form
           : codes->type.is_zoned ? DATE_ZONED
                                  : DATE_LOCAL;
}

/* An array's dates without a zone may be in UTC, as NumPy's are by convention. */
static int check_date(const DatasetColumn *codes, const char *text, starling_error *error)
{
    static const char *const EXAMPLES[] = {[DATE_LOCAL] = "2025-05-31 14:30",
                                           [DATE_ZONED] = "2025-05-31T14:30+02:00",
                                           [DATE_TIME_LOCAL] = "09:30",
                                           [DATE_TIME_ZONED] = "09:30Z"};
    const DateForm wanted = form_of(codes), given = date_parse_text(text).form;
    if (given == wanted || (given == DATE_ZONED && !codes->has_codes && is_array(codes->file)))
        return 0;
    return BAD_INPUT(error, "each \"%s\" is %s, so write '%.80s' in the form of '%s'",
                     codes->type.name, date_form_name(wanted), text, EXAMPLES[wanted]);
}

static long double ticks_of(const Column *type, Date date)
{
    const long double ticks = date.seconds * tick_ratio(1, type->tick_seconds) +
                              date.nanoseconds * tick_ratio(1e-9, type->tick_seconds);
    /* The ratio is rounded where a tick is longer than the unit. */
    return fabsl(ticks - roundl(ticks)) < 1e-9L ? roundl(ticks) : ticks;
}

static double place_of(const Labels *labels, const char *text)
{
    int place = 0;
    for (int end = labels->count; place < end;) {
        const int middle = place + (end - place) / 2;
        if (labels_compare(labels, labels->texts[middle], text) < 0)
            place = middle + 1;
        else
            end = middle;
    }
    const bool is_there =
        place < labels->count && !labels_compare(labels, labels->texts[place], text);
    return is_there ? place : place - 0.5;
}

/* The length of `text` without spaces and full stops at its end. */
static size_t trimmed_length(const char *text)
{
    size_t length = strlen(text);
    while (length && strchr(" .", text[length - 1]))
        length--;
    return length;
}

static void warn_of_spelling(const Labels *labels, const char *name, bool is_there, TextQuery query)
{
    if (!is_there) {
        text_format(query.warnings, "no row has '%.80s' in \"%s\". ", query.text, name);
        text_suggest(query.warnings, query.text, "It holds", labels->texts, labels->count);
        text_add(query.warnings, "\n");
        return;
    }
    const size_t length = trimmed_length(query.text);
    for (const char *const *text = labels->texts; text < labels->texts + labels->count; text++) {
        if (trimmed_length(*text) != length || strcmp(*text, query.text) == 0 ||
            strncasecmp_l(*text, query.text, length, number_locale()) != 0)
            continue;
        text_format(query.warnings, "\"%s\" also holds '%.80s', which does not count as '%.80s'\n",
                    name, *text, query.text);
        return;
    }
}

int dataset_find_code(const Dataset *dataset, int number, TextQuery query, long double *code,
                      starling_error *error)
{
    DatasetColumn *codes = &dataset->columns[dataset->count + number];
    const Labels *labels = &codes->labels;
    const char *name = codes->type.name;
    if (codes->has_codes)
        TRY(dataset_load_labels(codes, error));
    TRY(dataset_check_row_counts(dataset, error));
    if (query.is_ordered && !form_of(codes))
        return BAD_INPUT(
            error,
            "\"%s\" can be compared with text only by == and !=, since not all of it is "
            "ISO 8601 dates or times of one form, such as 2025-05-31",
            name);
    *code = NO_LABEL;
    if (codes->has_codes && !query.is_ordered && !*query.text)
        return 0;
    if (form_of(codes))
        TRY(check_date(codes, query.text, error));
    *code = codes->has_codes ? place_of(labels, query.text)
                             : ticks_of(&codes->type, date_parse_text(query.text));
    if (!codes->has_codes || query.is_ordered || !query.warnings)
        return 0;
    warn_of_spelling(labels, name, *code == floorl(*code), query);
    return text_status(query.warnings, error);
}

void dataset_forget(Dataset *dataset)
{
    for (int i = dataset->count; i < dataset_column_limit(dataset); i++) {
        labels_free(&dataset->columns[i].labels);
        groups_unload(&dataset->columns[i]);
    }
    row_mask_free(&dataset->selection.rows);
    dataset->selection = (Selection){0};
}
