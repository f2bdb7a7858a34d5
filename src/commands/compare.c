#include "commands/compare.h"

#include "job/problem.h"
#include "job/result/fields.h"
#include "model/points.h"

#include <inttypes.h>
#include <math.h>

enum { DEFAULT_SEED = 1, MOST_NUMBERS = 1 << 28 };

typedef struct Side {
    DeviceList devices;
    double *costs;
} Side;

typedef struct Comparison {
    const starling_job *job;
    Listener listener;
    int64_t count, dimension;
    unsigned long long seed;
    double *points; /* NULL until the first side has drawn them */
    Side cpu, gpu;
    Allocations memory;
} Comparison;

typedef struct Largest {
    int64_t point; /* -1 for none */
    double size;
} Largest;

/* Each side has the job's devices of its kind, if the job names any. */
static int choose_devices(Comparison *comparison, starling_error *error)
{
    DeviceList named = {0}, *cpus = &comparison->cpu.devices, *gpus = &comparison->gpu.devices;
    if (gpu_count(&(int){0}, error))
        return error_prefix(error, "there is no GPU to compare with: ");
    if (json_at(comparison->job->root, "devices"))
        TRY(job_devices(comparison->job, (JobWork){0}, &ALONE, &named, error));
    for (const DeviceName *name = named.names; name < named.names + named.count; name++)
        TRY(device_list_add(is_gpu(name) ? gpus : cpus, name->text, error));
    if (!cpus->count)
        TRY(device_list_add(cpus, "cpu", error));
    return gpus->count ? 0 : device_list_add(gpus, gpu_name(0).text, error);
}

static int choose_seed(Comparison *comparison, starling_error *error)
{
    const starling_job *job = comparison->job;
    SearchOptions options;
    const int status = job_search(job, false, &options, error);
    comparison->seed = !status && json_at(job->root, "swarm.seed") ? options.seed : DEFAULT_SEED;
    job_search_free(&options);
    return status;
}

/* Variables per group raise the dimension once the rows are open. */
static int check_count(const Comparison *comparison, starling_error *error)
{
    const int64_t most = MOST_NUMBERS / comparison->dimension;
    return comparison->count >= 1 && comparison->count <= most
               ? 0
               : BAD_INPUT(error,
                           "cannot compare %" PRId64
                           " points; this job can have from 1 to %" PRId64,
                           comparison->count, most);
}

/* The points are rounded to the job's precision, so that `eval` at one gives its cost. */
static int draw_points(Comparison *comparison, const Problem *problem, starling_error *error)
{
    const Cost *cost = problem->cost;
    comparison->dimension = cost->dimension;
    TRY(check_count(comparison, error));
    void *packed = calloc_in(&comparison->memory, 1, (size_t)point_bytes(problem->layout));
    comparison->points = calloc_in(&comparison->memory,
                                   (size_t)(comparison->count * cost->dimension), sizeof(double));
    TRY(allocations_status(&comparison->memory, error));
    for (int i = 0; i < comparison->count; i++) {
        double *point = comparison->points + i * comparison->dimension;
        point_draw(cost, comparison->seed, i, point);
        point_pack(problem->layout, cost, point, packed);
        point_unpack(problem->layout, packed, point);
    }
    return 0;
}

static int evaluate_side(Comparison *comparison, Side *side, starling_error *error)
{
    side->costs = calloc_in(&comparison->memory, (size_t)comparison->count, sizeof *side->costs);
    if (!side->costs)
        return NO_MEMORY(error);
    starling_problem problem;
    int status = problem_open_with_pool(comparison->job, &side->devices, NULL, &problem, error);
    if (!status && !comparison->points)
        status = draw_points(comparison, problem.problem, error);
    if (!status) {
        problem.problem->pool->watcher = comparison->listener;
        status = problem_evaluate_values(
            problem.problem, comparison->points,
            (Request){.count = comparison->count, .costs = side->costs}, error);
    }
    problem_close_with_pool(&problem);
    return status;
}

static void add_cost(cJSON *object, const char *key, double cost)
{
    if (isfinite(cost))
        json_add_number(object, key, cost + 0.0);
    else
        json_add_text(object, key, json_nonfinite_word(cost));
}

static void add_finding(cJSON *root, const char *key, const char *measure, Largest largest,
                        const Comparison *comparison)
{
    if (largest.point < 0) {
        json_add(root, key, cJSON_CreateNull());
        return;
    }
    cJSON *object = json_add_object(root, key);
    json_add_number(object, measure, largest.size);
    add_cost(object, "cpu", comparison->cpu.costs[largest.point]);
    add_cost(object, "gpu", comparison->gpu.costs[largest.point]);
    json_add_numbers(object, "x", comparison->points + largest.point * comparison->dimension,
                     comparison->dimension);
}

static void add_names(cJSON *root, const char *key, const DeviceList *devices)
{
    cJSON *list = json_add_list(root, key);
    for (int i = 0; i < devices->count; i++)
        json_add_text(list, NULL, devices->names[i].text);
}

static void keep_larger(Largest *largest, int64_t point, double size)
{
    if (largest->point < 0 || size > largest->size)
        *largest = (Largest){point, size};
}

static void report(const Comparison *comparison, cJSON *root)
{
    Largest absolute = {-1, 0}, relative = {-1, 0}, mismatched = {-1, 0};
    int64_t finite = 0;
    for (int64_t i = 0; i < comparison->count; i++) {
        const double cpu = comparison->cpu.costs[i], gpu = comparison->gpu.costs[i];
        if (isfinite(cpu) && isfinite(gpu)) {
            const double gap = fabs(cpu - gpu);
            finite++;
            keep_larger(&absolute, i, gap);
            keep_larger(&relative, i, gap ? gap / fmax(fabs(cpu), fabs(gpu)) : 0);
        } else if (cpu != gpu && !(isnan(cpu) && isnan(gpu))) {
            mismatched =
                (Largest){mismatched.point < 0 ? i : mismatched.point, mismatched.size + 1};
        }
    }
    add_names(root, "cpu", &comparison->cpu.devices);
    add_names(root, "gpu", &comparison->gpu.devices);
    result_add_seed(root, comparison->seed);
    json_add_number(root, "points", (double)comparison->count);
    json_add_number(root, "finite", (double)finite);
    add_finding(root, "absolute", "difference", absolute, comparison);
    add_finding(root, "relative", "difference", relative, comparison);
    add_finding(root, "mismatched", "count", mismatched, comparison);
}

static int compare(Comparison *comparison, cJSON *root, starling_error *error)
{
    TRY(check_count(comparison, error));
    TRY(choose_devices(comparison, error));
    TRY(choose_seed(comparison, error));
    TRY(evaluate_side(comparison, &comparison->gpu, error));
    TRY(evaluate_side(comparison, &comparison->cpu, error));
    report(comparison, json_add_object(root, "compare"));
    return 0;
}

int compare_devices(const starling_job *job, int64_t count, Listener listener, cJSON *root,
                    starling_error *error)
{
    Comparison comparison = {job, listener, count, .dimension = job_dimension(job)};
    const int status = compare(&comparison, root, error);
    allocations_free(&comparison.memory);
    return status;
}
