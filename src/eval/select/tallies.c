#include "eval/program.h"

#include "kernels/common/random.h"

#include <stdlib.h>

void tallies_take_memory(Program *program)
{
    const ShardRows rows = shard_rows(program->shard);
    Tallies *own = &program->tallies;
    own->selector = selector_plan(program->cost, program->layout, program->shard->view.rows);
    program->scan.launch.tallies = (StarlingTallies){.capacity = own->selector.capacity};
    if (!own->selector.stride)
        return;
    own->sample_rows = (rows.end - rows.first) / own->selector.stride;
    own->sample = row_copy_take(program, &program->fixed, own->sample_rows, DEVICE_MEMORY);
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

/* Each row is at a random place in its stride, which no period in the data can match. */
int tallies_draw_sample(Program *program, starling_error *error)
{
    const Tallies *own = &program->tallies;
    const StarlingPhiloxKeys keys = starling_philox_keys(0);
    const int64_t first = shard_rows(program->shard).first, stride = own->selector.stride;
    if (!own->sample_rows)
        return 0;
    int64_t *rows = malloc((size_t)own->sample_rows * sizeof *rows);
    if (!rows)
        return NO_MEMORY(error);
    for (int64_t i = 0; i < own->sample_rows; i++)
        rows[i] = first + i * stride +
                  starling_philox((StarlingBits){.a = (unsigned)i}, &keys).a % stride;
    const int status =
        row_lists_gather(program, rows, (Range){0, own->sample_rows}, &own->sample, 0, error);
    free(rows);
    return status;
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
    if (!program->tallies.sample_rows)
        return 0;
    launch->view = view_of(&program->active->code->tuning, program->tallies.sample_rows);
    launch->first = 0;
    launch->last = launch->view.chunks;
    for (int i = 0; i < program->layout->column_count; i++)
        launch->columns[i] = (const unsigned char *)program->tallies.sample.columns[i];
    return program_run(program, ROWS_SCAN, launch, error);
}

int tallies_fetch(Program *program, const Pass *pass, starling_error *error)
{
    TRY(device_copy(program->device, program->tallies.selector.words,
                    program->scan.launch.tallies.words, pass->batch->count * word_bytes(program),
                    error));
    return device_wait(program->device, error);
}
