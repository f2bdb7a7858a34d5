#include "eval/scan.h"

#include "eval/streaming.h"

static int copy(const Program *program, const void *to, const void *from, int64_t bytes,
                starling_error *error)
{
    Device *device = program->code->device;
    return device->backend->copy(device, (void *)to, from, bytes, error);
}

static int run(Program *program, RowKernel kernel, starling_error *error)
{
    return program->code->device->backend->run_rows(program->code, kernel, &program->launch, error);
}

static int choose_points(Program *program, const Pass *pass, starling_error *error)
{
    program->launch.count = pass->count;
    program->launch.active = pass->active ? program->active : NULL;
    return pass->active ? copy(program, program->active, pass->active,
                               pass->count * (int64_t)sizeof *pass->active, error)
                        : 0;
}

static int take_points(Program *program, const Batch *wave, starling_error *error)
{
    TRY(program_send_points(program, wave, error));
    TRY(choose_points(program, &(Pass){.count = (int)wave->count}, error));
    *program->launch.negative_seen = 0;
    return program->code->layout.is_prepared ? run(program, ROWS_PREPARE, error) : 0;
}

static void set_view(Program *program, const Pass *pass, Bands bands)
{
    const Survey *survey = pass->wave->sampled ? &program->sample : &program->all;
    StarlingRowLaunch *launch = &program->launch;
    launch->view = survey->view;
    launch->sizes = survey->sizes;
    launch->partials = pass->is_stage ? program->partials : NULL;
    launch->order = pass->is_ordered ? program->order : NULL;
    launch->rank = pass->is_ordered ? program->rank : NULL;
    launch->first_band = bands.first;
    launch->band_count = bands.end - bands.first;
}

static int64_t word_bytes(const Program *program, const Batch *wave)
{
    return wave->count * program->code->layout.tally_words * (int64_t)sizeof *program->ledger.words;
}

static int open_tallies(Program *program, const Pass *pass, starling_error *error)
{
    Device *device = program->code->device;
    const StarlingTallies *tallies = &program->launch.tallies;
    const int64_t totals = pass->wave->count * program->code->layout.total_count;
    TRY(copy(program, tallies->windows, pass->windows, totals * (int64_t)sizeof *pass->windows,
             error));
    if (pass->reading != READ_KEPT)
        TRY(device->backend->clear(device, tallies->kept_counts,
                                   totals * (int64_t)sizeof *tallies->kept_counts, error));
    return device->backend->clear(device, tallies->words, word_bytes(program, pass->wave), error);
}

static int read_sample(Program *program, starling_error *error)
{
    StarlingRowLaunch *launch = &program->launch;
    if (!launch->tallies.sample_rows)
        return 0;
    launch->view = view_of(&program->code->tuning, launch->tallies.sample_rows, (Sample){0});
    launch->first = 0;
    launch->last = launch->view.chunks;
    for (int i = 0; i < program->code->layout.column_count; i++)
        launch->columns[i] = program->sample_columns[i];
    return run(program, ROWS_SCAN, error);
}

/* The device's order has the chunks of its own bands only. */
static int read_in_order(Program *program, const Pass *pass, Bands bands, starling_error *error)
{
    const StarlingView *view = &program->all.view;
    const int low = band_chunk(view, bands.first), high = band_chunk(view, bands.end);
    const bool is_sent = program->ordered.first == bands.first && program->ordered.end == bands.end;
    int first = pass->first, last = pass->last;
    if (!is_sent || high - low < view->chunks) {
        int *own = program->host_order + view->chunks, count = 0;
        for (int place = 0; place < view->chunks; place++) {
            const int chunk = program->host_order[place];
            first = place == pass->first ? count : first;
            if (chunk >= low && chunk < high)
                own[count++] = chunk;
            last = place + 1 == pass->last ? count : last;
        }
        if (!is_sent && count)
            TRY(copy(program, program->order, own, count * (int64_t)sizeof *own, error));
        program->ordered = bands;
    }
    program->rows_read += (double)pass->count * (double)view->rows * (last - first) / view->chunks;
    return feed_held(program, ROWS_SCAN, first, last, error);
}

static int read_rows(Program *program, const Pass *pass, Bands bands, starling_error *error)
{
    if (pass->is_ordered)
        return read_in_order(program, pass, bands, error);
    const StarlingView *view = &program->launch.view;
    const int first = band_chunk(view, bands.first), last = band_chunk(view, bands.end);
    program->rows_read +=
        (double)pass->count * (double)(chunk_row(view, last) - chunk_row(view, first));
    return program->holding.is_spread ? feed_rows(program, ROWS_SCAN, error)
                                      : feed_held(program, ROWS_SCAN, first, last, error);
}

int scan_read(Program *program, const Pass *pass, Bands bands, starling_error *error)
{
    Device *device = program->code->device;
    if (pass->is_first)
        TRY(take_points(program, pass->wave, error));
    TRY(choose_points(program, pass, error));
    set_view(program, pass, bands);
    if (pass->windows)
        TRY(open_tallies(program, pass, error));
    TRY(pass->reading == READ_SAMPLE ? read_sample(program, error)
        : pass->reading == READ_KEPT ? run(program, ROWS_RECOUNT, error)
                                     : read_rows(program, pass, bands, error));
    if (!program->code->layout.tally_words)
        return 0;
    TRY(copy(program, program->ledger.words, program->launch.tallies.words,
             word_bytes(program, pass->wave), error));
    return device->backend->wait(device, error);
}

/* Waits for the merge, and for the scans before it. */
static int merge(Program *program, const Pass *pass, int part, starling_error *error)
{
    StarlingRowLaunch *launch = &program->launch;
    set_view(program, pass, (Bands){launch->first_band, launch->first_band + launch->band_count});
    if (pass->given && part != STARLING_MERGE_TO_BANDS) {
        TRY(choose_points(program, pass, error));
        TRY(copy(program, launch->tallies.given, pass->given,
                 pass->wave->count * program->code->layout.given_count * (int64_t)sizeof(double),
                 error));
    }
    launch->merge = part;
    launch->last = pass->last;
    launch->lanes = (int)power_of_two_above(launch->view.bands);
    TRY(run(program, ROWS_MERGE, error));
    TRY(program->code->device->backend->wait(program->code->device, error));
    if (*launch->negative_seen)
        return BAD_INPUT(error, "cost.nonnegative declares that no term is negative, but one was. "
                                "Remove the declaration, or correct the cost");
    return 0;
}

int scan_merge(Program *program, const Pass *pass, starling_error *error)
{
    return merge(program, pass, STARLING_MERGE_ALL, error);
}

static int64_t band_bytes(const Program *program, const Pass *pass)
{
    return (int64_t)pass->count * program->code->layout.total_count * (int64_t)sizeof(double);
}

int scan_sum_bands(Program *program, const Pass *pass, double *sums, starling_error *error)
{
    const StarlingRowLaunch *launch = &program->launch;
    if (!launch->band_count)
        return program->code->device->backend->wait(program->code->device, error);
    TRY(merge(program, pass, STARLING_MERGE_TO_BANDS, error));
    return copy(program, (char *)sums + launch->first_band * band_bytes(program, pass),
                launch->band_sums, launch->band_count * band_bytes(program, pass), error);
}

int scan_conclude(Program *program, const Pass *pass, const double *sums, starling_error *error)
{
    TRY(copy(program, program->launch.band_sums, sums,
             program->all.view.bands * band_bytes(program, pass), error));
    return merge(program, pass, STARLING_MERGE_FROM_BANDS, error);
}
