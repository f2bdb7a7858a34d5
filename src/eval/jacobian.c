#include "eval/jacobian.h"

#include "eval/streaming.h"

#include <string.h>

enum { WAVE_BYTES = 2 << 20, MOST_AT_ONCE = 64 };

Jacobians jacobians_part(const Jacobians *jacobians, const Layout *layout, int first, int count)
{
    const int64_t before = (int64_t)first * jacobian_points(layout);
    return (Jacobians){count, (const char *)jacobians->points + before * point_bytes(layout),
                       jacobians->tables + before, jacobians->sampled,
                       jacobians->sums + (int64_t)first * jacobian_products(layout)};
}

int64_t jacobians_evaluations(const Jacobians *jacobians, const Layout *layout)
{
    int64_t evaluations = 0;
    for (int64_t i = 0; i < jacobians->count; i++)
        evaluations += jacobians->tables[i * jacobian_points(layout)];
    return evaluations;
}

/* A sample can have more bands than all the rows have. */
static int64_t sum_bytes(const Layout *layout, const StarlingView *view)
{
    return smaller(view_most_places(view), STARLING_MOST_BANDS) * jacobian_products(layout) *
           (int64_t)sizeof(double);
}

static int64_t input_bytes(const Layout *layout)
{
    return (int64_t)jacobian_points(layout) * layout->input_pitch * real_bytes(layout->precision);
}

int jacobians_capacity(const Layout *layout, const StarlingView *view)
{
    return (int)larger(
        smaller(WAVE_BYTES / (sum_bytes(layout, view) + input_bytes(layout)), MOST_AT_ONCE), 1);
}

void jacobians_take(Program *program)
{
    const Layout *layout = &program->code->layout;
    const int64_t count = jacobians_capacity(layout, &program->holding.view);
    const int64_t points = count * jacobian_points(layout),
                  sums = count * sum_bytes(layout, &program->holding.view);
    Arena *arena = &program->fixed;
    JacobianMemory *memory = &program->jacobians;
    memory->points = arena_take(arena, points * point_bytes(layout), DEVICE_MEMORY);
    memory->inputs = layout->is_prepared
                         ? arena_take(arena, count * input_bytes(layout), DEVICE_MEMORY)
                         : memory->points;
    memory->tables = arena_take(arena, points * (int64_t)sizeof(int), DEVICE_MEMORY);
    memory->sums = arena_take(arena, sums, DEVICE_MEMORY);
    memory->host_sums = arena_take(arena, sums, HOST_MEMORY);
}

static const StarlingView *view_of_wave(const Program *program, const Jacobians *wave)
{
    return wave->sampled ? &program->sample.view : &program->all.view;
}

/* The program's launch is free to be changed. */
static int launch_on(Program *program, const Jacobians *wave, Bands bands, starling_error *error)
{
    const Layout *layout = &program->code->layout;
    const JacobianMemory *memory = &program->jacobians;
    Device *device = program->code->device;
    StarlingRowLaunch *launch = &program->launch;
    const int points = wave->count * jacobian_points(layout);
    TRY(device->backend->copy(device, memory->points, wave->points, points * point_bytes(layout),
                              error));
    TRY(device->backend->copy(device, memory->tables, wave->tables, points * (int64_t)sizeof(int),
                              error));
    launch->view = *view_of_wave(program, wave);
    launch->points = memory->points;
    launch->inputs = memory->inputs;
    launch->jacobians = (StarlingJacobians){memory->tables, memory->sums};
    launch->first_band = bands.first;
    launch->count = points;
    if (layout->is_prepared)
        TRY(device->backend->run_rows(program->code, ROWS_PREPARE, launch, error));
    launch->count = wave->count;
    return feed_rows(program, ROWS_JACOBIAN, error);
}

int jacobians_sum_bands(Program *program, const Jacobians *wave, double *band_sums,
                        starling_error *error)
{
    const Layout *layout = &program->code->layout;
    const StarlingView *view = view_of_wave(program, wave);
    const Bands bands = wave->sampled ? (Bands){0, view->bands} : holding_bands(&program->holding);
    const int64_t each = (int64_t)wave->count * jacobian_products(layout);
    const int64_t bytes = (bands.end - bands.first) * each * (int64_t)sizeof *band_sums;
    Device *device = program->code->device;
    if (!bytes)
        return 0;
    TRY(device->backend->clear(device, program->jacobians.sums, bytes, error));
    const StarlingRowLaunch before = program->launch;
    const int status = launch_on(program, wave, bands, error);
    program->launch = before;
    TRY(status);
    TRY(device->backend->wait(device, error));
    program->rows_read += (double)jacobians_evaluations(wave, layout) *
                          (double)(chunk_row(view, band_chunk(view, bands.end)) -
                                   chunk_row(view, band_chunk(view, bands.first)));
    return device->backend->copy(device, band_sums + bands.first * each, program->jacobians.sums,
                                 bytes, error);
}

void jacobians_merge(const Program *program, const Jacobians *wave, const double *band_sums)
{
    const int64_t each = (int64_t)wave->count * jacobian_products(&program->code->layout);
    memset(wave->sums, 0, each * sizeof *wave->sums);
    for (int band = 0; band < view_of_wave(program, wave)->bands; band++)
        for (int64_t i = 0; i < each; i++)
            wave->sums[i] += *band_sums++;
}

int jacobians_sum(Program *program, const Jacobians *jacobians, starling_error *error)
{
    const Layout *layout = &program->code->layout;
    const int capacity = jacobians_capacity(layout, &program->holding.view);
    for (int first = 0; first < jacobians->count; first += capacity) {
        const Jacobians wave = jacobians_part(jacobians, layout, first,
                                              (int)smaller(capacity, jacobians->count - first));
        TRY(jacobians_sum_bands(program, &wave, program->jacobians.host_sums, error));
        jacobians_merge(program, &wave, program->jacobians.host_sums);
    }
    return 0;
}
