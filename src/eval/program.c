#include "eval/program.h"

#include "eval/custom.h"
#include "eval/pruning.h"
#include "eval/streaming.h"
#include "eval/sub_batch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int program_open(Program *program, Device *device, const Cost *cost, const Layout *layout,
                 const Text *binary, starling_error *error)
{
    *program = (Program){.code = calloc(1, device->backend->code_size),
                         .cost = cost,
                         .fixed.device = device,
                         .scratch.device = device};
    if (!program->code)
        return NO_MEMORY(error);
    *program->code =
        (Code){device, *layout, .tuning = tuning_for(layout, device->target.processor)};
    return device->backend->load_code(program->code, binary, error);
}

void program_close(Program *program)
{
    custom_close(program);
    arena_clear(&program->scratch);
    arena_clear(&program->fixed);
    if (program->code)
        program->code->device->backend->unload_code(program->code);
    free(program->code);
    program->code = NULL;
}

int program_bind_tables(Program *program, starling_error *error)
{
    Device *device = program->code->device;
    void *variable = NULL;
    TRY(device->backend->find_variable(program->code, "starling_tables", &variable, error));
    TRY(device->backend->copy(device, variable, program->tables,
                              program->cost->table_count * (int64_t)sizeof *program->tables,
                              error));
    return device->backend->wait(device, error);
}

static int pass_and_wait(Program *program, const StarlingView *view, RowKernel kernel,
                         starling_error *error)
{
    program->launch.view = *view;
    TRY(feed_rows(program, kernel, error));
    return program->code->device->backend->wait(program->code->device, error);
}

int program_generate(Program *program, starling_error *error)
{
    return pass_and_wait(program, &program->all.view, ROWS_GENERATE, error);
}

/* Leaves the rows that each total selects in each chunk in launch.selected. */
static int count_selected(Program *program, const Holding *holding, double *sizes,
                          starling_error *error)
{
    const Cost *cost = program->cost;
    const StarlingView *view = &holding->view;
    bool selects = false;
    for (int total = 0; total < cost->total_count; total++)
        selects |= cost->totals[total].where != NULL;
    if (selects)
        TRY(pass_and_wait(program, view, ROWS_COUNT_SELECTED, error));
    for (int total = 0; total < program->code->layout.total_count; total++) {
        sizes[total] =
            selects ? 0 : (double)(holding_end_row(holding) - holding_first_row(holding));
        for (int chunk = band_chunk(view, holding->first_band);
             selects && chunk < band_chunk(view, holding->end_band); chunk++)
            sizes[total] += program->launch.selected[total * view->chunks + chunk];
    }
    return 0;
}

int program_count(Program *program, double *sizes, starling_error *error)
{
    const StarlingTallies *tallies = &program->launch.tallies;
    if (tallies->sample_rows) {
        Device *device = program->code->device;
        TRY(device->backend->copy(device, (void *)tallies->sample_columns, program->sample_columns,
                                  sizeof program->sample_columns, error));
        TRY(pass_and_wait(program, &program->all.view, ROWS_GATHER, error));
    }
    return count_selected(program, &program->holding, sizes, error);
}

static int send_sizes(Program *program, const Survey *survey, const double *sizes,
                      starling_error *error)
{
    Device *device = program->code->device;
    return device->backend->copy(device, survey->sizes, sizes,
                                 program->code->layout.total_count * (int64_t)sizeof *sizes, error);
}

int program_start(Program *program, const double *sizes, starling_error *error)
{
    TRY(send_sizes(program, &program->all, sizes, error));
    memcpy(program->ledger.sizes, sizes, program->code->layout.total_count * sizeof *sizes);
    return program->order ? pruning_choose_order(program, error) : 0;
}

int program_set_sample(Program *program, Sample sample, double *fewest, starling_error *error)
{
    double sizes[MOST_TOTALS] = {0};
    const Holding drawn =
        holding_whole(view_of(&program->code->tuning, program->all.view.rows, sample));
    program->sample.view = drawn.view;
    TRY(count_selected(program, &drawn, sizes, error));
    *fewest = INFINITY;
    for (int total = 0; total < program->code->layout.total_count; total++)
        *fewest = fmin(*fewest, sizes[total]);
    return send_sizes(program, &program->sample, sizes, error);
}

static int evaluate_points(Program *program, const Batch *wave, starling_error *error)
{
    Device *device = program->code->device;
    TRY(program_send_points(program, wave, error));
    if (program->code->layout.is_custom)
        return custom_evaluate(program, wave, error);
    StarlingPointLaunch launch = {program->points, program->launch.results, (int)wave->count, 0};
    TRY(device->backend->evaluate(program->code, &launch, error));
    TRY(device->backend->wait(device, error));
    memcpy(wave->costs, launch.costs, (size_t)wave->count * sizeof *wave->costs);
    return 0;
}

int program_send_points(Program *program, const Batch *wave, starling_error *error)
{
    Device *device = program->code->device;
    return device->backend->copy(device, program->points, wave->points,
                                 wave->count * point_bytes(&program->code->layout), error);
}

int program_evaluate(Program *program, const Batch *batch, starling_error *error)
{
    const Layout *layout = &program->code->layout;
    for (int64_t first = 0; first < batch->count; first += program->capacity) {
        Batch wave =
            batch_part(batch, layout, first, smaller(program->capacity, batch->count - first));
        TRY(is_scanned(layout) ? wave_evaluate_alone(program, &wave, error)
                               : evaluate_points(program, &wave, error));
    }
    return 0;
}

int program_constrain(Program *program, const StarlingConstraintLaunch *batch,
                      starling_error *error)
{
    const Layout *layout = &program->code->layout;
    Device *device = program->code->device;
    StarlingConstraintLaunch launch = program->constraints;
    for (int64_t first = 0; first < batch->count; first += launch.count) {
        launch.count = (int)smaller(launch.count, batch->count - first);
        const size_t count = (size_t)launch.count,
                     total_bytes = count * layout->given_count * sizeof(double);
        memcpy((void *)launch.points, (const char *)batch->points + first * point_bytes(layout),
               count * point_bytes(layout));
        if (batch->totals)
            memcpy((void *)launch.totals, batch->totals + first * layout->given_count, total_bytes);
        else
            memset((void *)launch.totals, 0, total_bytes);
        TRY(device->backend->constrain(program->code, &launch, error));
        TRY(device->backend->wait(device, error));
        memcpy(batch->values + first * constraint_numbers(layout), launch.values,
               count * constraint_numbers(layout) * sizeof(double));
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
    part.totals = batch->totals ? batch->totals + first * layout->given_count : NULL;
    return part;
}
