#include "job/result/fit_plot/probe.h"

#include "model/points.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>

enum { ALIGNMENT = 64 };

static const double NUDGE = 0.05;

/* The first active device that is a CPU, or NULL. */
static const ActiveDevice *find_cpu(const Problem *problem)
{
    for (int i = 0; i < problem->deployment.count; i++)
        if (!is_gpu(&problem->deployment.active[i].home->name))
            return &problem->deployment.active[i];
    return NULL;
}

/* Whether the problem is set up for the search of `each`. Its rows are then in its Groups and on no
 * device, and its code has no kernel that lists residuals. */
static bool has_groups(const Problem *problem)
{
    return problem->each.groups.count > 0;
}

bool probe_needs_no_compiler(const Problem *problem)
{
    return find_cpu(problem) && !has_groups(problem);
}

int probe_allocate_rows(const Probe *probe, int count, HostRows *rows, starling_error *error)
{
    const Layout *layout = probe->problem->layout;
    const int64_t bytes = count * layout->row_bytes + (layout->column_count + 1) * ALIGNMENT;
    *rows = (HostRows){.memory = calloc(1, (size_t)bytes), .count = count};
    if (!rows->memory)
        return NO_MEMORY(error);
    char *next = rows->memory;
    for (int field = 0; field < layout->column_count; field++) {
        int first = 0;
        while (layout->columns[first] != layout->columns[field])
            first++;
        rows->columns[field] = first < field ? rows->columns[first] : next;
        next += round_up((int64_t)count * layout->column_bytes[field], ALIGNMENT);
    }
    return 0;
}

/* The index of the first active device that has the row, or -1. A row that is generated as it is
 * streamed is nowhere. */
static int holder_of(const Problem *problem, int64_t row)
{
    for (int i = 0; i < problem->deployment.count; i++) {
        const ShardRows rows = shard_rows(&problem->deployment.plan.devices[i].shard);
        if (row >= rows.first && row < (problem->layout->has_generated ? rows.held_end : rows.end))
            return i;
    }
    return -1;
}

bool probe_has_row(const Probe *probe, int64_t row)
{
    return has_groups(probe->problem) || holder_of(probe->problem, probe->range.first + row) >= 0;
}

/* Copies the sample's rows that a device has. */
static int fetch_rows(ActiveDevice *active, void *context, starling_error *error)
{
    const Probe *probe = context;
    const Layout *layout = probe->problem->layout;
    Device *device = active->home->device;
    const int64_t held_end = shard_rows(&active->plan->shard).held_end;
    for (int i = 0; i < probe->sample.count; i++) {
        const int64_t row = probe->range.first + (int64_t)probe->rows[i];
        for (int field = 0;
             holder_of(probe->problem, row) == active->index && field < layout->column_count;
             field++) {
            const int64_t bytes = layout->column_bytes[field];
            char *to = probe->sample.columns[field] + i * bytes;
            const Origin origin = active->origins[field];
            if (row < held_end)
                TRY(device_copy(device, to, origin.device + row * bytes, bytes, error));
            else
                memcpy(to, origin.host + row * bytes, (size_t)bytes);
        }
    }
    return device_wait(device, error);
}

/* Where a field of a group's `row` is. */
static char *group_place(const Problem *problem, Range group, int field, int64_t row)
{
    const Groups *groups = &problem->each.groups;
    return groups->columns[field] + ((groups->is_common[field] ? 0 : group.first) + row) *
                                        problem->layout->column_bytes[field];
}

static void copy_group_rows(const Probe *probe)
{
    const Layout *layout = probe->problem->layout;
    for (int field = 0; field < layout->column_count; field++) {
        const size_t bytes = (size_t)layout->column_bytes[field];
        for (int i = 0; i < probe->sample.count; i++)
            memcpy(probe->sample.columns[field] + i * bytes,
                   group_place(probe->problem, probe->range, field, (int64_t)probe->rows[i]),
                   bytes);
    }
}

int probe_sample(Probe *probe, Range rows, starling_error *error)
{
    probe->range = rows;
    free(probe->sample.memory);
    int places[PROBED_ROWS] = {0};
    TRY(probe_allocate_rows(probe, probe_choose_rows(probe, places), &probe->sample, error));
    memcpy(probe->sample.places, places, sizeof places);
    if (!has_groups(probe->problem))
        return deployment_run(&probe->problem->deployment, fetch_rows, probe, error);
    copy_group_rows(probe);
    return 0;
}

/* The first device gives the tables to a probe that has code of its own. */
static int fetch_tables(ActiveDevice *active, void *context, starling_error *error)
{
    const Probe *probe = context;
    const Layout *layout = probe->problem->layout;
    Device *device = active->home->device;
    for (int i = 0; !active->index && i < layout->table_count; i++)
        TRY(device_copy(device, probe->tables[i], active->tables[i], layout->table_bytes[i],
                        error));
    return device_wait(device, error);
}

static int load_own_code(Probe *probe, starling_error *error)
{
    const Layout *layout = probe->problem->layout;
    Text binary = {0};
    /* The kernels for all the rows, which here need no derivatives. The texts are borrowed. */
    GeneratedSource generated = probe->problem->deployment.generated;
    if (has_groups(probe->problem)) {
        generated.layout.each = (StarlingEachShape){0};
        generated.layout.derivatives = (DerivativeLayout){0};
        generated.derivative_code = (Text){0};
    }
    int status = compile(&generated, (Target){.processor = PROCESSOR_CPU}, &binary, error);
    if (!status)
        status = system_compiler_load(&binary, &probe->library, error);
    text_free(&binary);
    TRY(status);
    void **tables = dlsym(probe->library, "starling_tables");
    for (int i = 0; tables && i < layout->table_count; i++)
        if (!(tables[i] = probe->tables[i] =
                  calloc_in(&probe->memory, 1, (size_t)layout->table_bytes[i])))
            return NO_MEMORY(error);
    return deployment_run(&probe->problem->deployment, fetch_tables, probe, error);
}

static int find_kernel(const Probe *probe, const char *name, void **kernel, starling_error *error)
{
    if (probe->library)
        return (*kernel = dlsym(probe->library, name))
                   ? 0
                   : FAIL(error, STARLING_DEVICE_FAILED, "the compiled cost has no %s", name);
    Code *code = find_cpu(probe->problem)->code;
    return code->device->backend->find_variable(code, name, kernel, error);
}

int probe_open(Probe *probe, Problem *problem, starling_error *error)
{
    const Layout *layout = problem->layout;
    *probe = (Probe){.problem = problem};
    if (!probe_needs_no_compiler(problem))
        TRY(load_own_code(probe, error));
    TRY(find_kernel(probe, "starling_prepare", (void **)&probe->prepare, error));
    TRY(find_kernel(probe, "starling_list_residuals", (void **)&probe->list_residuals, error));
    probe->point = calloc_in(&probe->memory, 1, (size_t)point_bytes(layout));
    probe->inputs = calloc_in(&probe->memory, (size_t)layout->input_pitch, sizeof(double));
    probe->row = calloc_in(&probe->memory, 1,
                           (size_t)(layout->row_bytes + (layout->column_count + 1) * ALIGNMENT));
    return allocations_status(&probe->memory, error);
}

void probe_close(Probe *probe)
{
    if (probe->library)
        dlclose(probe->library);
    free(probe->sample.memory);
    allocations_free(&probe->memory);
}

void probe_residuals(const Probe *probe, const HostRows *rows, const double *point,
                     double *residuals)
{
    const Layout *layout = probe->problem->layout;
    StarlingRowLaunch launch = {.points = probe->point,
                                .inputs = layout->is_prepared ? probe->inputs : probe->point,
                                .count = rows->count};
    launch.results = residuals;
    memcpy(launch.columns, rows->columns, sizeof rows->columns);
    point_pack(layout, probe->problem->cost, point, probe->point);
    probe->prepare(&launch, 0, 0, 1, NULL);
    probe->list_residuals(&launch, rows->places, probe->row);
}

typedef struct GroupSum {
    const Probe *probe;
    Range rows;
    const double *point;
    double total;
} GroupSum;

static void add_squares(void *context)
{
    GroupSum *sum = context;
    const Problem *problem = sum->probe->problem;
    double residuals[PROBED_ROWS];
    for (int64_t first = 0; first < sum->rows.count; first += PROBED_ROWS) {
        HostRows block = {.count = (int)smaller(sum->rows.count - first, PROBED_ROWS)};
        for (int field = 0; field < problem->layout->column_count; field++)
            block.columns[field] = group_place(problem, sum->rows, field, first);
        for (int place = 0; place < problem->layout->row_residuals; place++) {
            for (int i = 0; i < block.count; i++)
                block.places[i] = place;
            probe_residuals(sum->probe, &block, sum->point, residuals);
            for (int i = 0; i < block.count; i++)
                sum->total += cost_of_residual(problem->cost, residuals[i]);
        }
    }
}

/* Runs on the first device's thread, where a crash or a hang can be caught. */
static int add_squares_guarded(ActiveDevice *active, void *context, starling_error *error)
{
    Guard *guard = &active->home->device->guard;
    if (active->index)
        return 0;
    guard_run(guard, add_squares, context);
    return guard_status(guard, error);
}

int probe_group_cost(const Probe *probe, Range rows, const double *point, double *cost,
                     starling_error *error)
{
    GroupSum sum = {probe, rows, point, 0};
    TRY(deployment_compute(&probe->problem->deployment, add_squares_guarded, &sum, error));
    *cost = sum.total;
    return 0;
}

void probe_nudge(const Cost *cost, const double *point, double *nudged)
{
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++) {
        for (int d = v->offset; d < v->offset + v->count; d++) {
            const double range = cost->usual_upper[d] - cost->usual_lower[d];
            const double step = NUDGE * (point[d] ? fmin(fabs(point[d]), range) : range);
            const bool goes_up = point[d] - cost->lower[d] < cost->upper[d] - point[d];
            nudged[d] = variable_snap(v, point[d] + (goes_up ? step : -step));
        }
    }
}
