#include "base/clock.h"
#include "eval/program.h"
#include "eval/scan/products.h"

#include <math.h>
#include <stdlib.h>

enum { MEASURED_ROUNDS = 3 };

/* Of one number for each total. */
static int64_t total_bytes(const Program *program)
{
    return program->layout->total_count * (int64_t)sizeof(double);
}

void scan_take_memory(Program *program)
{
    Scan *scan = &program->scan;
    Arena *arena = &program->fixed;
    const int64_t chunks = larger(program->shard->view.chunks, MOST_SUBSET_CHUNKS);
    scan->views[ALL_ROWS] = program->shard->view;
    scan->launch.sizes = arena_take(arena, total_bytes(program), DEVICE_MEMORY);
    scan->launch.selected = arena_take(arena, chunks * total_bytes(program), VISIBLE_MEMORY);
    scan->launch.negative_seen = arena_take(arena, sizeof(int), VISIBLE_MEMORY);
    products_take_memory(program);
}

void scan_take_scratch(Program *program)
{
    const Layout *layout = program->layout;

    StarlingRowLaunch *launch = &program->scan.launch;
    const int64_t chunks = larger(shard_chunk_places(program->shard),
                                  subsets_are_wanted(program) ? MOST_SUBSET_CHUNKS : 0);
    const int64_t bands = shard_shares_rows(program->shard) ? program->shard->view.bands : 0;
    const int64_t input_bytes = (int64_t)layout->input_pitch * real_bytes(layout->precision);
    launch->points = program->points;
    launch->results = program->results;
    launch->inputs =
        layout->is_prepared ? program_take_per_point(program, input_bytes) : program->points;
    program->scan.partials = program_take_per_point(program, chunks * total_bytes(program));
    products_take_scratch(program);
    launch->band_sums = program_take_per_point(program, bands * total_bytes(program));
    if (pruning_is_possible(program) || layout->tally_words)
        program->scan.active = program_take_per_point(program, sizeof(int));
}

static int choose_points(Program *program, const Pass *pass, starling_error *error)
{
    Scan *scan = &program->scan;
    scan->launch.count = pass->count;
    scan->launch.active = pass->active ? scan->active : NULL;
    return pass->active ? device_copy(program->device, scan->active, pass->active,
                                      pass->count * (int64_t)sizeof *pass->active, error)
                        : 0;
}

int scan_prepare_points(Program *program, const SubBatch *batch, starling_error *error)
{
    StarlingRowLaunch *launch = &program->scan.launch;
    TRY(program_send_points(program, batch, error));
    launch->count = batch->count;
    *launch->negative_seen = 0;
    return program->layout->is_prepared ? program_run(program, ROWS_PREPARE, launch, error) : 0;
}

static void set_view(Program *program, const Pass *pass)
{
    Scan *scan = &program->scan;
    scan->launch.view = scan->views[pass->batch->request->rows];
    scan->launch.partials = pass->is_stage ? scan->partials : NULL;
    scan->launch.order = pass->is_ordered ? program->pruning.order : NULL;
    scan->launch.rank = pass->is_ordered ? program->pruning.places : NULL;
}

static int read_rows(Program *program, const Pass *pass, Bands bands, starling_error *error)
{
    StarlingRowLaunch *launch = &program->scan.launch;
    const StarlingView *view = &launch->view;
    if (!pass->is_ordered) {
        program->usage->rows_read +=
            (double)pass->count * (double)(band_row(view, bands.end) - band_row(view, bands.first));
        return run_on_bands(program, ROWS_SCAN, launch, bands, error);
    }
    int chunks = 0;
    TRY(pruning_scan_stage(program, pass, bands, &chunks, error));
    program->usage->rows_read += (double)pass->count * (double)view->rows * chunks / view->chunks;
    return 0;
}

int scan_read(Program *program, const Pass *pass, Bands bands, starling_error *error)
{
    StarlingRowLaunch *launch = &program->scan.launch;
    if (pass->is_first)
        TRY(scan_prepare_points(program, pass->batch, error));
    TRY(choose_points(program, pass, error));
    set_view(program, pass);
    launch->first_band = bands.first;
    launch->band_count = bands.end - bands.first;
    if (program->active->code->tuning.scans_products && pass->reading != READ_KEPT)
        TRY(program_run(program, ROWS_WEIGH, launch, error));
    if (pass->windows)
        TRY(tallies_reset(program, pass, error));
    TRY(pass->reading == READ_SAMPLE ? tallies_read_sample(program, error)
        : pass->reading == READ_KEPT ? program_run(program, ROWS_RECOUNT, launch, error)
                                     : read_rows(program, pass, bands, error));
    return program->layout->tally_words ? tallies_fetch(program, pass, error) : 0;
}

/* Runs a `part` of the merge, such as STARLING_MERGE_ALL. Waits for it and the scans before it. */
static int merge(Program *program, const Pass *pass, int part, starling_error *error)
{
    StarlingRowLaunch *launch = &program->scan.launch;
    set_view(program, pass);
    if (pass->given && part != STARLING_MERGE_TO_BANDS) {
        const int64_t numbers = (int64_t)pass->batch->count * program->layout->given_count;
        TRY(choose_points(program, pass, error));
        TRY(device_copy(program->device, launch->tallies.given, pass->given,
                        numbers * (int64_t)sizeof(double), error));
    }
    launch->merge = part;
    launch->last = pass->is_ordered ? pruning_own_place(program, pass->last) : pass->last;
    launch->lanes = (int)power_of_two_above(launch->view.bands);
    TRY(program_run(program, ROWS_MERGE, launch, error));
    TRY(device_wait(program->device, error));
    if (*launch->negative_seen)
        return BAD_INPUT(error, "cost.nonnegative declares that no term is negative, but one was. "
                                "Remove the declaration, or correct the cost");
    return 0;
}

int scan_sum_bands(Program *program, const Pass *pass, double *band_sums, starling_error *error)
{
    const StarlingRowLaunch *launch = &program->scan.launch;
    const int64_t band_bytes = pass->count * total_bytes(program);
    if (!launch->band_count)
        return device_wait(program->device, error);
    TRY(merge(program, pass, STARLING_MERGE_TO_BANDS, error));
    return device_copy(program->device, (char *)band_sums + launch->first_band * band_bytes,
                       launch->band_sums, launch->band_count * band_bytes, error);
}

int scan_merge(Program *program, const Pass *pass, const double *band_sums, starling_error *error)
{
    if (band_sums)
        TRY(device_copy(program->device, program->scan.launch.band_sums, band_sums,
                        total_bytes(program) * pass->count * program->shard->view.bands, error));
    return merge(program, pass, band_sums ? STARLING_MERGE_FROM_BANDS : STARLING_MERGE_ALL, error);
}

int scan_measure(ActiveDevice *active, void *context, starling_error *error)
{
    (void)context;
    Program *program = active->work;
    const int count = program->capacity;
    void *points = pack_points(program->cost, program->layout, NULL, count);
    const SubBatch batch = {NULL, &(Request){.count = count, .points = points}, 0, count};
    Pass pass = {&batch, true, READ_ROWS, NULL, count, .is_stage = true};
    if (program->layout->tally_words) {
        selector_idle(&program->tallies.selector, count);
        pass.windows = program->tallies.selector.windows;
    }
    int status = points ? 0 : NO_MEMORY(error);
    double best = INFINITY;
    for (int round = 0; !status && round < MEASURED_ROUNDS; round++) {
        const double start = clock_seconds();
        status = scan_read(program, &pass, program->shard->bands, error);
        status = status ? status : device_wait(program->device, error);
        best = fmin(best, clock_seconds() - start);
    }
    active->plan->speed = fmax((double)count * (double)shard_rows(program->shard).end / best, 1);
    free(points);
    return status;
}
