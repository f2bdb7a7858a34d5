#include "device/program.h"

#include "base/number.h"
#include "device/scan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_SCRATCH = 32 << 20,
    DATA_PER_SCRATCH = 25, /* scratch may also be 4% of the data */
    MOST_AT_ONCE = 1 << 17
};

int program_open(Program *program, Device *device, const Cost *cost, const Layout *layout,
                 const Text *binary, starling_error *error)
{
    *program = (Program){.code = calloc(1, device->backend->code_size),
                         .cost = cost,
                         .fixed.device = device,
                         .scratch.device = device};
    if (!program->code)
        return NO_MEMORY(error);
    *program->code = (Code){device, *layout, tuning_for(layout, device->target.processor)};
    return device->backend->load_code(program->code, binary, error);
}

void program_drop_scratch(Program *program)
{
    arena_clear(&program->scratch);
    free(program->host_active);
    free(program->bounds);
    program->host_active = NULL;
    program->bounds = NULL;
    program->capacity = 0;
}

void program_close(Program *program)
{
    program_drop_scratch(program);
    arena_clear(&program->fixed);
    if (program->code)
        program->code->device->backend->unload_code(program->code);
    free(program->code);
    program->code = NULL;
}

static void take_fixed(Program *program)
{
    Arena *arena = &program->fixed;
    int64_t chunks = view_most_chunks(&program->code->tuning, program->rows);
    int64_t total_bytes = program->code->layout.total_count * (int64_t)sizeof(double);
    program->all.sizes = arena_take(arena, total_bytes, DEVICE_MEMORY);
    program->sample.sizes = arena_take(arena, total_bytes, DEVICE_MEMORY);
    program->launch.selected = arena_take(arena, total_bytes * chunks, VISIBLE_MEMORY);
    program->launch.negative_seen = arena_take(arena, sizeof(int), VISIBLE_MEMORY);
    if (cost_can_be_pruned(program->cost)) {
        program->order = arena_take(arena, chunks * (int64_t)sizeof(int), DEVICE_MEMORY);
        program->rank = arena_take(arena, chunks * (int64_t)sizeof(int), DEVICE_MEMORY);
    }
}

/* Leaves the rows that each total selects in each chunk in launch.selected. */
static int count_selected(Program *program, const StarlingView *view, starling_error *error)
{
    const Backend *backend = program->code->device->backend;
    program->launch.view = *view;
    TRY(backend->run_rows(program->code, ROWS_CENSUS, &program->launch, error));
    return backend->wait(program->code->device, error);
}

static int survey(Program *program, Sample sample, Survey *result, double *sizes,
                  starling_error *error)
{
    const Cost *cost = program->cost;
    Device *device = program->code->device;
    const int totals = program->code->layout.total_count;
    result->view = view_of(&program->code->tuning, program->rows, sample);
    bool selects = false;
    for (int total = 0; total < cost->total_count; total++)
        selects |= cost->totals[total].where != NULL;
    if (selects)
        TRY(count_selected(program, &result->view, error));
    for (int total = 0; total < totals; total++) {
        sizes[total] = selects ? 0 : (double)result->view.rows;
        for (int chunk = 0; selects && chunk < result->view.chunks; chunk++)
            sizes[total] += program->launch.selected[total * result->view.chunks + chunk];
    }
    return device->backend->copy(device, result->sizes, sizes, totals * (int64_t)sizeof *sizes,
                                 error);
}

int program_attach(Program *program, int64_t rows, const void *const *columns,
                   starling_error *error)
{
    program->rows = rows;
    memcpy(program->launch.columns, columns, program->code->layout.column_count * sizeof *columns);
    program->fixed.error = error;
    take_fixed(program);
    TRY(program->fixed.status);
    double sizes[MOST_TOTALS] = {0};
    TRY(survey(program, (Sample){0}, &program->all, sizes, error));
    for (int i = 0; i < program->cost->total_count; i++) {
        const Total *total = &program->cost->totals[i];
        if (sizes[i] == 0 && total->reduction != STARLING_SUM)
            return BAD_INPUT(error, "cost.totals.%s.where: \"%s\" holds for no row", total->name,
                             total->where);
    }
    return program->order ? scan_choose_order(program, error) : 0;
}

int program_set_sample(Program *program, Sample sample, double *fewest, starling_error *error)
{
    double sizes[MOST_TOTALS] = {0};
    TRY(survey(program, sample, &program->sample, sizes, error));
    *fewest = INFINITY;
    for (int total = 0; total < program->code->layout.total_count; total++)
        *fewest = fmin(*fewest, sizes[total]);
    return 0;
}

typedef struct PointNeeds {
    int64_t inputs, partials, active;
} PointNeeds;

static PointNeeds needs_of(const Program *program)
{
    const Layout *layout = &program->code->layout;
    if (!layout->has_rows)
        return (PointNeeds){0};
    return (PointNeeds){layout->is_prepared ? layout->input_pitch * real_bytes(layout->precision)
                                            : 0,
                        (int64_t)view_most_chunks(&program->code->tuning, program->rows) *
                            layout->total_count * (int64_t)sizeof(double),
                        cost_can_be_pruned(program->cost) ? sizeof(int) : 0};
}

/* A batch too large for the scratch goes through in waves. */
static int capacity_for(const Program *program, int64_t count)
{
    const Layout *layout = &program->code->layout;
    PointNeeds needs = needs_of(program);
    int64_t each = point_bytes(layout) + needs.inputs + needs.partials + needs.active;
    int64_t allowed = larger(LEAST_SCRATCH, program->rows * layout->row_bytes / DATA_PER_SCRATCH);
    return (int)smaller(count, smaller(power_of_two_below(allowed / each), MOST_AT_ONCE));
}

static void take_scratch(Program *program, int64_t capacity)
{
    const Layout *layout = &program->code->layout;
    Arena *arena = &program->scratch;
    StarlingRowLaunch *launch = &program->launch;
    PointNeeds needs = needs_of(program);
    launch->points = program->points =
        arena_take(arena, capacity * point_bytes(layout), DEVICE_MEMORY);
    launch->inputs =
        needs.inputs ? arena_take(arena, capacity * needs.inputs, DEVICE_MEMORY) : program->points;
    if (needs.partials)
        launch->partials = arena_take(arena, capacity * needs.partials, DEVICE_MEMORY);
    if (needs.active)
        program->active = arena_take(arena, capacity * needs.active, DEVICE_MEMORY);
    launch->results =
        arena_take(arena, capacity * (1 + program->cost->total_count) * (int64_t)sizeof(double),
                   VISIBLE_MEMORY);
}

int program_reserve(Program *program, int64_t count, starling_error *error)
{
    int capacity = count <= program->capacity ? 0 : capacity_for(program, count);
    if (capacity < 1 || capacity <= program->capacity)
        return 0;
    program_drop_scratch(program);
    program->scratch.error = error;
    take_scratch(program, capacity);
    TRY(program->scratch.status);
    program->host_active = calloc((size_t)capacity, sizeof *program->host_active);
    program->bounds = calloc((size_t)capacity, sizeof *program->bounds);
    if (!program->host_active || !program->bounds)
        return NO_MEMORY(error);
    program->capacity = capacity;
    return 0;
}

int64_t program_bytes(const Cost *cost, const Layout *layout, Processor processor, int64_t rows,
                      int64_t count)
{
    Code code = {NULL, *layout, tuning_for(layout, processor)};
    Program program = {.code = &code, .cost = cost, .rows = rows};
    if (layout->has_rows)
        take_fixed(&program);
    take_scratch(&program, capacity_for(&program, count));
    return program.fixed.bytes + program.scratch.bytes;
}

static int evaluate_points(Program *program, const Batch *wave, starling_error *error)
{
    Device *device = program->code->device;
    StarlingPointLaunch launch = {program->points, program->launch.results, (int)wave->count, 0};
    TRY(device->backend->evaluate(program->code, &launch, error));
    TRY(device->backend->wait(device, error));
    memcpy(wave->costs, launch.costs, (size_t)wave->count * sizeof *wave->costs);
    return 0;
}

int program_evaluate(Program *program, const Batch *batch, starling_error *error)
{
    const Layout *layout = &program->code->layout;
    Device *device = program->code->device;
    TRY(program_reserve(program, batch->count, error));
    for (int64_t first = 0; first < batch->count; first += program->capacity) {
        Batch wave =
            batch_part(batch, layout, first, smaller(program->capacity, batch->count - first));
        TRY(device->backend->copy(device, program->points, wave.points,
                                  wave.count * point_bytes(layout), error));
        TRY(layout->has_rows ? scan_rows(program, &wave, error)
                             : evaluate_points(program, &wave, error));
    }
    return 0;
}

Batch batch_part(const Batch *batch, const Layout *layout, int64_t first, int64_t count)
{
    Batch part = *batch;
    part.count = count;
    part.points = (const char *)batch->points + first * point_bytes(layout);
    part.to_beat = batch->to_beat ? batch->to_beat + first : NULL;
    part.costs = batch->costs + first;
    part.totals = batch->totals ? batch->totals + first * layout->total_count : NULL;
    return part;
}
