/* Sweeps device sets and swarm sizes on one pool. */
#include "commands/bench/bench.h"

#include "base/number.h"
#include "job/problem.h"
#include "job/result/fields.h"
#include "report/page.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A size is not timed if one iteration would take this many times the limit. */
enum { SLOWEST_OVER_LIMIT = 4 };

/* The default limits. A search on a sample of the rows gets the time to end by itself. */
static const double SECONDS = 0.5, SAMPLING_SECONDS = 5;

typedef struct Sweep {
    Bench bench;
    DeviceList devices; /* of all the sets */
    SearchOptions options;
    SearchOptions outputs; /* of which only the report is written */
    int seeds;
    double seconds, sampling_seconds;
    starling_progress_function progress;
    void *context;
} Sweep;

static bool is_in(const DeviceSet *set, int number)
{
    for (int i = 0; i < set->devices.count; i++)
        if (set->devices.numbers[i] == number)
            return true;
    return false;
}

/* Sets share a device, and so its replica, wherever they name the same one. */
static int add_set(Sweep *sweep, const DeviceList *list, starling_error *error)
{
    if (sweep->bench.set_count == MOST_SETS)
        return BAD_INPUT(error, "there can be at most %d device sets", MOST_SETS);
    DeviceSet *set = &sweep->bench.sets[sweep->bench.set_count++];
    DeviceList *all = &sweep->devices;
    for (const DeviceName *name = list->names; name < list->names + list->count; name++) {
        int number = 0;
        while (number < all->count &&
               (strcmp(all->names[number].text, name->text) != 0 || is_in(set, number)))
            number++;
        if (number == all->count)
            TRY(device_list_add(all, name->text, error));
        size_t length = strlen(set->name);
        snprintf(set->name + length, sizeof set->name - length, "%s%s", length ? "," : "",
                 name->text);
        set->devices.numbers[set->devices.count++] = number;
        set->gpus += is_gpu(name);
    }
    return 0;
}

static int add_named_set(Sweep *sweep, const char *text, starling_error *error)
{
    DeviceList list = {0};
    if (device_list_add(&list, text, error) || add_set(sweep, &list, error))
        return error_prefix(error, "bench.devices: ");
    return 0;
}

static int read_sets(const starling_job *job, Sweep *sweep, starling_error *error)
{
    const cJSON *named = json_at(job->root, "bench.devices");
    DeviceList list = {0};
    if (named) {
        for (const cJSON *item = named->child; item; item = item->next)
            TRY(job_blame(job, add_named_set(sweep, item->valuestring, error), error));
        return 0;
    }
    if (json_at(job->root, "devices")) {
        TRY(job_devices(job, (JobWork){0}, &ALONE, &list, error));
        return add_set(sweep, &list, error);
    }
    TRY(add_named_set(sweep, "cpu", error));
    list = usable_gpus();
    if (list.count > 1)
        TRY(add_named_set(sweep, list.names[0].text, error));
    return list.count ? add_set(sweep, &list, error) : 0;
}

static int compare_sizes(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static int read_sizes(const cJSON *list, Bench *bench, starling_error *error)
{
    for (int size = 16; !list && size <= 4096; size *= 4)
        bench->sizes[bench->size_count++] = size;
    if (cJSON_GetArraySize(list) > MOST_SIZES)
        return BAD_INPUT(error, "bench.sizes can have at most %d sizes", MOST_SIZES);
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next)
        bench->sizes[bench->size_count++] = (int)item->valuedouble;
    qsort(bench->sizes, (size_t)bench->size_count, sizeof *bench->sizes, compare_sizes);
    for (int i = 1; i < bench->size_count; i++)
        if (bench->sizes[i] == bench->sizes[i - 1])
            return BAD_INPUT(error, "bench.sizes has %d twice", bench->sizes[i]);
    return 0;
}

static int read_sweep(const starling_job *job, Sweep *sweep, starling_error *error)
{
    const cJSON *node = json_at(job->root, "bench");
    TRY(job_search(job, false, &sweep->options, error));
    sweep->options.interval_level = 0; /* only the search is timed */
    if (json_at(job->root, "output.report"))
        TRY(job_search(job, true, &sweep->outputs, error));
    sweep->seeds = (int)json_number(node, "seeds", 5);
    sweep->seconds = json_number(node, "seconds", SECONDS);
    sweep->sampling_seconds = json_number(node, "seconds", SAMPLING_SECONDS);
    sweep->options.stop.target = json_number(node, "target", sweep->options.stop.target);
    TRY(job_blame(job, read_sizes(json_at(node, "sizes"), &sweep->bench, error), error));
    TRY(read_sets(job, sweep, error));
    sweep->bench.cells = calloc((size_t)MOST_SETS * MOST_SIZES, sizeof(Cell));
    return sweep->bench.cells ? 0 : NO_MEMORY(error);
}

static int pass_on(const starling_progress *progress, void *context)
{
    Sweep *sweep = context;
    sweep->bench.interrupted |= sweep->progress && sweep->progress(progress, sweep->context);
    return sweep->bench.interrupted;
}

static int measure(Sweep *sweep, Problem *problem, Cell *cell, starling_error *error)
{
    double estimate = 0;
    SearchOptions options = sweep->options;
    options.size = cell->size;
    options.has_size = true;
    options.runs = 1;
    if (!options.method->splits_batches)
        options.start_count = (int)smaller(options.start_count, cell->size);
    problem->pool->listener = (Listener){pass_on, sweep};
    TRY(trial_estimate(problem, cell->size, &estimate, error));
    const Observer observer = {.progress = pass_on, .progress_context = sweep};
    const bool samples = trial_samples_rows(problem, &options);
    options.stop.seconds = sweep->seconds;
    if (estimate > SLOWEST_OVER_LIMIT * sweep->seconds) {
        cell->estimate = estimate;
        snprintf(cell->skipped, sizeof cell->skipped,
                 "an iteration%s would take about %s s; raise bench.seconds",
                 samples ? " on all the rows" : "", number_text(ceil(10 * estimate) / 10).text);
    } else {
        TRY(trial_time(problem, options, &observer, &cell->timing, error));
    }
    if (cell->estimate && !samples)
        return 0;
    cell->searches = calloc((size_t)sweep->seeds + 1, sizeof *cell->searches);
    if (!cell->searches)
        return NO_MEMORY(error);
    options.stop.seconds =
        fmin(samples ? sweep->sampling_seconds : sweep->seconds, sweep->options.stop.seconds);
    bool can_search = !job_check_size(&options, error);
    for (; can_search && cell->seeds < sweep->seeds && !sweep->bench.interrupted; options.seed++)
        TRY(trial_search(problem, &options, &observer, &cell->searches[cell->seeds++], error));
    return 0;
}

static void free_cell(Cell *cell)
{
    for (int i = 0; i < cell->seeds; i++)
        free(cell->searches[i].falls.list);
    free(cell->searches);
}

/* A size that does not fit is a finding, and the sweep goes on. */
static int run_sweep(Sweep *sweep, Problem *problem, starling_error *error)
{
    Bench *bench = &sweep->bench;
    for (const DeviceSet *set = bench->sets; set < bench->sets + bench->set_count; set++) {
        problem->deployment.wanted = set->devices;
        problem->deployment.user.is_ready = false;
        for (int i = 0; i < bench->size_count; i++) {
            Cell *cell = &bench->cells[bench->cell_count++];
            *cell = (Cell){.set = set, .size = bench->sizes[i]};
            int status = measure(sweep, problem, cell, error);
            if (status == STARLING_NO_RESOURCE) {
                free_cell(cell);
                *cell = (Cell){.set = set, .size = bench->sizes[i]};
                snprintf(cell->skipped, sizeof cell->skipped, "%.190s", error->message);
            } else if (status) {
                return status;
            }
            if (bench->interrupted) {
                free_cell(&bench->cells[--bench->cell_count]);
                return 0;
            }
        }
    }
    return 0;
}

static int describe(const starling_job *job, const Sweep *sweep, const Problem *problem,
                    char **json, starling_error *error)
{
    cJSON *root = cJSON_CreateObject(), *devices = json_add_list(root, "devices");
    for (int i = 0; i < problem->pool->count; i++) {
        const Device *device = problem->pool->devices[i].device;
        if (!device)
            continue;
        cJSON *item = json_append_object(devices);
        json_add_text(item, "name", device->name.text);
        json_add_text(item, "description", device->description);
        json_add_number(item, "uploaded_bytes", (double)device->uploaded_bytes);
    }
    result_add_seed(root, sweep->options.seed);
    json_add_text(root, "algorithm", sweep->options.method->name);
    cJSON *seconds = json_add_object(root, "seconds");
    json_add_number(seconds, "load", problem->deployment.load_seconds);
    json_add_number(seconds, "compile", problem->deployment.compile_seconds);
    bench_report(&sweep->bench, root);
    result_add_problem(root, job, problem->cost);
    return json_finish(root, json, error);
}

int starling_bench(const starling_job *job, starling_progress_function progress, void *context,
                   char **json, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *json = NULL;
    TRY(job_check(job, error));
    if (json_at(job->root, "each"))
        return job_blame(job, BAD_INPUT(error, "\"each\" has no swarm size for bench to compare"),
                         error);
    if (json_at(job->root, "cost.objectives") || json_flag(job->root, "cost.noisy", false))
        return job_blame(job,
                         BAD_INPUT(error, "bench compares searches by their best cost, so it "
                                          "cannot go with cost.noisy or cost.objectives"),
                         error);
    Sweep sweep = {.progress = progress, .context = context};
    starling_problem problem = {0};
    int status = read_sweep(job, &sweep, error);
    if (!status)
        status = problem_open_with_pool(job, &sweep.devices, NULL, &problem, error);
    if (!status)
        status =
            job_fit_search(job, &problem.cost.cost, problem.problem->layout, &sweep.options, error);
    if (!status)
        status = search_check_outputs(&sweep.outputs, &problem.problem->deployment.generated.paths,
                                      error);
    sweep.bench.target = sweep.options.stop.target;
    sweep.bench.sign = cost_sign(&problem.cost.cost);
    if (!status)
        status = run_sweep(&sweep, problem.problem, error);
    if (!status)
        status = describe(job, &sweep, problem.problem, json, error);
    if (!status && sweep.outputs.outputs[OUTPUT_REPORT])
        status = report_write(*json, NULL, sweep.outputs.outputs[OUTPUT_REPORT], error);
    problem_close_with_pool(&problem);
    for (int i = 0; i < sweep.bench.cell_count; i++)
        free_cell(&sweep.bench.cells[i]);
    free(sweep.bench.cells);
    job_search_free(&sweep.options);
    job_search_free(&sweep.outputs);
    return status;
}
