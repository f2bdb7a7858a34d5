/* Opens a Dataset: opens each source's file, chooses its columns and names them. */
#include "data/dataset.h"

#include "base/file.h"
#include "base/list.h"
#include "base/number.h"
#include "data/array/caller_array.h"
#include "data/dataset_internal.h"
#include "data/text/headers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 24, MOST_EXPLAINED = 4 };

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

int dataset_check_row_counts(const Dataset *dataset, starling_error *error)
{
    const DatasetFile *reference = reference_file(dataset);
    for (int i = 0; i < dataset->file_count; i++) {
        const DatasetFile *file = &dataset->files[i];
        if (is_counted(file) && dataset->stated_rows && rows_of(file) != dataset->stated_rows)
            return BAD_INPUT(
                error, "%s has %" PRId64 " rows, but a generated source has \"count\" %" PRId64,
                label_of(file), rows_of(file), dataset->stated_rows);
        if (is_counted(file) && rows_of(file) != rows_of(reference))
            return refuse_counts(label_of(reference), rows_of(reference), label_of(file),
                                 rows_of(file), error);
    }
    return 0;
}

/* Adds to `options` what `source` says about its file. */
static int merge_options(const Source *source, TableOptions *options, starling_error *error)
{
    const char mark = source->decimal;
    if (mark && mark != '.' && mark != ',')
        return BAD_INPUT(error, "%s: \"decimal\" is \"%c\", but must be \".\" or \",\"",
                         source->path, mark);
    if (mark && options->decimal && mark != options->decimal)
        return BAD_INPUT(error, "%s: its sources give both \".\" and \",\" as \"decimal\"",
                         source->path);
    if (mark)
        options->decimal = mark;
    if (!options->unit_seconds)
        options->unit_seconds = source->unit_seconds;
    return 0;
}

/* Opens the table of sources[0]. A decimal mark or a time unit that any source gives holds for the
 * file. */
static int open_table(DatasetFile *file, const Source *sources, int count, starling_error *error)
{
    TableOptions options = {0};
    for (int i = 0; i < count; i++)
        if ((sources[i].decimal || sources[i].unit_seconds) &&
            path_same_file(sources[i].path, file->input.path))
            TRY(merge_options(&sources[i], &options, error));
    const char *expected = sources->column ? sources->column : sources->name;
    return table_open(&file->input, options, sources->column_number ? NULL : expected, &file->table,
                      error);
}

/* Finds or opens the file of sources[0]. A raw or lent source has its own layout and file. */
static int open_file(Dataset *dataset, const Source *sources, int count, DatasetFile **file,
                     starling_error *error)
{
    for (*file = dataset->files; *file < dataset->files + dataset->file_count; ++*file)
        if (!sources->raw.type && !sources->caller_array && (*file)->input.format != FORMAT_RAW &&
            path_same_file((*file)->input.path, sources->path))
            return 0;
    dataset->file_count++;
    (*file)->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
    if (sources->caller_array)
        return caller_array_open(sources->caller_array, sources->path, &(*file)->input,
                                 &(*file)->archive, error);
    TRY(input_open(sources->path, sources->raw.type != NULL, &(*file)->input, error));
    if (is_array(*file))
        return archive_open(&(*file)->input, &sources->raw, &(*file)->archive, error);
    return open_table(*file, sources, count, error);
}

static const char *path_of(const DatasetColumn *column)
{
    return column->file ? column->file->input.path : column->type.code_path;
}

/* Adds `entry` under a copy of `name`, which must be new unless it is "". */
static int add_column(Dataset *dataset, const char *name, DatasetColumn column,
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
    return add_column(dataset, source->name, column, error);
}

static int add_array(Dataset *dataset, DatasetFile *file, int index, const char *name, int row_axes,
                     starling_error *error)
{
    ArrayRows rows;
    TRY(array_rows(&file->archive.arrays[index], row_axes, &rows, error));
    if (!rows.array->rank && !dataset->is_table)
        return BAD_INPUT(error,
                         "%s: holds a single number (a 0-d array), which has no rows. Put it "
                         "under \"constants\", or save it with reshape(1).",
                         rows.array->label);
    if (!file->first.array)
        file->first = rows;
    if (rows.count != rows_of(file)) {
        int status =
            refuse_counts(label_of(file), rows_of(file), rows.array->label, rows.count, error);
        return file->gives_all_columns
                   ? error_prefix(
                         error,
                         "Name the arrays to use, as in \"rows\": {\"%s\": \"%s\"}, because ", name,
                         file->input.path)
                   : status;
    }
    return add_column(dataset, name, (DatasetColumn){rows.column, file, index, .rows = rows},
                      error);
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
        const bool is_single = array->bytes == array_element_bytes(array);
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
    if (source->column || source->column_number || source->decimal)
        return BAD_INPUT(error, "%s: is an array file, and \"%s\" is only for text tables",
                         source->path,
                         source->column || source->column_number ? "column" : "decimal");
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

static int add_table_column(Dataset *dataset, DatasetFile *file, int index, starling_error *error)
{
    const DatasetColumn column = {file->table.columns[index].type, file, index,
                                  .header = file->table.headers[index]};
    return add_column(dataset, headers_is_usable(&file->table, index) ? column.header : "", column,
                      error);
}

static int add_matrix(Dataset *dataset, DatasetFile *file, const char *name, starling_error *error)
{
    int first = 0, width = 0;
    for (int index = file->table.width - 1; index >= 0; index--) {
        width += !file->table.holds_text[index];
        first = file->table.holds_text[index] ? first : index;
    }
    if (!width)
        return BAD_INPUT(error, "%s: has no column of numbers. Choose one with \"column\".",
                         file->input.path);
    /* A matrix has one type, so whole numbers that doubles cannot hold are rounded. */
    for (int index = 0; width > 1 && index < file->table.width; index++)
        if (!file->table.holds_text[index])
            file->table.columns[index] = (TableColumn){0};
    const Column type =
        width > 1 ? (Column){.rank = 1, .shape = {width}} : file->table.columns[first].type;
    return add_column(dataset, name, (DatasetColumn){type, file, first, .is_matrix = width > 1},
                      error);
}

static int add_source(Dataset *dataset, DatasetFile *file, const Source *source,
                      starling_error *error)
{
    if (source->name && !text_is_name(source->name))
        return BAD_INPUT(error,
                         "%s: the name \"%s\" is not an identifier. Use letters, digits and "
                         "underscores, and start with a letter.",
                         source->path, source->name);
    if (is_array(file))
        return add_array_source(dataset, file, source, error);
    if (source->variable || source->row_axes)
        return BAD_INPUT(error, "%s: is a text table, and \"%s\" is only for array files",
                         source->path, source->variable ? "variable" : "row_axes");
    if (source->name || source->column || source->column_number) {
        int index = 0;
        TRY(headers_choose(&file->table, source, &index, error));
        if (!source->name)
            return add_table_column(dataset, file, index, error);
        return index == EVERY_NUMERIC_COLUMN
                   ? add_matrix(dataset, file, source->name, error)
                   : add_column(dataset, source->name,
                                (DatasetColumn){file->table.columns[index].type, .file = file,
                                                .index = index},
                                error);
    }
    file->gives_all_columns = true;
    for (int index = 0; index < file->table.width; index++)
        TRY(add_table_column(dataset, file, index, error));
    return 0;
}

static int write_hint(Dataset *dataset, starling_error *error)
{
    Text *hint = &dataset->hint;
    int named = 0;
    for (int i = 0; i < dataset->count; i++) {
        const char *name = dataset->columns[i].type.name;
        if (*name && named++ < MOST_LISTED)
            text_format(hint, "%s%.80s", named > 1 ? ", " : "The columns are: ", name);
    }
    text_add(hint, !named ? "No column has a usable name." : named > MOST_LISTED ? ", ..." : ".");
    for (int i = 0; i < dataset->file_count; i++)
        if (dataset->files[i].gives_all_columns && !is_array(&dataset->files[i]))
            headers_explain(&dataset->files[i].table, hint);
    text_add(hint, text_string(&dataset->notes));
    return text_status(hint, error);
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
        TRY(open_file(dataset, sources + i, count - i, &file, error));
        TRY(add_source(dataset, file, &sources[i], error));
    }
    if (!dataset->file_count && !dataset->stated_rows)
        return BAD_INPUT(error, "rows.%s needs \"count\", since no file gives the number of rows",
                         sources->name);
    TRY(dataset_check_row_counts(dataset, error));
    return write_hint(dataset, error);
}

int dataset_open(const Source *sources, int count, Dataset **dataset, starling_error *error)
{
    *dataset = calloc(1, sizeof **dataset);
    if (!*dataset)
        return NO_MEMORY(error);
    int status = open_sources(*dataset, sources, count, error);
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
