/* A job's `devices`, and those that it gets if it names none. */

#include "backend/gpu.h"
#include "compile/work.h"
#include "data/dataset_each.h"
#include "data/dataset_select.h"
#include "eval/islands/layout.h"
#include "job/job.h"
#include "search/solvers/islands.h"

#include <stdio.h>
#include <unistd.h>

/* Below these, in each iteration, a GPU gains less than it takes to start. */
enum { FEWEST_GPU_TERMS = 1 << 20, FEWEST_GPU_COORDINATES = 1 << 15 };

/* The same for all of `each`, where a GPU has a thread for each attempt at a problem. */
enum { FEWEST_GPU_GROUPED_ROWS = 1 << 19, FEWEST_GPU_PROBLEMS = 256 };

/* A number that a term reads, or a coordinate, stands for so many operations. A GPU's thread is
 * slower than a core, so operations count only in a batch that has enough points. */
enum { OPERATIONS_A_NUMBER = 64, FEWEST_GPU_POINTS = 1024 };

/* Islands take seconds to compile. They repay that if the cost has so many operations, and so many
 * times its coordinates, by which the length of a search goes; or if the job is sure to last. */
enum { FEWEST_ISLAND_OPERATIONS = 1 << 10, LEAST_ISLAND_WORK = 1 << 16, FEWEST_ISLAND_SECONDS = 5 };

/* Where a kernel or a plugin can run; 0 for another cost. A bad plugin is reported later. */
static int custom_processors(const starling_job *job)
{
    const starling_plugin *plugin = NULL;
    starling_error later;
    if (!job_plugin(job, &plugin, &later) && plugin)
        return plugin->processors;
    return json_at(job->root, "cost.cuda") ? STARLING_ON_GPU : 0;
}

/* By the sizes alone if `operations` is 0. */
static bool is_batch_large(const starling_job *job, const Dataset *rows, double operations)
{
    const double size = (double)job_batch_size(job), dimension = (double)job_dimension(job);
    double numbers = fmax(operations / OPERATIONS_A_NUMBER, 1);
    if (!rows)
        return size * fmax(dimension, size >= FEWEST_GPU_POINTS ? numbers : 0) >=
               FEWEST_GPU_COORDINATES;
    const Division *division = dataset_division(rows);
    if (division)
        return (double)dataset_rows(rows) * numbers >= FEWEST_GPU_GROUPED_ROWS &&
               (division->by >= 0 || division->problems >= FEWEST_GPU_PROBLEMS);
    for (int i = 0; i < dataset_column_count(rows); i++)
        numbers = fmax(numbers, (double)column_row_elements(dataset_column(rows, i)));
    return size * (double)dataset_rows(rows) * numbers >= FEWEST_GPU_TERMS;
}

static bool do_islands_pay(const starling_job *job, const Layout *layout, double operations)
{
    SearchOptions options = {0};
    const bool are_used = !layout->has_rows && islands_suit(layout) && job_uses_derivatives(job) &&
                          !job_search(job, false, &options, &(starling_error){0}) &&
                          islands_are_wanted(&options);
    const StopRules stop = options.stop;
    job_search_free(&options);
    const bool lasts = isfinite(stop.seconds) && stop.seconds >= FEWEST_ISLAND_SECONDS &&
                       isinf(stop.target) && !stop.stall_iterations &&
                       stop.stall_seconds >= FEWEST_ISLAND_SECONDS;
    return are_used && (lasts || (operations >= FEWEST_ISLAND_OPERATIONS &&
                                  operations * (layout->dimension + 1) >= LEAST_ISLAND_WORK));
}

/* For a job that is small by its sizes. A low memory.limit leaves no room for a GPU's context. A
 * fault of the job is reported later. */
static bool is_cost_worth_a_gpu(const starling_job *job, const JobWork *work)
{
    enum { LEAST_LIMIT = 1 << 30 };
    MemoryRules memory;
    if (!work->cost || job_memory(job, &memory, &(starling_error){0}) || memory.limit < LEAST_LIMIT)
        return false;
    if (work->rows)
        dataset_allow_missing(work->rows, cost_selects_rows(work->cost));
    GeneratedSource generated = {0};
    starling_error later;
    Work counted;
    const bool is_worth =
        !source_generate(work->cost, work->rows, work->precision, &generated, &later) &&
        !work_count(work->cost, &generated, &counted, &later) &&
        (is_batch_large(job, work->rows, counted.operations) ||
         do_islands_pay(job, &generated.layout, counted.operations));
    source_free(&generated);
    return is_worth;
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

int job_devices(const starling_job *job, JobWork work, const starling_cluster *cluster,
                DeviceList *devices, starling_error *error)
{
    const cJSON *node = json_at(job->root, "devices");
    devices->count = 0;
    for (const cJSON *item = cJSON_IsArray(node) ? node->child : node; item;
         item = item == node ? NULL : item->next)
        if (device_list_add(devices, item->valuestring, error))
            return job_blame(job, error_prefix(error, "devices: "), error);
    const int custom = custom_processors(job);
    const bool is_large =
        !node && (custom ? custom & STARLING_ON_GPU
                         : is_batch_large(job, work.rows, 0) || !system_compiler_exists());
    devices->is_optional = !node && !custom && !is_large && is_cost_worth_a_gpu(job, &work);
    if (is_large || devices->is_optional)
        add_own_gpus(cluster, devices);
    char cpu[24] = "cpu";
    if (cluster->local_size > 1)
        snprintf(cpu, sizeof cpu, "cpu/%d", own_threads(cluster));
    return devices->count ? 0
                          : device_list_add(
                                devices, custom == STARLING_ON_GPU ? gpu_name(0).text : cpu, error);
}
