/* What a data file holds, from its headers. */
#include "base/number.h"
#include "base/unicode.h"
#include "commands/data_file.h"
#include "data/text/headers.h"
#include "job/job.h"

#include <stdio.h>
#include <string.h>

enum { LARGEST_COUNTED_TEXT = 1 << 20 };

/* Names and paths come in any encoding, and JSON must be UTF-8. */
static void add_text(cJSON *object, const char *key, const char *bytes)
{
    Text text = {0};
    starling_error ignored;
    text_add(&text, bytes);
    const int status = unicode_normalise(&text, "", &ignored);
    json_add(object, key,
             status == STARLING_NO_RESOURCE ? NULL : cJSON_CreateString(status ? "?" : text.data));
    text_free(&text);
}

static const char *const FORMAT_NAMES[] = {
    [FORMAT_NPY] = "npy",  [FORMAT_ZIP] = "npz",        [FORMAT_HDF5] = "hdf5",
    [FORMAT_MAT5] = "mat", [FORMAT_MAT73] = "mat-v7.3", [FORMAT_TEXT] = "text"};

static void add_array(cJSON *item, const Array *array)
{
    if (array->name)
        add_text(item, "name", array->name);
    if (array->refusal) {
        const size_t length = strlen(array->label);
        const bool has_label = strncmp(array->refusal, array->label, length) == 0;
        const char *reason = array->refusal + (has_label ? length : 0);
        add_text(item, "unreadable", reason + strspn(reason, ": "));
        return;
    }
    char type[16]; /* as NumPy names it, without C's "_t" */
    snprintf(type, sizeof type, "%.*s", (int)strcspn(array->type_name, "_"), array->type_name);
    json_add_text(item, "type", type);
    cJSON *shape = json_add_list(item, "shape");
    for (int axis = 0; axis < array->rank; axis++)
        json_add_number(shape, NULL, (double)array->shape[axis]);
    json_add_text(item, "order", array->fortran ? "F" : "C");
    json_add_number(item, "bytes", (double)array->bytes);
}

static void add_warnings(cJSON *root, const DataFile *file)
{
    const Table *table = &file->table;
    Text lines = {0};
    starling_error fault;
    int column = 0;
    if (table->ambiguity && headers_choose(table, &(Source){.column_number = 1}, &column, &fault))
        text_format(&lines, "%s\n", fault.message);
    if (file->reason_for_lines.status)
        text_format(&lines, "%s\n", file->reason_for_lines.message);
    if (file->fault.status)
        text_format(&lines, "%s\n", file->fault.message);
    if (lines.failed)
        json_add(root, "warnings", NULL);
    else
        json_add_lines(root, "warnings", text_string(&lines));
    text_free(&lines);
}

static const char *type_of(const Table *table, int column)
{
    const Column *type = &table->columns[column].type;
    if (type->content == CONTENT_DATES)
        return "date";
    if (table->holds_text[column] && !column && !*table->headers[0])
        return "index";
    if (type->content == CONTENT_TEXT)
        return "text";
    return type->element == ELEMENT_INT64 ? "int64" : "number";
}

static void add_table(cJSON *root, const DataFile *file)
{
    const Table *table = &file->table;
    add_warnings(root, file);
    if (table->options.lines.last) {
        json_add_number(root, "first_line", (double)larger(table->options.lines.first, 1));
        json_add_number(root, "last_line", (double)table->options.lines.last);
    }
    json_add_number(root, "rows", (double)table->rows);
    json_add_flag(root, "rows_counted", table->counted);
    json_add_text(root, "delimiter", (char[]){table->delimiter, 0});
    json_add_number(root, "header_line", (double)table->header_line);
    cJSON *columns = json_add_list(root, "columns");
    for (int i = 0; i < table->width; i++) {
        cJSON *item = json_append_object(columns);
        json_add_number(item, "column", i + 1);
        json_add_text(item, "name", table->headers[i]);
        json_add_text(item, "type", type_of(table, i));
        json_add_flag(item, "by_name", headers_is_usable(table, i));
    }
}

static cJSON *describe(DataFile *file)
{
    cJSON *root = cJSON_CreateObject();
    add_text(root, "file", file->input.path);
    json_add_text(root, "format",
                  file->input.is_gzipped ? "text-gzip" : FORMAT_NAMES[file->input.format]);
    json_add_number(root, "bytes", (double)file->input.size);
    if (file->table.width) {
        add_table(root, file);
        return root;
    }
    cJSON *arrays = json_add_list(root, "arrays");
    for (int i = 0; i < file->archive.count; i++)
        add_array(json_append_object(arrays), &file->archive.arrays[i]);
    return root;
}

int starling_inspect(const char *path, char **json, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *json = NULL;
    DataFile file;
    int status = data_file_open(path, false, LARGEST_COUNTED_TEXT, &file, error);
    if (!status)
        status = json_finish(describe(&file), json, error);
    data_file_close(&file);
    return status;
}
