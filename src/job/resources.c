/* What a pool is made from: a job's `rows`, `precision` and `devices`. */
#include "base/number.h"
#include "job/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Below these, in each iteration, a GPU gains less than it takes to start. */
enum { FEWEST_GPU_TERMS = 1 << 20, FEWEST_GPU_COORDINATES = 1 << 15 };

/* Whether `rows` is one file with options, and not two sources named "file" and "decimal". */
static bool is_whole_file(const cJSON *rows)
{
    const char *decimal = json_string(rows, "decimal");
    return cJSON_IsString(rows) || (cJSON_GetArraySize(rows) == 2 && json_string(rows, "file") &&
                                    decimal && strchr(".,", *decimal) && !decimal[1]);
}

static int read_source(const starling_job *job, const cJSON *node, const char *name, Source *source,
                       starling_error *error)
{
    const cJSON *column = json_at(node, "column");
    const char *decimal = json_string(node, "decimal");
    char *path = NULL;
    TRY(job_path(job, cJSON_IsString(node) ? node->valuestring : json_string(node, "file"), &path,
                 error));
    *source = (Source){name, path, cJSON_GetStringValue(column),
                       cJSON_IsNumber(column) ? (int)column->valuedouble : 0,
                       (char)(decimal ? *decimal : 0)};
    return 0;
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
        if (column->element <= ELEMENT_COMPLEX && !column->single)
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

int job_devices(const starling_job *job, const Dataset *rows, DeviceList *devices,
                starling_error *error)
{
    const cJSON *node = json_at(job->root, "devices");
    devices->count = 0;
    for (const cJSON *item = cJSON_IsArray(node) ? node->child : node; item;
         item = item == node ? NULL : item->next)
        if (device_list_add(devices, item->valuestring, error))
            return job_blame(job, error_prefix(error, "devices: "), error);
    if (!node && is_worth_a_gpu(job, rows))
        job_add_every_gpu(devices);
    return devices->count ? 0 : device_list_add(devices, "cpu", error);
}
