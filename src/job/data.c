/* Opens a job's `rows` and `tables` as Datasets. */
#include "base/file.h"
#include "base/hash.h"
#include "base/number.h"
#include "data/dataset_select.h"
#include "job/caller_data.h"
#include "job/each.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROW_ELEMENTS = 1 << 20 }; /* of a generated column */

/* Whether `member` of `rows` is an option of a whole file. As a source it would name no file. */
static bool is_file_option(const cJSON *member)
{
    const char *key = member->string, *text = cJSON_GetStringValue(member);
    if (strcmp(key, "decimal") == 0)
        return text && strchr(".,", *text) && !text[1];
    if (strcmp(key, "time_unit") == 0)
        return text && !strpbrk(text, "./\\(");
    return cJSON_IsNumber(member);
}

/* Whether `rows` is one file with options, and not sources named "file", "decimal" and so on. */
static bool is_whole_file(const cJSON *rows)
{
    int options = 0;
    for (const cJSON *member = rows->child; member; member = member->next)
        options += is_file_option(member);
    return cJSON_IsString(rows) ||
           (options && options + 1 == cJSON_GetArraySize(rows) && json_string(rows, "file"));
}

/* "type" has the names of a cost file, in the order of Element. */
static int read_generated(const cJSON *node, Source *source, starling_error *error)
{
    const char *type = json_string(node, "type"), *function = json_string(node, "function");
    Column *column = &source->generated;
    *column = (Column){.function = function ? function : source->name};
    source->rows = (int64_t)json_number(node, "count", 0);
    for (; type && strcmp(type, ELEMENT_TYPES[column->element]) != 0; column->element++)
        if (column->element == ELEMENT_UINT64)
            return BAD_INPUT(error,
                             "rows.%s.type: \"%s\" is only for raw files. Generate real, cplx or "
                             "an integer type.",
                             source->name, type);
    if (!text_is_name(column->function))
        return BAD_INPUT(error, "rows.%s.function: \"%.100s\" is not a name", source->name,
                         column->function);
    const cJSON *shape = json_at(node, "shape");
    double elements = 1;
    for (const cJSON *axis = shape ? shape->child : NULL; axis; axis = axis->next) {
        if (column->rank == MOST_ROW_AXES || (elements *= axis->valuedouble) > MOST_ROW_ELEMENTS)
            return BAD_INPUT(error, "rows.%s.shape can have at most %d axes and %d elements",
                             source->name, MOST_ROW_AXES, MOST_ROW_ELEMENTS);
        column->shape[column->rank++] = (int64_t)axis->valuedouble;
    }
    return 0;
}

static const char *key_of(const Source *source)
{
    return source->is_table ? "tables" : "rows";
}

static int read_raw(const cJSON *node, Source *source, starling_error *error)
{
    const cJSON *shape = json_at(node, "shape");
    const char *order = json_string(node, "order"), *bytes = json_string(node, "byte_order");
    RawLayout *raw = &source->raw;
    *raw = (RawLayout){.type = json_string(node, "type"),
                       .offset = (int64_t)json_number(node, "offset", 0),
                       .fortran = order && *order == 'F',
                       .big_endian = bytes && *bytes == 'b'};
    if (!raw->type && !shape && !order && !bytes && !json_at(node, "offset"))
        return 0;
    if (!raw->type || !shape || !shape->child)
        return BAD_INPUT(error,
                         "%s.%s needs both \"type\" and \"shape\" if its file is raw. Other "
                         "files take neither, nor \"order\", \"byte_order\" or \"offset\".",
                         key_of(source), source->name);
    for (const cJSON *axis = shape->child; axis; axis = axis->next) {
        if (raw->rank == COUNT_OF(raw->shape))
            return BAD_INPUT(error, "%s.%s.shape can have at most %d axes", key_of(source),
                             source->name, raw->rank);
        raw->shape[raw->rank++] = (int64_t)axis->valuedouble;
    }
    return 0;
}

static int check_source_keys(const cJSON *node, const Source *source, starling_error *error)
{
    const char *name = source->name;
    const bool is_generated = json_at(node, "generate");
    if (source->is_table && (is_generated || !json_at(node, "file")))
        return BAD_INPUT(error, "tables.%s needs \"file\"; only rows can be generated", name);
    if (is_generated == (json_at(node, "file") != NULL))
        return BAD_INPUT(error, "rows.%s needs either \"file\" or \"generate\"", name);
    for (const cJSON *key = node->child; key; key = key->next)
        if (!strstr("type shape", key->string) &&
            is_generated != (strstr("generate function count", key->string) != NULL))
            return BAD_INPUT(error, "%s.%s.%s cannot go with \"%s\"", key_of(source), name,
                             key->string, is_generated ? "generate" : "file");
    return 0;
}

static int read_time_unit(const cJSON *node, Source *source, starling_error *error)
{
    static const char *const UNITS[] = {"s", "min", "h", "d"};
    static const double SECONDS[] = {1, 60, 3600, 86400};
    const char *unit = json_string(node, "time_unit");
    for (int i = 0; unit && i < COUNT_OF(UNITS); i++)
        source->unit_seconds = strcmp(unit, UNITS[i]) == 0 ? SECONDS[i] : source->unit_seconds;
    return unit && !source->unit_seconds
               ? BAD_INPUT(error,
                           "rows.time_unit is \"%.80s\"; it must be \"s\", \"min\", \"h\" or \"d\"",
                           unit)
               : 0;
}

static int read_lent(const cJSON *node, const LentArray *lent, Source *source,
                     starling_error *error)
{
    for (const cJSON *key = node->child; key; key = key->next)
        if (strcmp(key->string, "file") != 0 && strcmp(key->string, "time_unit") != 0)
            return BAD_INPUT(error, "%s.%s is for a file, and this is an array in memory",
                             lent->key, key->string);
    source->caller_array = &lent->checked;
    source->row_axes = lent->checked.row_axes;
    source->path = strdup(lent->key);
    return source->path ? read_time_unit(node, source, error) : NO_MEMORY(error);
}

/* Fills `source`, whose `name` and `is_table` the caller has set, from `node`. Free its path even
 * if this fails. */
static int read_source(const starling_job *job, const cJSON *node, Source *source,
                       starling_error *error)
{
    const char *name = source->name;
    const cJSON *column = json_at(node, "column");
    const char *decimal = json_string(node, "decimal"), *code = json_string(node, "generate");
    const LentArray *lent = name ? job_lent_array(job, source->is_table, node) : NULL;
    if (lent)
        return read_lent(node, lent, source, error);
    if (name && is_file_option(node))
        return BAD_INPUT(
            error,
            "%s.%s belongs in a source, as in \"%s\": {\"y\": {\"file\": \"data.csv\", "
            "\"%s\": ...}}, or beside \"file\" alone",
            key_of(source), name, key_of(source), name);
    char *path = NULL;
    if (name && cJSON_IsObject(node))
        TRY(check_source_keys(node, source, error));
    TRY(job_path(job,
                 cJSON_IsString(node) ? node->valuestring
                 : code               ? code
                                      : json_string(node, "file"),
                 &path, error));
    *source = (Source){name,
                       path,
                       cJSON_GetStringValue(column),
                       cJSON_IsNumber(column) ? (int)column->valuedouble : 0,
                       .decimal = (char)(decimal ? *decimal : 0),
                       .variable = json_string(node, "variable"),
                       .row_axes = (int)json_number(node, "row_axes", 0),
                       .first_line = (int64_t)json_number(node, "first_line", 0),
                       .last_line = (int64_t)json_number(node, "last_line", 0),
                       .is_table = source->is_table};
    TRY(read_time_unit(node, source, error));
    if (!name)
        return 0;
    return code ? read_generated(node, source, error) : read_raw(node, source, error);
}

int job_rows(const starling_job *job, Dataset **rows, starling_error *error)
{
    const cJSON *node = json_at(job->root, "rows");
    *rows = NULL;
    if (!node)
        return 0;
    const bool is_whole = is_whole_file(node);
    const int count = is_whole ? 1 : cJSON_GetArraySize(node);
    if (!count)
        return job_blame(job, BAD_INPUT(error, "rows names no source"), error);
    Source *sources = calloc((size_t)count, sizeof *sources);
    if (!sources)
        return NO_MEMORY(error);
    int status = 0;
    const cJSON *item = is_whole ? node : node->child;
    for (int i = 0; i < count && !status; i++, item = item->next) {
        sources[i].name = is_whole ? NULL : item->string;
        status = read_source(job, item, &sources[i], error);
    }
    const cJSON *each = json_at(job->root, "each");
    const char *names[STARLING_MOST_COLUMNS];
    EachRule rule;
    if (!status && each)
        status = job_each_rule(each, names, &rule, error);
    status = status ? job_blame(job, status, error)
                    : dataset_open_each(sources, count, each ? &rule : NULL, rows, error);
    for (int i = 0; i < count; i++)
        free((char *)sources[i].path);
    free(sources);
    if (!status)
        dataset_allow_missing(*rows, json_at(job->root, "where") || json_at(job->root, "missing"));
    return status;
}

cJSON *job_add_rows(cJSON *root, const Dataset *rows)
{
    const Selection *selection = dataset_selection(rows);
    cJSON *object = json_add_object(root, "rows");
    json_add_number(object, "count", (double)dataset_rows(rows));
    json_add_number(object, "skipped", (double)selection->skipped);
    json_add_number(object, "excluded", (double)selection->excluded);
    if (selection->origin.tick_seconds)
        json_add_text(object, "time_origin", moment_text(selection->origin).text);
    return object;
}

int job_open_table(const starling_job *job, const cJSON *node, CostTable *table,
                   starling_error *error)
{
    Source source = {node->string, .is_table = true};
    *table = (CostTable){.name = node->string};
    int status = read_source(job, node, &source, error);
    if (!status) {
        const LentArray *lent = job_lent_array(job, true, node);
        table->key = hash_bytes(json_hash(node, ""), table->name, strlen(table->name)) +
                     (lent ? hash_step(0, lent->serial) : file_stamp(source.path));
        status = dataset_open(&source, 1, &table->data, error);
    }
    free((char *)source.path);
    return status;
}

/* A table's shape is compiled into the cost, so a text table is parsed at once. */
int job_tables(const starling_job *job, const cJSON *object, Cost *cost, starling_error *error)
{
    for (const cJSON *item = object ? object->child : NULL; item; item = item->next) {
        CostTable *table = &cost->tables[cost->table_count++];
        TRY(job_open_table(job, item, table, error));
        if (!dataset_is_counted(table->data))
            TRY(dataset_prepare(table->data, &(int){0}, 1, error));
    }
    return 0;
}
