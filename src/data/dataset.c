#include "data/dataset.h"

#include "base/file.h"
#include "base/number.h"
#include "data/headers.h"
#include "data/npy.h"
#include "data/record.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 24 };

/* A file is opened once, however many sources name it. */
typedef struct File {
    Input input;
    Npy npy;
    Table table;
    bool whole; /* a table that gives all its columns */
} File;

typedef struct Entry {
    Column column;
    char *name;
    File *file;         /* NULL for a generated column */
    int index;          /* of the column in a table */
    const char *header; /* if the name comes from the table, else NULL */
    bool prepared;
} Entry;

struct Dataset {
    File *files;
    int file_count;
    Entry *entries;
    int count, capacity;
    Text hint;
    int64_t stated_rows; /* by generated columns, or 0 */
};

static bool is_array(const File *file)
{
    return file->input.format == FORMAT_NPY;
}

static bool is_counted(const File *file)
{
    return is_array(file) || file->table.counted;
}

static int64_t rows_of(const File *file)
{
    return is_array(file) ? file->npy.rows : file->table.rows;
}

/* The file whose row count is best known. */
static const File *reference_file(const Dataset *dataset)
{
    for (int i = 0; i < dataset->file_count; i++)
        if (is_counted(&dataset->files[i]))
            return &dataset->files[i];
    return dataset->files;
}

static int check_row_counts(const Dataset *dataset, starling_error *error)
{
    const File *reference = reference_file(dataset);
    for (int i = 0; i < dataset->file_count; i++) {
        const File *file = &dataset->files[i];
        if (is_counted(file) && dataset->stated_rows && rows_of(file) != dataset->stated_rows)
            return BAD_INPUT(
                error, "%s has %" PRId64 " rows, but a generated source has \"count\" %" PRId64,
                file->input.path, rows_of(file), dataset->stated_rows);
        if (is_counted(file) && rows_of(file) != rows_of(reference))
            return BAD_INPUT(error,
                             "%s has %" PRId64 " rows, but %s has %" PRId64
                             ". All the sources of \"rows\" must have the same row count.",
                             reference->input.path, rows_of(reference), file->input.path,
                             rows_of(file));
    }
    return 0;
}

/* Opens the table of sources[0]. A decimal mark that any source gives holds for the file. */
static int open_table(File *file, const Source *sources, int count, starling_error *error)
{
    char decimal = 0;
    for (int i = 0; i < count; i++) {
        char mark = sources[i].decimal;
        if (!mark || !path_same_file(sources[i].path, file->input.path))
            continue;
        if (mark != '.' && mark != ',')
            return BAD_INPUT(error, "%s: \"decimal\" is \"%c\", but must be \".\" or \",\"",
                             file->input.path, mark);
        if (decimal && mark != decimal)
            return BAD_INPUT(error, "%s: its sources give both \".\" and \",\" as \"decimal\"",
                             file->input.path);
        decimal = mark;
    }
    const char *expected = sources->column ? sources->column : sources->name;
    return table_open(&file->input, decimal, sources->column_number ? NULL : expected, &file->table,
                      error);
}

/* Finds or opens the file of sources[0]. */
static int open_file(Dataset *dataset, const Source *sources, int count, File **file,
                     starling_error *error)
{
    for (*file = dataset->files; *file < dataset->files + dataset->file_count; ++*file)
        if (path_same_file((*file)->input.path, sources->path))
            return 0;
    dataset->file_count++;
    TRY(input_open(sources->path, &(*file)->input, error));
    if (is_array(*file))
        return npy_open(&(*file)->input, &(*file)->npy, error);
    return open_table(*file, sources, count, error);
}

static int make_room(Dataset *dataset, starling_error *error)
{
    if (dataset->count == dataset->capacity) {
        int capacity = 2 * dataset->capacity + 8;
        Entry *entries = realloc(dataset->entries, (size_t)capacity * sizeof *entries);
        if (!entries)
            return NO_MEMORY(error);
        dataset->entries = entries;
        dataset->capacity = capacity;
    }
    return 0;
}

static int add_generated(Dataset *dataset, const Source *source, starling_error *error)
{
    if (source->rows && dataset->stated_rows && source->rows != dataset->stated_rows)
        return BAD_INPUT(error, "rows.%s.count is %" PRId64 ", but another source's is %" PRId64,
                         source->name, source->rows, dataset->stated_rows);
    dataset->stated_rows = larger(dataset->stated_rows, source->rows);
    TRY(make_room(dataset, error));
    Entry *entry = &dataset->entries[dataset->count++];
    *entry = (Entry){source->generated, .name = strdup(source->name)};
    entry->column.name = entry->name;
    entry->column.function = strdup(source->generated.function);
    entry->column.code_path = strdup(source->path);
    return entry->name && entry->column.function && entry->column.code_path ? 0 : NO_MEMORY(error);
}

static int add_entry(Dataset *dataset, File *file, int index, const char *name, bool from_header,
                     starling_error *error)
{
    for (int i = 0; *name && i < dataset->count; i++) {
        const Entry *other = &dataset->entries[i];
        if (strcmp(other->name, name) == 0)
            return BAD_INPUT(error, "%s and %s both give a column \"%s\". Rename one of them.",
                             other->file ? other->file->input.path : other->column.code_path,
                             file->input.path, name);
    }
    TRY(make_room(dataset, error));
    Entry entry = {.column = is_array(file) ? file->npy.column : (Column){.element = ELEMENT_REAL},
                   .name = strdup(name),
                   .file = file,
                   .index = index,
                   .header = from_header ? file->table.headers[index] : NULL};
    if (!entry.name)
        return NO_MEMORY(error);
    entry.column.name = entry.name;
    dataset->entries[dataset->count++] = entry;
    return 0;
}

static int add_array(Dataset *dataset, File *file, const Source *source, starling_error *error)
{
    if (source->column || source->column_number || source->decimal)
        return BAD_INPUT(error, "%s: is an .npy array, and \"%s\" is only for text tables",
                         source->path,
                         source->column || source->column_number ? "column" : "decimal");
    if (source->name)
        return add_entry(dataset, file, 0, source->name, false, error);
    const char *slash = strrchr(source->path, '/'), *base = slash ? slash + 1 : source->path;
    const char *dot = strrchr(base, '.');
    char *stem = strndup(base, dot ? (size_t)(dot - base) : strlen(base));
    if (!stem)
        return NO_MEMORY(error);
    int status = text_is_name(stem)
                     ? add_entry(dataset, file, 0, stem, false, error)
                     : BAD_INPUT(error,
                                 "%s: the array would be named \"%s\", which is not an identifier. "
                                 "Give it a name: \"rows\": {\"name\": \"%s\"}.",
                                 source->path, stem, source->path);
    free(stem);
    return status;
}

static int add_table_column(Dataset *dataset, File *file, int index, starling_error *error)
{
    const char *name = headers_is_usable(&file->table, index) ? file->table.headers[index] : "";
    return add_entry(dataset, file, index, name, true, error);
}

static int add_source(Dataset *dataset, File *file, const Source *source, starling_error *error)
{
    if (source->name && !text_is_name(source->name))
        return BAD_INPUT(error,
                         "%s: the name \"%s\" is not an identifier. Use letters, digits and "
                         "underscores, and start with a letter.",
                         source->path, source->name);
    if (is_array(file))
        return add_array(dataset, file, source, error);
    if (source->name || source->column || source->column_number) {
        int index = 0;
        TRY(headers_choose(&file->table, source, &index, error));
        return source->name ? add_entry(dataset, file, index, source->name, false, error)
                            : add_table_column(dataset, file, index, error);
    }
    file->whole = true;
    for (int index = 0; index < file->table.width; index++)
        TRY(add_table_column(dataset, file, index, error));
    return 0;
}

static int write_hint(Dataset *dataset, starling_error *error)
{
    Text *hint = &dataset->hint;
    int named = 0;
    for (int i = 0; i < dataset->count; i++) {
        const char *name = dataset->entries[i].name;
        if (*name && named++ < MOST_LISTED)
            text_format(hint, "%s%.80s", named > 1 ? ", " : "The columns are: ", name);
    }
    text_add(hint, !named ? "No column has a usable name." : named > MOST_LISTED ? ", ..." : ".");
    for (int i = 0; i < dataset->file_count; i++)
        if (dataset->files[i].whole)
            headers_explain(&dataset->files[i].table, hint);
    return text_status(hint, error);
}

static int open_sources(Dataset *dataset, const Source *sources, int count, starling_error *error)
{
    if (count < 1)
        return BAD_INPUT(error, "\"rows\" names no file");
    dataset->files = calloc((size_t)count, sizeof *dataset->files);
    if (!dataset->files)
        return NO_MEMORY(error);
    for (int i = 0; i < count; i++) {
        if (sources[i].generated.function) {
            TRY(add_generated(dataset, &sources[i], error));
            continue;
        }
        File *file;
        TRY(open_file(dataset, sources + i, count - i, &file, error));
        TRY(add_source(dataset, file, &sources[i], error));
    }
    if (!dataset->file_count && !dataset->stated_rows)
        return BAD_INPUT(error, "rows.%s needs \"count\", since no file gives the number of rows",
                         sources->name);
    TRY(check_row_counts(dataset, error));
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
    for (int i = 0; i < dataset->count; i++) {
        free(dataset->entries[i].name);
        free((char *)dataset->entries[i].column.function);
        free((char *)dataset->entries[i].column.code_path);
    }
    for (int i = 0; i < dataset->file_count; i++) {
        npy_release(&dataset->files[i].npy);
        table_close(&dataset->files[i].table);
        input_close(&dataset->files[i].input);
    }
    text_free(&dataset->hint);
    free(dataset->entries);
    free(dataset->files);
    free(dataset);
}

int dataset_column_count(const Dataset *dataset)
{
    return dataset->count;
}

const Column *dataset_column(const Dataset *dataset, int index)
{
    return &dataset->entries[index].column;
}

int dataset_find(const Dataset *dataset, const char *name)
{
    int found = -1, matches = 0;
    for (int i = 0; *name && i < dataset->count; i++) {
        const Entry *entry = &dataset->entries[i];
        if (strcmp(entry->name, name) == 0)
            return i;
        if (entry->header && same_but_for_case(entry->header, name)) {
            matches++;
            found = i;
        }
    }
    return matches == 1 ? found : -1;
}

const char *dataset_hint(const Dataset *dataset)
{
    return text_string(&dataset->hint);
}

int64_t dataset_rows(const Dataset *dataset)
{
    return dataset->stated_rows ? dataset->stated_rows : rows_of(reference_file(dataset));
}

bool dataset_is_counted(const Dataset *dataset)
{
    return dataset->stated_rows || is_counted(reference_file(dataset));
}

static int prepare_file(const Dataset *dataset, File *file, const int *columns, int count,
                        starling_error *error)
{
    int *missing = malloc(((size_t)count + 1) * sizeof *missing), missing_count = 0;
    if (!missing)
        return NO_MEMORY(error);
    for (int i = 0; i < count; i++) {
        const Entry *entry = &dataset->entries[columns[i]];
        bool needed = entry->file == file && (is_array(file) || !file->table.values[entry->index]);
        for (int k = 0; needed && k < missing_count; k++)
            needed = missing[k] != entry->index;
        if (needed)
            missing[missing_count++] = entry->index;
    }
    int status = 0;
    if (missing_count || !is_counted(file))
        status = is_array(file) ? npy_prepare(&file->npy, error)
                                : table_load(&file->table, missing, missing_count, error);
    free(missing);
    return status;
}

int dataset_prepare(Dataset *dataset, const int *columns, int count, starling_error *error)
{
    for (int i = 0; i < dataset->file_count; i++) {
        TRY(prepare_file(dataset, &dataset->files[i], columns, count, error));
        TRY(check_row_counts(dataset, error));
    }
    for (int i = 0; i < count; i++)
        dataset->entries[columns[i]].prepared = true;
    return 0;
}

int dataset_read(const Dataset *dataset, int column, Precision precision, int64_t first,
                 int64_t count, void *destination, starling_error *error)
{
    const Entry *entry = &dataset->entries[column];
    const File *file = entry->file;
    if (!entry->prepared)
        return BAD_INPUT(error, "%s: column \"%s\" was read before it was prepared",
                         file->input.path, entry->name);
    if (first < 0 || count < 0 || count > rows_of(file) - first)
        return BAD_INPUT(error, "%s: cannot read %" PRId64 " rows from row %" PRId64 " of %" PRId64,
                         file->input.path, count, first, rows_of(file));
    if (!count)
        return 0;
    if (is_array(file))
        return npy_read(&file->npy, precision, first, count, destination, error);

    const double *values = file->table.values[entry->index] + first;
    int64_t bad = convert_doubles(precision, values, count, destination);
    if (bad >= 0)
        return BAD_INPUT(error,
                         "%s: data row %" PRId64 " of column \"%s\" holds %s, which is too large "
                         "for float32. Set \"precision\": \"float64\".",
                         file->input.path, first + bad + 1, entry->name,
                         number_text(values[bad]).text);
    return 0;
}

void dataset_release(Dataset *dataset, int column)
{
    Entry *entry = &dataset->entries[column];
    entry->prepared = false;
    if (!entry->file)
        return;
    for (int i = 0; i < dataset->count; i++) {
        const Entry *other = &dataset->entries[i];
        if (other->prepared && other->file == entry->file && other->index == entry->index)
            return;
    }
    if (is_array(entry->file))
        npy_release(&entry->file->npy);
    else
        table_unload(&entry->file->table, entry->index);
}
