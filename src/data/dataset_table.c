/* Opens the text table of a source, and makes the Dataset's columns from it. */
#include "data/dataset_internal.h"

#include "base/file.h"
#include "data/text/headers.h"

#include <inttypes.h>

static bool gives_lines(const Source *source)
{
    return source->first_line || source->last_line;
}

static LineRange lines_of(const Source *source)
{
    return (LineRange){source->first_line, source->last_line};
}

int dataset_choose_lines(const Source *sources, int count, const Source *source, LineRange *lines,
                         starling_error *error)
{
    *lines = lines_of(source);
    if (source->last_line && source->last_line < source->first_line)
        return BAD_INPUT(error, "%s: \"last_line\" is %" PRId64 ", before \"first_line\" %" PRId64,
                         source->path, source->last_line, source->first_line);
    for (const Source *other = sources; !gives_lines(source) && other < sources + count; other++) {
        if (!gives_lines(other) || !path_same_file(other->path, source->path))
            continue;
        if ((lines->first || lines->last) && !line_ranges_equal(*lines, lines_of(other)))
            return BAD_INPUT(error,
                             "%s: its other sources take different lines, so \"%s\" needs a "
                             "\"first_line\" or a \"last_line\" of its own",
                             source->path, source->name);
        *lines = lines_of(other);
    }
    return 0;
}

/* Adds to `options` what `source` says about its whole file. */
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

int dataset_open_table(DatasetFile *file, const Source *sources, int count, const Source *source,
                       LineRange lines, starling_error *error)
{
    TableOptions options = {.unit_seconds = source->unit_seconds, .lines = lines};
    for (int i = 0; i < count; i++)
        if ((sources[i].decimal || sources[i].unit_seconds) &&
            path_same_file(sources[i].path, file->input.path))
            TRY(merge_options(&sources[i], &options, error));
    const char *expected = source->column ? source->column : source->name;
    return table_open(&file->input, options, source->column_number ? NULL : expected, &file->table,
                      error);
}

static DatasetColumn column_of(DatasetFile *file, int index)
{
    return (DatasetColumn){file->table.columns[index].type, .file = file, .index = index};
}

static int add_under_header(Dataset *dataset, DatasetFile *file, int index, starling_error *error)
{
    DatasetColumn column = column_of(file, index);
    column.header = file->table.headers[index];
    return dataset_add_column(dataset, headers_is_usable(&file->table, index) ? column.header : "",
                              column, error);
}

/* A name in another line of the header is a further column with the same numbers. */
static int add_other_names(Dataset *dataset, DatasetFile *file, starling_error *error)
{
    const Table *table = &file->table;
    for (int line = 0; line < table->other_header_count; line++) {
        for (int index = 0; index < table->width; index++) {
            DatasetColumn column = column_of(file, index);
            column.header = table->other_headers[line].cells[index];
            column.is_other_name = true;
            if (text_is_name(column.header) && names_find(&dataset->names, column.header) < 0 &&
                headers_find(table, column.header) == index)
                TRY(dataset_add_column(dataset, column.header, column, error));
        }
    }
    return 0;
}

static int add_matrix(Dataset *dataset, DatasetFile *file, const char *name, starling_error *error)
{
    Table *table = &file->table;
    int first = 0, width = 0;
    for (int index = table->width - 1; index >= 0; index--) {
        width += !table->holds_text[index];
        first = table->holds_text[index] ? first : index;
    }
    if (!width)
        return BAD_INPUT(error, "%s: has no column of numbers. Choose one with \"column\".",
                         file->input.path);
    if (width == 1)
        return dataset_add_column(dataset, name, column_of(file, first), error);
    /* A matrix has one type, so whole numbers that doubles cannot hold are rounded. */
    for (int index = 0; index < table->width; index++)
        if (!table->holds_text[index])
            table->columns[index] = (TableColumn){0};
    return dataset_add_column(
        dataset, name,
        (DatasetColumn){{.rank = 1, .shape = {width}}, file, first, .is_matrix = true}, error);
}

/* Any name takes a file's only column, so a second name is probably meant for other numbers. */
static int check_only_column(DatasetFile *file, const Source *source, starling_error *error)
{
    if (file->table.width > 1 || source->column || source->column_number)
        return 0;
    if (file->only_column_as)
        return BAD_INPUT(error,
                         "%s: \"%s\" and \"%s\" would both be its only column. If that is meant, "
                         "give one of them \"column\": 1. For two tables in one file, give each "
                         "\"first_line\" and \"last_line\".",
                         source->path, file->only_column_as, source->name);
    file->only_column_as = source->name;
    return 0;
}

static bool has_dates(const Dataset *dataset)
{
    for (const DatasetFile *file = dataset->files; file < dataset->files + dataset->file_count;
         file++)
        for (int index = 0; index < file->table.width; index++)
            if (file->table.columns[index].date_form || file->table.columns[index].has_other_dates)
                return true;
    for (int i = 0; i < dataset->count; i++)
        if (dataset->columns[i].type.content >= CONTENT_DATES)
            return true;
    return false;
}

int dataset_check_time_unit(const Dataset *dataset, starling_error *error)
{
    for (const DatasetFile *file = dataset->files; file < dataset->files + dataset->file_count;
         file++)
        if (file->table.options.unit_seconds && !dataset->is_table && !has_dates(dataset))
            return BAD_INPUT(
                error,
                "%s: \"time_unit\" converts dates and times such as 2024-01-31 13:45:00, but "
                "no column starts with any. It does not rescale numbers.",
                file->input.path);
    return 0;
}

int dataset_add_table_source(Dataset *dataset, DatasetFile *file, const Source *source,
                             starling_error *error)
{
    if (source->variable || source->row_axes)
        return BAD_INPUT(error, "%s: is a text table, and \"%s\" is only for array files",
                         source->path, source->variable ? "variable" : "row_axes");
    file->table.is_chosen_by_number |= source->column_number != 0;
    if (!source->name && !source->column && !source->column_number) {
        file->gives_all_columns = true;
        for (int index = 0; index < file->table.width; index++)
            TRY(add_under_header(dataset, file, index, error));
        return add_other_names(dataset, file, error);
    }
    int index = 0;
    TRY(headers_choose(&file->table, source, &index, error));
    if (!source->name)
        return add_under_header(dataset, file, index, error);
    if (index == EVERY_NUMERIC_COLUMN)
        return add_matrix(dataset, file, source->name, error);
    TRY(check_only_column(file, source, error));
    return dataset_add_column(dataset, source->name, column_of(file, index), error);
}
