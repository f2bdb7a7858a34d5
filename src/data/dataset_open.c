/* Opens a Dataset: opens each source's file, chooses its columns and names them. */
#include "data/dataset.h"

#include "base/file.h"
#include "base/list.h"
#include "base/number.h"
#include "data/array/caller_array.h"
#include "data/dataset_internal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_EXPLAINED = 4 };

static const char *label_of(const DatasetFile *file)
{
    return is_array(file) ? file->first.array->label : file->input.path;
}

static int refuse_counts(const char *one, int64_t rows, const char *other, int64_t other_rows,
                         starling_error *error)
{
    return BAD_INPUT(error,
                     "%s has %" PRId64 " rows, but %s has %" PRId64
                     ". All the sources of \"rows\" must have the same row count.",
                     one, rows, other, other_rows);
}

/* Two tables with as many empty rows in different places could each mean missing values by them. */
static int check_empty_rows(const Dataset *dataset, const DatasetFile *file, starling_error *error)
{
    const EmptyRows *own = &file->table.passed_over;
    for (const DatasetFile *other = dataset->files; own->count && other < file; other++)
        if (other->table.passed_over.count == own->count &&
            other->table.passed_over.places != own->places)
            return BAD_INPUT(error,
                             "%s and %s have empty rows in different places, so passing over them "
                             "would shift one against the other. If they are missing values, set "
                             "\"missing\": \"skip\"; if not, remove them.",
                             other->input.path, file->input.path);
    return 0;
}

static int refuse_files(const DatasetFile *one, const DatasetFile *other, starling_error *error)
{
    const int status =
        refuse_counts(label_of(one), rows_of(one), label_of(other), rows_of(other), error);
    if (rows_of(one) + one->table.passed_over.count !=
        rows_of(other) + other->table.passed_over.count)
        return status;
    return error_prefix(
        error, "Empty rows are missing values only with \"missing\": \"skip\". Without them, ");
}

int dataset_check_row_counts(const Dataset *dataset, starling_error *error)
{
    if (dataset->division.rank)
        return dataset_check_common_tables(dataset, error);
    const DatasetFile *reference = reference_file(dataset);
    for (int i = 0; i < dataset->file_count; i++) {
        const DatasetFile *file = &dataset->files[i];
        if (is_counted(file) && dataset->stated_rows && rows_of(file) != dataset->stated_rows)
            return BAD_INPUT(
                error, "%s has %" PRId64 " rows, but a generated source has \"count\" %" PRId64,
                label_of(file), rows_of(file), dataset->stated_rows);
        if (is_counted(file) && rows_of(file) != rows_of(reference))
            return refuse_files(reference, file, error);
        TRY(check_empty_rows(dataset, file, error));
    }
    return 0;
}

/* Finds or opens the file of `source`, one of `count` `sources`. A raw or lent source has its own
 * layout and file. */
static int open_file(Dataset *dataset, const Source *sources, int count, const Source *source,
                     DatasetFile **file, starling_error *error)
{
    LineRange lines;
    TRY(dataset_choose_lines(sources, count, source, &lines, error));
    for (*file = dataset->files; *file < dataset->files + dataset->file_count; ++*file)
        if (!source->raw.type && !source->caller_array && (*file)->input.format != FORMAT_RAW &&
            line_ranges_equal((*file)->table.options.lines, lines) &&
            path_same_file((*file)->input.path, source->path))
            return 0;
    dataset->file_count++;
    (*file)->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
    if (source->caller_array)
        return caller_array_open(source->caller_array, source->path, &(*file)->input,
                                 &(*file)->archive, error);
    TRY(input_open(source->path, source->raw.type != NULL, &(*file)->input, error));
    if (is_array(*file))
        return archive_open(&(*file)->input, &source->raw, &(*file)->archive, error);
    return dataset_open_table(*file, sources, count, source, lines, error);
}

static const char *path_of(const DatasetColumn *column)
{
    return column->file ? column->file->input.path : column->type.code_path;
}

int dataset_add_column(Dataset *dataset, const char *name, DatasetColumn column,
                       starling_error *error)
{
    if (!list_reserve(&dataset->columns, &dataset->capacity, dataset->count + 1,
                      sizeof *dataset->columns))
        return NO_MEMORY(error);
    const bool is_generated = !column.file;
    column.type.name = strdup(name);
    column.type.function = is_generated ? strdup(column.type.function) : NULL;
    column.type.code_path = is_generated ? strdup(column.type.code_path) : NULL;
    dataset->columns[dataset->count++] = column;
    if (!column.type.name || (is_generated && !(column.type.function && column.type.code_path)))
        return NO_MEMORY(error);
    const int other = *name ? names_add(&dataset->names, column.type.name, dataset->count - 1) : -1;
    if (other >= 0)
        return BAD_INPUT(error, "%s and %s both give a column \"%s\". Rename one of them.",
                         path_of(&dataset->columns[other]), path_of(&column), name);
    return dataset->names.failed ? NO_MEMORY(error) : 0;
}

static int add_generated(Dataset *dataset, const Source *source, starling_error *error)
{
    if (source->rows && dataset->stated_rows && source->rows != dataset->stated_rows)
        return BAD_INPUT(error, "rows.%s.count is %" PRId64 ", but another source's is %" PRId64,
                         source->name, source->rows, dataset->stated_rows);
    dataset->stated_rows = larger(dataset->stated_rows, source->rows);
    DatasetColumn column = {.type = source->generated};
    column.type.code_path = source->path;
    return dataset_add_column(dataset, source->name, column, error);
}

static int add_array(Dataset *dataset, DatasetFile *file, int index, const char *name, int row_axes,
                     starling_error *error)
{
    ArrayRows rows;
    Array *array = &file->archive.arrays[index];
    TRY(array_rows(array, dataset_row_axes(dataset, array, name, row_axes), &rows, error));
    if (!rows.array->rank && !dataset->is_table)
        return BAD_INPUT(error,
                         "%s: holds a single number (a 0-d array), which has no rows. Put it "
                         "under \"constants\", or save it with reshape(1).",
                         rows.array->label);
    if (!file->first.array)
        file->first = rows;
    if (rows.count != rows_of(file) && !dataset->division.rank) {
        int status =
            refuse_counts(label_of(file), rows_of(file), rows.array->label, rows.count, error);
        return file->gives_all_columns
                   ? error_prefix(
                         error,
                         "Name the arrays to use, as in \"rows\": {\"%s\": \"%s\"}, because ", name,
                         file->input.path)
                   : status;
    }
    return dataset_add_column(dataset, name,
                              (DatasetColumn){rows.column, file, index, .rows = rows}, error);
}

/* Saved workspaces have settings and text beside the data. The hint tells what was left out. */
static int add_every_array(Dataset *dataset, DatasetFile *file, int row_axes, starling_error *error)
{
    Text *notes = &dataset->notes;
    file->gives_all_columns = true;
    const int64_t rows = archive_row_count(&file->archive, row_axes);
    for (int i = 0, left_out = 0; i < file->archive.count; i++) {
        Array *array = &file->archive.arrays[i];
        const bool is_stray = array_is_stray_annotation(array, row_axes, rows);
        const bool is_single =
            array->bytes == array_element_bytes(array) && (rows > 1 || !array->rank);
        if (!array->refusal && !is_stray && !is_single && text_is_name(array->name))
            TRY(add_array(dataset, file, i, array->name, row_axes, error));
        else if (left_out++ >= MOST_EXPLAINED)
            continue;
        else if (array->refusal)
            text_format(notes, "\n%s", array->refusal);
        else
            text_format(notes, "\n%s: %s", array->label,
                        is_stray ? "is left out, since its rows are not those of the data."
                        : is_single
                            ? "is a single number. Put it under \"constants\"."
                            : "is not an identifier. Name a source with it as \"variable\".");
    }
    if (!file->first.array)
        return BAD_INPUT(error, "%s: has no array to use as it is.%s", file->input.path,
                         text_string(notes));
    return text_status(notes, error);
}

static int add_array_source(Dataset *dataset, DatasetFile *file, const Source *source,
                            starling_error *error)
{
    const char *text_key = source->column || source->column_number ? "column"
                           : source->decimal                       ? "decimal"
                           : source->first_line                    ? "first_line"
                           : source->last_line                     ? "last_line"
                                                                   : NULL;
    if (text_key)
        return BAD_INPUT(error, "%s: is an array file, and \"%s\" is only for text tables",
                         source->path, text_key);
    if (source->name) {
        int index;
        TRY(archive_choose(&file->archive, source, &index, error));
        return add_array(dataset, file, index, source->name, source->row_axes, error);
    }
    if (file->archive.arrays->name)
        return add_every_array(dataset, file, source->row_axes, error);
    const char *base = basename(source->path), *dot = strrchr(base, '.');
    char *stem = strndup(base, dot ? (size_t)(dot - base) : strlen(base));
    if (!stem)
        return NO_MEMORY(error);
    int status = text_is_name(stem)
                     ? add_array(dataset, file, 0, stem, source->row_axes, error)
                     : BAD_INPUT(error,
                                 "%s: the array would be named \"%s\", which is not an identifier. "
                                 "Give it a name: \"rows\": {\"name\": \"%s\"}.",
                                 source->path, stem, source->path);
    free(stem);
    return status;
}

static int add_source(Dataset *dataset, DatasetFile *file, const Source *source,
                      starling_error *error)
{
    if (source->name && !text_is_name(source->name))
        return BAD_INPUT(error,
                         "%s: the name \"%s\" is not an identifier. Use letters, digits and "
                         "underscores, and start with a letter.",
                         source->path, source->name);
    return is_array(file) ? add_array_source(dataset, file, source, error)
                          : dataset_add_table_source(dataset, file, source, error);
}

/* Whether the rows of `a` are those of `b` with neighbouring axes merged, as reshaping does. */
static bool merges_row_axes(const ArrayRows *a, const ArrayRows *b)
{
    int64_t own = 1, other = 1;
    for (int axis = 0, other_axis = 0; own < a->count; axis++) {
        own *= a->array->shape[axis];
        while (other < own && other < b->count)
            other *= b->array->shape[other_axis++];
        if (other != own)
            return false;
    }
    return true;
}

static void add_row_shape(Text *text, const ArrayRows *rows)
{
    for (int64_t axis = 0, count = 1; count < rows->count; count *= rows->array->shape[axis++])
        text_format(text, "%s%" PRId64, axis ? " x " : "", rows->array->shape[axis]);
}

/* Equal counts are not enough: a 2 x 3 image has the rows of a 3 x 2 one in another order. */
static int check_row_shapes(const Dataset *dataset, starling_error *error)
{
    const ArrayRows *finest = NULL;
    for (int i = 0; i < dataset->count; i++) {
        const ArrayRows *rows = &dataset->columns[i].rows;
        if (!rows->array || (finest && merges_row_axes(rows, finest)))
            continue;
        if (!finest || merges_row_axes(finest, rows)) {
            finest = rows;
            continue;
        }
        Text one = {0}, other = {0};
        add_row_shape(&one, finest);
        add_row_shape(&other, rows);
        error_set(error, STARLING_BAD_INPUT,
                  "the rows of %s have the shape %s, but those of %s have %s, so they would be "
                  "paired wrongly. Transpose one of them or, if their order is right, flatten it.",
                  finest->array->label, text_string(&one), rows->array->label, text_string(&other));
        text_free(&one);
        text_free(&other);
        return STARLING_BAD_INPUT;
    }
    return 0;
}

static int open_sources(Dataset *dataset, const Source *sources, int count, starling_error *error)
{
    if (count < 1)
        return BAD_INPUT(error, "\"rows\" names no file");
    dataset->is_table = sources->is_table;
    dataset->files = calloc((size_t)count, sizeof *dataset->files);
    if (!dataset->files)
        return NO_MEMORY(error);
    for (int i = 0; i < count; i++) {
        if (sources[i].generated.function) {
            TRY(add_generated(dataset, &sources[i], error));
            continue;
        }
        DatasetFile *file;
        TRY(open_file(dataset, sources, count, &sources[i], &file, error));
        TRY(add_source(dataset, file, &sources[i], error));
    }
    if (!dataset->file_count && !dataset->stated_rows)
        return BAD_INPUT(error, "rows.%s needs \"count\", since no file gives the number of rows",
                         sources->name);
    TRY(dataset_write_hint(dataset, error));
    TRY(dataset_divide(dataset, error));
    TRY(dataset_check_row_counts(dataset, error));
    if (!dataset->division.rank)
        TRY(check_row_shapes(dataset, error));
    TRY(dataset_check_time_unit(dataset, error));
    return dataset_add_codes(dataset, sources, count, error);
}

int dataset_open(const Source *sources, int count, Dataset **dataset, starling_error *error)
{
    return dataset_open_each(sources, count, NULL, dataset, error);
}

int dataset_open_each(const Source *sources, int count, const EachRule *each, Dataset **dataset,
                      starling_error *error)
{
    *dataset = calloc(1, sizeof **dataset);
    if (!*dataset)
        return NO_MEMORY(error);
    (*dataset)->each = each;
    (*dataset)->division = (Division){.by = -1, .rank = each ? each->axes : 0};
    int status = open_sources(*dataset, sources, count, error);
    (*dataset)->each = NULL;
    if (status) {
        dataset_close(*dataset);
        *dataset = NULL;
    }
    return status;
}

void dataset_close(Dataset *dataset)
{
    if (!dataset)
        return;
    starling_error ignored;
    names_close(&dataset->names, 0, &ignored);
    dataset_forget(dataset);
    for (int i = 0; i < dataset->count; i++) {
        free((char *)dataset->columns[i].type.name);
        free((char *)dataset->columns[i].type.function);
        free((char *)dataset->columns[i].type.code_path);
    }
    for (int i = 0; i < dataset->file_count; i++) {
        archive_close(&dataset->files[i].archive);
        table_close(&dataset->files[i].table);
        input_close(&dataset->files[i].input);
    }
    text_free(&dataset->hint);
    text_free(&dataset->notes);
    free(dataset->columns);
    free(dataset->files);
    free(dataset);
}
