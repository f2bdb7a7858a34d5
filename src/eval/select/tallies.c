#include "eval/program.h"

void tallies_take_memory(Program *program)
{
    const Layout *layout = program->layout;
    const ShardRows rows = shard_rows(program->shard);
    Tallies *own = &program->tallies;
    StarlingTallies *tallies = &program->scan.launch.tallies;
    Arena *arena = &program->fixed;
    own->selector = selector_plan(program->cost, layout, program->shard->view.rows);
    *tallies = (StarlingTallies){.capacity = own->selector.capacity,
                                 .first_row = rows.first,
                                 .stride = own->selector.stride};
    if (!tallies->stride)
        return;
    tallies->sample_rows = (rows.end - rows.first) / tallies->stride;
    tallies->sample_columns = arena_take(arena, sizeof own->sample_columns, DEVICE_MEMORY);
    for (int i = 0; i < layout->column_count; i++) {
        const int64_t bytes = padded_bytes(tallies->sample_rows, layout->column_bytes[i]);
        own->sample_columns[i] = arena_take(arena, bytes, DEVICE_MEMORY);
        arena_zero(arena, (char *)own->sample_columns[i], bytes);
    }
}

/* For one point. */
static int64_t word_bytes(const Program *program)
{
    return program->layout->tally_words * (int64_t)sizeof *program->tallies.selector.words;
}

void tallies_take_scratch(Program *program)
{
    const Layout *layout = program->layout;
    const int64_t totals = layout->total_count;
    StarlingTallies *tallies = &program->scan.launch.tallies;
    if (!layout->tally_words)
        return;
    tallies->windows = program_take_per_point(program, totals * (int64_t)sizeof(StarlingWindow));
    tallies->words = program_take_per_point(program, word_bytes(program));
    tallies->kept_counts = program_take_per_point(program, totals * (int64_t)sizeof(long long));
    tallies->kept = program_take_per_point(
        program, (int64_t)layout->ranked_count * tallies->capacity * real_bytes(layout->precision));
    tallies->given = program_take_per_point(program, layout->given_count * (int64_t)sizeof(double));
    selector_take_memory(&program->tallies.selector, program->capacity, &program->scratch);
}

int tallies_draw_sample(Program *program, starling_error *error)
{
    StarlingRowLaunch *launch = &program->scan.launch;
    if (!launch->tallies.sample_rows)
        return 0;
    TRY(device_copy(program->device, launch->tallies.sample_columns,
                    program->tallies.sample_columns, sizeof program->tallies.sample_columns,
                    error));
    launch->view = program->shard->view;
    return run_on_bands(program, ROWS_GATHER, launch, program->shard->bands, error);
}

int tallies_reset(Program *program, const Pass *pass, starling_error *error)
{
    Device *device = program->device;
    const StarlingTallies *tallies = &program->scan.launch.tallies;
    const int64_t totals = (int64_t)pass->batch->count * program->layout->total_count;
    TRY(device_copy(device, tallies->windows, pass->windows,
                    totals * (int64_t)sizeof *pass->windows, error));
    if (pass->reading != READ_KEPT)
        TRY(device_clear(device, tallies->kept_counts, totals * (int64_t)sizeof(long long), error));
    return device_clear(device, tallies->words, pass->batch->count * word_bytes(program), error);
}

int tallies_read_sample(Program *program, starling_error *error)
{
    StarlingRowLaunch *launch = &program->scan.launch;
    if (!launch->tallies.sample_rows)
        return 0;
    launch->view =
        view_of(&program->active->code->tuning, launch->tallies.sample_rows, (Sample){0});
    launch->first = 0;
    launch->last = launch->view.chunks;
    for (int i = 0; i < program->layout->column_count; i++)
        launch->columns[i] = program->tallies.sample_columns[i];
    return program_run(program, ROWS_SCAN, launch, error);
}

int tallies_fetch(Program *program, const Pass *pass, starling_error *error)
{
    TRY(device_copy(program->device, program->tallies.selector.words,
                    program->scan.launch.tallies.words, pass->batch->count * word_bytes(program),
                    error));
    return device_wait(program->device, error);
}
