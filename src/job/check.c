/* All that can be known of a job without running it. */
#include "device/share.h"
#include "job/job.h"
#include "search/history.h"

#include <stdio.h>
#include <stdlib.h>

/* What a cost is compiled for where there is no card to ask. */
enum { USUAL_ARCHITECTURE = 90 };

typedef struct Checking {
    const starling_job *job;
    Dataset *rows;
    JobCost cost;
    SearchOptions options;
    Recipe recipe;
    DeviceList devices;
    Text warnings;
    cJSON *root;
} Checking;

/* A compiler that is missing is only a warning, since the job may be meant for another machine. */
static int try_compiler(Checking *checking, Target target, bool *compiled, starling_error *error)
{
    Text binary = {0};
    int status = compile(&checking->recipe, target, &binary, error);
    text_free(&binary);
    *compiled = !status;
    if (status != STARLING_NO_RESOURCE)
        return status;
    text_format(&checking->warnings, "not compiled for the %s: %s\n",
                target.processor == PROCESSOR_GPU ? "GPU" : "CPU", error->message);
    return 0;
}

static int compile_both(Checking *checking, starling_error *error)
{
    Card card;
    if (cuda_describe(0, &card, error))
        card.target = (Target){PROCESSOR_GPU, USUAL_ARCHITECTURE, 0};
    bool for_cpu = false, for_gpu = false;
    TRY(try_compiler(checking, (Target){.processor = PROCESSOR_CPU}, &for_cpu, error));
    TRY(try_compiler(checking, card.target, &for_gpu, error));
    if (!for_cpu && !for_gpu)
        return FAIL(error, STARLING_NO_RESOURCE, "%s", text_string(&checking->warnings));
    cJSON *compiled = cJSON_AddObjectToObject(checking->root, "compiled");
    cJSON_AddBoolToObject(compiled, "cpu", for_cpu);
    cJSON_AddBoolToObject(compiled, "gpu", for_gpu);
    return 0;
}

static int64_t data_bytes(const Checking *checking)
{
    const Layout *layout = &checking->recipe.layout;
    int64_t bytes = 0;
    for (int i = 0; i < layout->column_count; i++) {
        bool is_repeat = false;
        for (int earlier = 0; earlier < i; earlier++)
            is_repeat |= layout->columns[earlier] == layout->columns[i];
        if (!is_repeat)
            bytes += pool_replica_bytes(checking->rows, layout->columns[i], layout->precision);
    }
    return bytes;
}

static void add_memory(Checking *checking, cJSON *list, const DeviceName *name)
{
    const Layout *layout = &checking->recipe.layout;
    const int size = checking->options.size;
    int64_t data = data_bytes(checking);
    int64_t work = checking->rows ? program_bytes(&checking->cost.cost, layout, name->processor,
                                                  dataset_rows(checking->rows), size)
                                  : share_bytes(layout, size);
    cJSON *item = json_append_object(list);
    cJSON_AddStringToObject(item, "name", name->text);
    json_add_number(item, "data_bytes", (double)data);
    json_add_number(item, "swarm_bytes", (double)work);
    json_add_number(item, "total_bytes", (double)(data + work));
    Card card;
    starling_error absent;
    if (name->processor == PROCESSOR_CPU)
        return;
    if (cuda_describe(name->ordinal, &card, &absent))
        text_format(&checking->warnings, "%s: %s\n", name->text, absent.message);
    else if (data + work > card.total_bytes)
        text_format(&checking->warnings, "%s has too little memory for this job\n", name->text);
}

static void describe(Checking *checking)
{
    const Layout *layout = &checking->recipe.layout;
    cJSON *root = checking->root;
    json_add_number(root, "dimension", layout->dimension);
    json_add_number(root, "size", checking->options.size);
    cJSON_AddStringToObject(root, "precision",
                            layout->precision == FLOAT32 ? "float32" : "float64");
    json_add_number(root, "rows", checking->rows ? (double)dataset_rows(checking->rows) : 0);
    cJSON *columns = cJSON_AddArrayToObject(root, "columns");
    for (int i = 0; i < layout->column_count; i++)
        cJSON_AddItemToArray(
            columns, cJSON_CreateString(dataset_column(checking->rows, layout->columns[i])->name));
    cJSON *list = cJSON_AddArrayToObject(root, "devices");
    for (int i = 0; i < checking->devices.count; i++)
        add_memory(checking, list, &checking->devices.names[i]);
    json_add_lines(root, "warnings", text_string(&checking->warnings));
}

static int check(Checking *checking, starling_error *error)
{
    const starling_job *job = checking->job;
    TRY(job_search(job, job_swarm_size(job), &checking->options, error));
    TRY(job_rows(job, &checking->rows, error));
    const Precision precision = job_precision(job, checking->rows);
    TRY(job_cost(job, checking->rows, precision, &checking->cost, error));
    TRY(job_devices(job, checking->rows, &checking->devices, error));
    if (recipe_make(&checking->cost.cost, checking->rows, precision, &checking->recipe, error) ||
        compile_both(checking, error))
        return job_blame(job, error->status, error);
    TRY(history_spare(checking->options.history, &checking->recipe.paths, error));
    const Layout *layout = &checking->recipe.layout;
    if (checking->rows)
        TRY(dataset_prepare(checking->rows, layout->columns, layout->column_count, error));
    describe(checking);
    return 0;
}

int starling_check(const starling_job *job, char **json, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *json = NULL;
    TRY(job_check(job, error));
    Checking checking = {.job = job, .root = cJSON_CreateObject()};
    int status = check(&checking, error);
    if (status)
        cJSON_Delete(checking.root);
    else
        status = json_finish(checking.root, json, error);
    text_free(&checking.warnings);
    recipe_free(&checking.recipe);
    job_cost_free(&checking.cost);
    dataset_close(checking.rows);
    free((char *)checking.options.history);
    return status;
}
