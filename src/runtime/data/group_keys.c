#include "runtime/data/group_keys.h"

#include "data/dataset_select.h"
#include "data/labels.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* It holds every number of a column exactly. NaN is a missing one. */
typedef long double Key;

typedef struct KeyColumn {
    Column type;
    bool has_dates;      /* as their ticks */
    char *values;        /* of all the rows, in float64 */
    const Labels *texts; /* whose codes those values are, or NULL */
    Key *numbers;        /* by code, if the texts are numbers; else NULL */
    int64_t rows;
    Key *keys; /* the different ones, which rise */
    int64_t count;
} KeyColumn;

static Key key_at(const KeyColumn *column, int64_t row)
{
    const Element element = column->type.element;
    const void *at = column->values + row * element_bytes(element, FLOAT64);
    if (column_find_missing(&column->type, FLOAT64, at, 1) == 0)
        return NAN;
    if (column->numbers)
        return column->numbers[*(const int32_t *)at];
    return element == ELEMENT_INT64    ? (Key)(*(const int64_t *)at)
           : element == ELEMENT_UINT64 ? (Key)(*(const uint64_t *)at)
                                       : element_value(at, element, FLOAT64);
}

static int compare_keys(const void *first, const void *second)
{
    const Key a = *(const Key *)first, b = *(const Key *)second;
    return (a > b) - (a < b);
}

/* Sets the `numbers` if each text is one, and no two are the same, as 1.1 and 1.10 would be. */
static int parse_texts(KeyColumn *column, Allocations *scratch, starling_error *error)
{
    const size_t count = (size_t)column->texts->count;
    Key *numbers = calloc_in(scratch, 2 * count + 1, sizeof *numbers);
    TRY(allocations_status(scratch, error));
    Key *sorted = numbers + count;
    for (size_t i = 0; i < count; i++) {
        char *end = NULL;
        const long double exact = strtold_l(column->texts->texts[i], &end, number_locale());
        if (*end || !isfinite((double)exact))
            return 0;
        sorted[i] = numbers[i] =
            exact == floorl(exact) ? exact : number_parse(column->texts->texts[i], NULL);
    }
    qsort(sorted, count, sizeof *sorted, compare_keys);
    for (size_t i = 1; i < count; i++)
        if (sorted[i] == sorted[i - 1])
            return 0;
    column->numbers = numbers;
    return 0;
}

/* A run of equal keys is sorted as one. */
static int list_keys(KeyColumn *column, Allocations *scratch, starling_error *error)
{
    Key *keys = column->keys = calloc_in(scratch, (size_t)column->rows, sizeof *keys);
    TRY(allocations_status(scratch, error));
    int64_t runs = 0;
    for (int64_t row = 0; row < column->rows; row++) {
        const Key key = key_at(column, row);
        if (!isnan(key) && (!runs || keys[runs - 1] != key))
            keys[runs++] = key;
    }
    qsort(keys, (size_t)runs, sizeof *keys, compare_keys);
    for (int64_t i = 0; i < runs; i++)
        if (!i || keys[i] != keys[i - 1])
            keys[column->count++] = keys[i];
    return column->count <= MOST_PROBLEMS
               ? 0
               : BAD_INPUT(error, "each.by: there are %" PRId64 " groups, and the limit is %d",
                           column->count, MOST_PROBLEMS);
}

static int assign_rows(Groups *groups, const KeyColumn *column, const Dataset *rows,
                       bool skips_missing, starling_error *error)
{
    const RowMask *selected = &dataset_selection(rows)->rows;
    const int64_t count = dataset_rows(rows);
    groups->group_of = calloc_in(&groups->memory, (size_t)count, sizeof *groups->group_of);
    TRY(allocations_status(&groups->memory, error));
    const Key *found = NULL;
    for (int64_t place = 0, row = -1; place < count; place++) {
        row = selected->words ? row_mask_next(selected, row + 1) : place;
        const Key key = key_at(column, row);
        if (isnan(key) && !skips_missing)
            return BAD_INPUT(error,
                             "each.by: data row %" PRId64 " has no value in \"%s\". Fill it in, or "
                             "drop such rows with \"missing\": \"skip\"",
                             row + 1, column->type.name);
        if (!found || *found != key)
            found = isnan(key) ? NULL
                               : bsearch(&key, column->keys, (size_t)column->count, sizeof key,
                                         compare_keys);
        groups->group_of[place] = found ? (int32_t)(found - column->keys) : -1;
    }
    return 0;
}

static const char *copy_text(Allocations *memory, const char *text)
{
    char *copy = calloc_in(memory, strlen(text) + 1, 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

/* A midnight is named by its day alone. */
static const char *copy_date(Allocations *memory, Moment moment)
{
    MomentText date = moment_text(moment);
    char *time = strchr(date.text, 'T');
    if (time && strcmp(time, "T00:00:00") == 0)
        *time = 0;
    return copy_text(memory, date.text);
}

/* Whole numbers are given as integers, even from a column of reals. */
static int write_labels(Groups *groups, const KeyColumn *column, const Labels *texts,
                        starling_error *error)
{
    const double tick_seconds = column->has_dates ? column->type.tick_seconds : 0;
    bool are_whole = true;
    for (int64_t i = 0; i < column->count; i++)
        are_whole &= column->keys[i] == floorl(column->keys[i]) && fabsl(column->keys[i]) < 0x1p63L;
    const bool is_unsigned = !are_whole && column->type.element == ELEMENT_UINT64;
    void *data = calloc_in(&groups->memory, (size_t)column->count, sizeof(int64_t));
    groups->labels = (starling_named_array){column->type.name,
                                            texts || tick_seconds ? "text"
                                            : are_whole           ? "int64"
                                            : is_unsigned         ? "uint64"
                                                                  : "float64",
                                            1, groups->shape, data};
    for (int64_t i = 0; data && i < column->count; i++) {
        const Key key = column->keys[i];
        if (texts)
            ((const char **)data)[i] = copy_text(&groups->memory, texts->texts[(int)key]);
        else if (tick_seconds)
            ((const char **)data)[i] =
                copy_date(&groups->memory, (Moment){(int64_t)key, tick_seconds});
        else if (are_whole)
            ((int64_t *)data)[i] = (int64_t)key;
        else if (is_unsigned)
            ((uint64_t *)data)[i] = (uint64_t)key;
        else
            ((double *)data)[i] = (double)key;
    }
    return allocations_status(&groups->memory, error);
}

static int read_keys(Groups *groups, Dataset *rows, int number, bool skips_missing,
                     Allocations *scratch, starling_error *error)
{
    TRY(dataset_prepare(rows, &number, 1, error));
    KeyColumn column = {*dataset_column(rows, number),
                        dataset_column(rows, dataset_division(rows)->by)->content == CONTENT_DATES,
                        .rows = dataset_unselected_rows(rows)};
    column.values = calloc_in(scratch, (size_t)column.rows, sizeof(double));
    TRY(allocations_status(scratch, error));
    TRY(dataset_read_unselected(rows, number, FLOAT64, 0, column.rows, column.values, error));
    column.texts = dataset_labels(rows, number);
    if (column.texts &&
        dataset_column(rows, dataset_division(rows)->by)->content == CONTENT_NUMBERS)
        TRY(parse_texts(&column, scratch, error));
    TRY(list_keys(&column, scratch, error));
    groups->count = column.count;
    TRY(assign_rows(groups, &column, rows, skips_missing, error));
    return write_labels(groups, &column, column.numbers ? NULL : column.texts, error);
}

/* Any column of a text table is read as text, since it names the groups. */
int group_keys_read(Groups *groups, Dataset *rows, bool skips_missing, starling_error *error)
{
    const int by = dataset_division(rows)->by, codes = dataset_codes(rows, by);
    Allocations scratch = {0};
    const int status =
        read_keys(groups, rows, codes < 0 ? by : codes, skips_missing, &scratch, error);
    allocations_free(&scratch);
    return status;
}

static size_t length_without_stop(const char *text)
{
    const size_t length = strlen(text);
    return length - (length && text[length - 1] == '.');
}

static int compare_spellings(const void *first, const void *second)
{
    const char *a = *(const char *const *)first, *b = *(const char *const *)second;
    const size_t length = length_without_stop(a), other = length_without_stop(b);
    return length == other ? strncasecmp_l(a, b, length, number_locale())
                           : (length > other) - (length < other);
}

int group_keys_warn(const Groups *groups, Text *warnings, starling_error *error)
{
    if (!groups->labels.name || strcmp(groups->labels.type, "text") != 0)
        return 0;
    const size_t count = (size_t)groups->count;
    const char **texts = (const char **)calloc(count, sizeof *texts);
    if (!texts)
        return NO_MEMORY(error);
    memcpy((void *)texts, groups->labels.data, count * sizeof *texts);
    qsort((void *)texts, count, sizeof *texts, compare_spellings);
    size_t i = 1;
    while (i < count && compare_spellings((const void *)&texts[i - 1], (const void *)&texts[i]))
        i++;
    Text line = {0};
    if (i < count)
        text_format(&line,
                    "each.by: \"%s\" and \"%s\" are different groups, though they differ only in "
                    "case or a full stop\n",
                    texts[i - 1], texts[i]);
    text_add_new_lines(warnings, &line);
    text_free(&line);
    free((void *)texts);
    return 0;
}
