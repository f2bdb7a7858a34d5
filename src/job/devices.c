/* A job's `devices`, and those that it gets if it names none. */

#include "backend/gpu.h"
#include "data/dataset_each.h"
#include "job/job.h"

#include <stdio.h>
#include <unistd.h>

/* Below these, in each iteration, a GPU gains less than it takes to start. */
enum { FEWEST_GPU_TERMS = 1 << 20, FEWEST_GPU_COORDINATES = 1 << 15 };

/* The same for all of `each`, where a GPU has a thread for each attempt at a problem. */
enum { FEWEST_GPU_GROUPED_ROWS = 1 << 19, FEWEST_GPU_PROBLEMS = 256 };

/* Where a kernel or a plugin can run; 0 for another cost. A bad plugin is reported later. */
static int custom_processors(const starling_job *job)
{
    const starling_plugin *plugin = NULL;
    starling_error later;
    if (!job_plugin(job, &plugin, &later) && plugin)
        return plugin->processors;
    return json_at(job->root, "cost.cuda") ? STARLING_ON_GPU : 0;
}

static bool is_worth_a_gpu(const starling_job *job, const Dataset *rows)
{
    double size = (double)job_batch_size(job), dimension = (double)job_dimension(job);
    if (!rows)
        return size * dimension >= FEWEST_GPU_COORDINATES;
    const Division *division = dataset_division(rows);
    if (division)
        return dataset_rows(rows) >= FEWEST_GPU_GROUPED_ROWS &&
               (division->by >= 0 || division->problems >= FEWEST_GPU_PROBLEMS);
    int64_t widest = 1;
    for (int i = 0; i < dataset_column_count(rows); i++)
        widest = larger(widest, column_row_elements(dataset_column(rows, i)));
    return size * (double)dataset_rows(rows) * (double)widest >= FEWEST_GPU_TERMS;
}

/* The machine's usable GPUs go to its ranks in turn. With fewer GPUs than ranks, ranks share them.
 * Every rank also gets the other cards, so that its pool says why it leaves them out. */
static void add_own_gpus(const starling_cluster *cluster, DeviceList *devices)
{
    const DeviceList usable = usable_gpus();
    const int owners = (int)smaller(cluster->local_size, usable.count);
    int count = 0, turn = 0;
    gpu_count(&count, &(starling_error){0});
    for (int ordinal = 0; ordinal < count && ordinal < MOST_DEVICES; ordinal++) {
        const bool is_usable = turn < usable.count && usable.names[turn].ordinal == ordinal;
        if (!is_usable || turn % owners == cluster->local_rank % owners)
            devices->names[devices->count++] = gpu_name(ordinal);
        turn += is_usable;
    }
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
    const int custom = custom_processors(job);
    if (!node && (custom ? custom & STARLING_ON_GPU
                         : is_worth_a_gpu(job, rows) || !system_compiler_exists()))
        add_own_gpus(cluster, devices);
    char cpu[24] = "cpu";
    if (cluster->local_size > 1)
        snprintf(cpu, sizeof cpu, "cpu/%d", own_threads(cluster));
    return devices->count ? 0
                          : device_list_add(
                                devices, custom == STARLING_ON_GPU ? gpu_name(0).text : cpu, error);
}
