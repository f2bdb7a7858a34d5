/* What a pool is made from: a job's `rows`, `precision` and `devices`. */
#include "base/number.h"
#include "job/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Below these, in each iteration, a GPU gains less than it takes to start. */
enum { FEWEST_GPU_TERMS = 1 << 20, FEWEST_GPU_COORDINATES = 1 << 15 };

enum { MOST_ROW_ELEMENTS = 1 << 20 }; /* of a generated column */

/* Whether `rows` is one file with options, and not two sources named "file" and "decimal". */
static bool is_whole_file(const cJSON *rows)
{
    const char *decimal = json_string(rows, "decimal");
    return cJSON_IsString(rows) || (cJSON_GetArraySize(rows) == 2 && json_string(rows, "file") &&
                                    decimal && strchr(".,", *decimal) && !decimal[1]);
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
                         "rows.%s needs both \"type\" and \"shape\" if its file is raw. Other "
                         "files take neither, nor \"order\", \"byte_order\" or \"offset\".",
                         source->name);
    for (const cJSON *axis = shape->child; axis; axis = axis->next) {
        if (raw->rank == COUNT_OF(raw->shape))
            return BAD_INPUT(error, "rows.%s.shape can have at most %d axes", source->name,
                             raw->rank);
        raw->shape[raw->rank++] = (int64_t)axis->valuedouble;
    }
    return 0;
}

static int check_source_keys(const cJSON *node, const char *name, starling_error *error)
{
    const bool is_generated = json_at(node, "generate");
    if (is_generated == (json_at(node, "file") != NULL))
        return BAD_INPUT(error, "rows.%s needs either \"file\" or \"generate\"", name);
    for (const cJSON *key = node->child; key; key = key->next)
        if (!strstr("type shape", key->string) &&
            is_generated != (strstr("generate function count", key->string) != NULL))
            return BAD_INPUT(error, "rows.%s.%s cannot go with \"%s\"", name, key->string,
                             is_generated ? "generate" : "file");
    return 0;
}

static int read_source(const starling_job *job, const cJSON *node, const char *name, Source *source,
                       starling_error *error)
{
    const cJSON *column = json_at(node, "column");
    const char *decimal = json_string(node, "decimal"), *code = json_string(node, "generate");
    char *path = NULL;
    if (name && cJSON_IsObject(node))
        TRY(check_source_keys(node, name, error));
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
                       .row_axes = (int)json_number(node, "row_axes", 0)};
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
    for (int i = 0; i < count && !status; i++, item = item->next)
        status = read_source(job, item, is_whole ? NULL : item->string, &sources[i], error);
    status = status ? job_blame(job, status, error) : dataset_open(sources, count, rows, error);
    for (int i = 0; i < count; i++)
        free((char *)sources[i].path);
    free(sources);
    return status;
}

Precision job_precision(const starling_job *job, const Dataset *rows)
{
    const char *chosen = json_string(job->root, "precision");
    if (chosen)
        return strcmp(chosen, "float32") == 0 ? FLOAT32 : FLOAT64;
    bool has_single = false;
    for (int i = 0; rows && i < dataset_column_count(rows); i++) {
        const Column *column = dataset_column(rows, i);
        if (column->element <= ELEMENT_COMPLEX && !column->single && !column->function)
            return FLOAT64;
        has_single |= column->single;
    }
    return has_single ? FLOAT32 : FLOAT64;
}

void job_add_every_gpu(DeviceList *devices)
{
    starling_error why_not;
    int count = 0;
    cuda_count(&count, &why_not);
    for (int i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "cuda:%d", i);
        device_list_add(devices, name, &why_not);
    }
}

static bool is_worth_a_gpu(const starling_job *job, const Dataset *rows)
{
    double size = job_swarm_size(job), dimension = (double)job_dimension(job);
    if (!rows)
        return size * dimension >= FEWEST_GPU_COORDINATES;
    int64_t widest = 1;
    for (int i = 0; i < dataset_column_count(rows); i++)
        widest = larger(widest, column_row_elements(dataset_column(rows, i)));
    return size * (double)dataset_rows(rows) * (double)widest >= FEWEST_GPU_TERMS;
}

/* The GPUs are dealt round the machine's ranks. With fewer GPUs than ranks, ranks share them. */
static void keep_own_gpus(const starling_cluster *cluster, DeviceList *devices)
{
    const int count = devices->count, hands = (int)smaller(cluster->local_size, count);
    devices->count = 0;
    for (int i = 0; i < count; i++)
        if (i % hands == cluster->local_rank % hands)
            devices->names[devices->count++] = devices->names[i];
}

/* A launcher that binds ranks to cores has done the sharing already. */
static int own_threads(const starling_cluster *cluster)
{
    const int64_t part = larger(sysconf(_SC_NPROCESSORS_ONLN) / cluster->local_size, 1);
    return (int)smaller(team_default_threads(), part);
}

int job_devices(const starling_job *job, const Dataset *rows, const starling_cluster *cluster,
                DeviceList *devices, starling_error *error)
{
    const cJSON *node = json_at(job->root, "devices");
    devices->count = 0;
    for (const cJSON *item = cJSON_IsArray(node) ? node->child : node; item;
         item = item == node ? NULL : item->next)
        if (device_list_add(devices, item->valuestring, error))
            return job_blame(job, error_prefix(error, "devices: "), error);
    if (!node && is_worth_a_gpu(job, rows)) {
        job_add_every_gpu(devices);
        keep_own_gpus(cluster, devices);
    }
    char cpu[24] = "cpu";
    if (cluster->local_size > 1)
        snprintf(cpu, sizeof cpu, "cpu/%d", own_threads(cluster));
    return devices->count ? 0 : device_list_add(devices, cpu, error);
}
