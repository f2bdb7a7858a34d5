#include "data/group_keys.h"

#include "base/number.h"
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
    return column->count <= MOST_GROUPS
               ? 0
               : BAD_INPUT(error, "\"%s\" has %" PRId64 " groups, and the limit is %d",
                           column->type.name, column->count, MOST_GROUPS);
}

static int assign_rows(GroupKeys *groups, const KeyColumn *column, Allocations *memory,
                       starling_error *error)
{
    groups->of_row = calloc_in(memory, (size_t)column->rows, sizeof *groups->of_row);
    TRY(allocations_status(memory, error));
    const Key *found = NULL;
    for (int64_t row = 0; row < column->rows; row++) {
        const Key key = key_at(column, row);
        if (!found || *found != key)
            found = isnan(key) ? NULL
                               : bsearch(&key, column->keys, (size_t)column->count, sizeof key,
                                         compare_keys);
        groups->of_row[row] = found ? (int32_t)(found - column->keys) : -1;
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
static int write_labels(GroupKeys *groups, const KeyColumn *column, const Labels *texts,
                        Allocations *memory, starling_error *error)
{
    const double tick_seconds = column->has_dates ? column->type.tick_seconds : 0;
    bool are_whole = true;
    for (int64_t i = 0; i < column->count; i++)
        are_whole &= column->keys[i] == floorl(column->keys[i]) && fabsl(column->keys[i]) < 0x1p63L;
    const bool is_unsigned = !are_whole && column->type.element == ELEMENT_UINT64;
    void *data = calloc_in(memory, (size_t)column->count, sizeof(int64_t));
    groups->labels = (starling_named_array){column->type.name,
                                            texts || tick_seconds ? "text"
                                            : are_whole           ? "int64"
                                            : is_unsigned         ? "uint64"
                                                                  : "float64",
                                            1, NULL, data};
    for (int64_t i = 0; data && i < column->count; i++) {
        const Key key = column->keys[i];
        if (texts)
            ((const char **)data)[i] = copy_text(memory, texts->texts[(int)key]);
        else if (tick_seconds)
            ((const char **)data)[i] = copy_date(memory, (Moment){(int64_t)key, tick_seconds});
        else if (are_whole)
            ((int64_t *)data)[i] = (int64_t)key;
        else if (is_unsigned)
            ((uint64_t *)data)[i] = (uint64_t)key;
        else
            ((double *)data)[i] = (double)key;
    }
    return allocations_status(memory, error);
}

/* Any column of a text table is read as text, since it names the groups. */
static int read_column(Dataset *rows, int by, KeyColumn *column, Allocations *scratch,
                       starling_error *error)
{
    const int number = dataset_codes(rows, by) < 0 ? by : dataset_codes(rows, by);
    const Content content = dataset_column(rows, by)->content;
    TRY(dataset_prepare(rows, &number, 1, error));
    *column =
        (KeyColumn){*dataset_column(rows, number), content == CONTENT_DATES,
                    .texts = dataset_labels(rows, number), .rows = dataset_unselected_rows(rows)};
    column->values = calloc_in(scratch, (size_t)column->rows, sizeof(double));
    TRY(allocations_status(scratch, error));
    TRY(dataset_read_unselected(rows, number, FLOAT64, 0, column->rows, column->values, error));
    if (column->texts && content == CONTENT_NUMBERS)
        TRY(parse_texts(column, scratch, error));
    return list_keys(column, scratch, error);
}

int group_keys_read(Dataset *rows, int by, GroupKeys *keys, Allocations *memory,
                    starling_error *error)
{
    Allocations scratch = {0};
    KeyColumn column = {0};
    int status = read_column(rows, by, &column, &scratch, error);
    keys->count = column.count;
    status = status ? status : assign_rows(keys, &column, memory, error);
    status = status
                 ? status
                 : write_labels(keys, &column, column.numbers ? NULL : column.texts, memory, error);
    allocations_free(&scratch);
    return status;
}

int group_keys_refuse_missing(const char *name, int64_t row, starling_error *error)
{
    return BAD_INPUT(
        error,
        "data row %" PRId64
        " has no value in \"%s\". Fill it in, or drop such rows with \"missing\": \"skip\"",
        row + 1, name);
}

void group_keys_add_label(const GroupKeys *keys, int64_t group, Text *text)
{
    const void *data = keys->labels.data;
    if (strcmp(keys->labels.type, "text") == 0)
        text_add(text, ((const char *const *)data)[group]);
    else if (strcmp(keys->labels.type, "int64") == 0)
        text_format(text, "%" PRId64, ((const int64_t *)data)[group]);
    else if (strcmp(keys->labels.type, "uint64") == 0)
        text_format(text, "%" PRIu64, ((const uint64_t *)data)[group]);
    else
        text_add(text, number_text(((const double *)data)[group]).text);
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

int group_keys_warn(const char *const *labels, int64_t groups, const char *key, Text *warnings,
                    starling_error *error)
{
    const size_t count = (size_t)groups;
    const char **texts = (const char **)calloc(count, sizeof *texts);
    if (!texts)
        return NO_MEMORY(error);
    memcpy((void *)texts, (const void *)labels, count * sizeof *texts);
    qsort((void *)texts, count, sizeof *texts, compare_spellings);
    size_t i = 1;
    while (i < count && compare_spellings((const void *)&texts[i - 1], (const void *)&texts[i]))
        i++;
    Text line = {0};
    if (i < count)
        text_format(&line,
                    "%s: \"%s\" and \"%s\" are different groups, though they differ only in "
                    "case or a full stop\n",
                    key, texts[i - 1], texts[i]);
    text_add_new_lines(warnings, &line);
    text_free(&line);
    free((void *)texts);
    return 0;
}
