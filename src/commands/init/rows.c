/* Chooses the columns of a new job, gives them names that C accepts, and writes its `rows`. */
#include "commands/init/init.h"

#include "base/json.h"
#include "base/number.h"
#include "base/unicode.h"
#include "commands/data_file.h"
#include "compile/cost_file/cost_file.h"
#include "compile/cost_file/tokens.h"
#include "data/text/headers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_ROW_ELEMENTS = 1024, LARGEST_QUICK_ARRAY = 64 << 20, SUFFIX_BYTES = 8 };

static bool is_chosen(const InitRows *chosen, const char *name)
{
    for (int i = 0; i < chosen->count; i++)
        if (strcmp(chosen->names[i], name) == 0)
            return true;
    return false;
}

/* Whether the name is a keyword, a type or a macro in a cost file, or could be one. */
static bool is_taken(const char *name)
{
    static const char *const PREFIXES[] = {"M_", "FLT_", "DBL_", "INT_", "HUGE_", "STARLING_"};
    for (int i = 0; i < COUNT_OF(PREFIXES); i++)
        if (strncmp(name, PREFIXES[i], strlen(PREFIXES[i])) == 0)
            return true;
    return cost_file_reserves(name) ||
           token_in(token_at(name), " PI asm linux static_assert typeof unix ");
}

/* Adds the identifier that is closest to `wanted`: "Signal (V)" becomes Signal_V. */
static const char *add_name(InitRows *chosen, const char *wanted, size_t length)
{
    char *name = chosen->names[chosen->count], *end = name;
    const char *limit = name + INIT_NAME_BYTES - SUFFIX_BYTES;
    for (const char *c = wanted; c < wanted + length && end < limit; c++) {
        const bool is_digit = *c >= '0' && *c <= '9';
        if (is_digit && end == name)
            end = stpcpy(end, "column");
        if (is_digit || (*c != '_' && text_name_length(c)))
            *end++ = *c;
        else if (end > name && end[-1] != '_')
            *end++ = '_';
    }
    end -= end > name && end[-1] == '_';
    end = stpcpy(end, end == name ? "column" : "");
    if (is_taken(name))
        end = stpcpy(end, "_");
    for (int copy = 2; is_chosen(chosen, name); copy++)
        snprintf(end, SUFFIX_BYTES - 2, "_%d", copy % 100);
    return chosen->names[chosen->count++];
}

/* Writes the start of a source's JSON. The next source, or the caller, closes its object. */
static void start_source(InitRows *chosen, const char *name, const char *job_path)
{
    text_format(&chosen->json, "%s\n    \"%s\": {\"file\": ", chosen->json.length ? "}," : "{",
                name);
    json_quote(&chosen->json, job_path);
}

static bool has_values(const Table *table, int column)
{
    const Content content = table->columns[column].type.content;
    return content == CONTENT_DATES || (content == CONTENT_NUMBERS && !table->holds_text[column]);
}

/* Writes the source of the chosen column at `place`. Returns whether it says more than the file's
 * path would by itself. */
static bool write_source(const Table *table, int column, int place, const char *job_path,
                         InitRows *chosen)
{
    const char *header = table->headers[column];
    const LineRange lines = table->options.lines;
    const bool has_dates = table->columns[column].type.content == CONTENT_DATES;
    start_source(chosen, chosen->names[place], job_path);
    text_add(&chosen->json, ", \"column\": ");
    if (*header && !table->is_repeated[column])
        json_quote(&chosen->json, header);
    else
        text_format(&chosen->json, "%d", column + 1);
    if (lines.first > 1)
        text_format(&chosen->json, ", \"first_line\": %" PRId64, lines.first);
    if (lines.last)
        text_format(&chosen->json, ", \"last_line\": %" PRId64, lines.last);
    if (has_dates)
        text_format(&chosen->json, ", \"time_unit\": \"%s\"", chosen->time_unit);
    return lines.last || has_dates || !headers_is_usable(table, column) ||
           strcmp(chosen->names[place], header) != 0;
}

/* Chooses the columns of numbers and dates: of a wide table, the first ones and the last. */
static int choose_columns(DataFile *file, const char *job_path, InitRows *chosen,
                          starling_error *error)
{
    Table *table = &file->table;
    if (file->fault.status) {
        *error = file->fault;
        return error->status;
    }
    int last = table->width - 1, columns[MOST_INIT_COLUMNS] = {0};
    while (last >= 0 && !has_values(table, last))
        last--;
    if (last < 0)
        return BAD_INPUT(error, "%s: has no column of numbers", table->input->path);
    for (int i = 0; i <= last; i++) {
        if (!has_values(table, i) || (chosen->count == MOST_INIT_COLUMNS - 1 && i < last))
            continue;
        columns[chosen->count] = i;
        add_name(chosen, table->headers[i], strlen(table->headers[i]));
    }
    TRY(init_survey_table(table, columns, chosen, error));
    bool needs_sources = false;
    for (int place = 0; place < chosen->count; place++)
        needs_sources |= write_source(table, columns[place], place, job_path, chosen);
    text_add(&chosen->json, "}\n  }");
    if (!needs_sources) {
        text_free(&chosen->json);
        json_quote(&chosen->json, job_path);
    }
    return 0;
}

/* A job is read as UTF-8, so it can name no array in another encoding. */
static bool has_rows(const Array *array, Content content)
{
    return !array->refusal && array->content == content &&
           array->bytes > array_element_bytes(array) &&
           (!array->name || unicode_is_valid(array->name));
}

static int shared_axes(const Array *a, const Array *b)
{
    int axes = 0;
    while (axes < a->rank && axes < b->rank && a->shape[axes] == b->shape[axes])
        axes++;
    return axes;
}

/* A volume that has a mask beside it is a row for each voxel, and no row is very long. */
static int choose_row_axes(const Archive *archive, const Array *largest)
{
    if (largest->rank == 1 || array_is_matlab_vector(largest))
        return 1;
    int axes = 1;
    for (const Array *array = archive->arrays; array < archive->arrays + archive->count; array++)
        if (array != largest && has_rows(array, CONTENT_NUMBERS) &&
            shared_axes(array, largest) == array->rank)
            axes = (int)larger(axes, array->rank);
    int64_t elements = 1;
    for (int axis = largest->rank - 1; axis >= axes; axis--)
        if ((elements *= largest->shape[axis]) > MOST_ROW_ELEMENTS)
            return axis + 1;
    return axes;
}

static bool has_same_rows(Array *array, Array *largest, int axes)
{
    ArrayRows own, wanted;
    starling_error unused;
    return (axes == 1 || shared_axes(array, largest) >= axes) &&
           !array_rows(array, axes, &own, &unused) &&
           !array_rows(largest, axes, &wanted, &unused) && own.count == wanted.count;
}

static void add_array(const Array *array, int axes, const char *job_path, InitRows *chosen)
{
    const char *path = array->name ? array->name : job_path, *slash = strrchr(path, '/');
    const char *base = slash ? slash + 1 : path;
    start_source(chosen, add_name(chosen, base, array->name ? strlen(base) : strcspn(base, ".")),
                 job_path);
    if (array->name) {
        text_add(&chosen->json, ", \"variable\": ");
        json_quote(&chosen->json, array->name);
    }
    if (axes > 1)
        text_format(&chosen->json, ", \"row_axes\": %d", axes);
    if (array->content != CONTENT_NUMBERS)
        text_format(&chosen->json, ", \"time_unit\": \"%s\"",
                    array->content == CONTENT_DATES ? "d" : "s");
    chosen->is_slow |= array->bytes > LARGEST_QUICK_ARRAY;
}

/* The largest array, and those that have its rows. Times come first, to be the input of the fit. */
static int choose_arrays(const Archive *archive, const char *job_path, InitRows *chosen,
                         starling_error *error)
{
    Array *largest = NULL, *end = archive->arrays + archive->count;
    for (Array *array = archive->arrays; array < end; array++)
        if (has_rows(array, CONTENT_NUMBERS) && (!largest || array->bytes > largest->bytes))
            largest = array;
    if (!largest)
        return BAD_INPUT(error,
                         "%s: has no readable array of several numbers. `starling inspect` says "
                         "what it has",
                         archive->input->path);
    const int axes = choose_row_axes(archive, largest);
    static const Content order[] = {CONTENT_DATES, CONTENT_DURATIONS, CONTENT_NUMBERS};
    for (int i = 0; i < COUNT_OF(order); i++)
        for (Array *array = archive->arrays; array < end; array++)
            if (chosen->count + (order[i] != CONTENT_NUMBERS || array < largest) <
                    MOST_INIT_COLUMNS &&
                has_rows(array, order[i]) && has_same_rows(array, largest, axes))
                add_array(array, axes, job_path, chosen);
    text_add(&chosen->json, "}\n  }");
    return 0;
}

int init_rows(const char *path, const char *job_path, InitRows *chosen, starling_error *error)
{
    DataFile file;
    int status = data_file_open(path, true, INT64_MAX, &file, error);
    if (!status)
        status = file.table.width ? choose_columns(&file, job_path, chosen, error)
                                  : choose_arrays(&file.archive, job_path, chosen, error);
    data_file_close(&file);
    return status ? status : text_status(&chosen->json, error);
}
