#include "device/scan.h"

#include "device/feed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Where stages may end, as shares of the chunks after the leading ones. */
static const double STAGE_ENDS[] = {1 / 256., 1 / 64., 1 / 16., 1 / 8., 1 / 4.,
                                    3 / 8.,   1 / 2.,  3 / 4.,  7 / 8.};

/* The fewest operations that pay for a stage's launches and its wait. */
static const double LEAST_STAGE_WORK[] = {[PROCESSOR_CPU] = 1e6, [PROCESSOR_GPU] = 2e9};

/* A cost may fall by this share through rounding in `finish` without being called a liar. */
static const double ROUNDING = 1e-12;

static const Total *rising_total(const Cost *cost)
{
    for (int i = 0; i < cost->total_count; i++)
        if (cost->totals[i].rising)
            return &cost->totals[i];
    return NULL;
}

bool cost_can_be_pruned(const Cost *cost)
{
    return cost->prune && (cost->least_squares || cost->nonnegative || rising_total(cost));
}

static bool must_lead(const Program *program, int chunk)
{
    const Cost *cost = program->cost;
    for (int i = 0; i < cost->total_count; i++)
        if (!cost->totals[i].rising &&
            (!cost->totals[i].where ||
             program->launch.selected[i * program->all.view.chunks + chunk] > 0))
            return true;
    return false;
}

static int reverse_bits(int value, int range)
{
    int reversed = 0;
    for (; range > 1; range /= 2, value /= 2)
        reversed = 2 * reversed + value % 2;
    return reversed;
}

/* In bit-reversed order every stage is spread evenly over the data, however that is sorted. */
int scan_choose_order(Program *program, starling_error *error)
{
    Device *device = program->code->device;
    const int chunks = program->all.view.chunks, range = (int)power_of_two_above(chunks);
    const StarlingView *view = &program->all.view;
    const int places = view->bands * view->band_chunks;
    int *order = calloc(2 * (size_t)places, sizeof *order);
    if (!order)
        return NO_MEMORY(error);
    int *rank = order + places, placed = 0;
    for (int chunk = 0; chunk < chunks; chunk++)
        if (must_lead(program, chunk))
            order[placed++] = chunk;
    program->leading = placed;
    for (int i = 0; i < range; i++) {
        int chunk = reverse_bits(i, range);
        if (chunk < chunks && !must_lead(program, chunk))
            order[placed++] = chunk;
    }
    for (int i = 0; i < chunks; i++)
        rank[order[i] % view->band_chunks * view->bands + order[i] / view->band_chunks] = i;
    int64_t bytes = places * (int64_t)sizeof *order;
    int status = device->backend->copy(device, program->order, order, bytes, error);
    if (!status)
        status = device->backend->copy(device, program->rank, rank, bytes, error);
    free(order);
    return status;
}

/* This depends on the whole batch and not on a device's share, so that the same points are pruned
 * at the same stages however the batch is split. */
static int stage_end(const Program *program, const Batch *wave, int start)
{
    const Code *code = program->code;
    const int chunks = program->all.view.chunks;
    double chunk_work = (double)wave->whole_count * (double)program->all.view.rows / chunks *
                        (16 + (double)code->layout.row_bytes / 3);
    double fewest = fmax(LEAST_STAGE_WORK[code->device->target.processor] / chunk_work, 1);
    for (int i = 0; i < COUNT_OF(STAGE_ENDS); i++) {
        int end = program->leading + (int)ceil(STAGE_ENDS[i] * (chunks - program->leading));
        if (end - start >= fewest && chunks - end >= fewest)
            return end;
    }
    return chunks;
}

/* Waits for the merge, and for the scans before it. */
static int merge(Program *program, int part, starling_error *error)
{
    const Backend *backend = program->code->device->backend;
    StarlingRowLaunch *launch = &program->launch;
    launch->merge = part;
    launch->lanes = (int)power_of_two_above(launch->view.bands);
    TRY(backend->run_rows(program->code, ROWS_MERGE, launch, error));
    TRY(backend->wait(program->code->device, error));
    if (*launch->negative_seen)
        return BAD_INPUT(error, "cost.nonnegative declares that no term is negative, but one was. "
                                "Remove the declaration, or correct the cost");
    return 0;
}

/* A maximum over no rows yet is minus infinity, of which `finish` may make anything. */
static bool is_bound(const Program *program, const double *result)
{
    for (int total = 0; total < program->cost->total_count; total++)
        if (result[1 + total] == -INFINITY)
            return false;
    return true;
}

static int check_rise(const Program *program, double earlier, double later, starling_error *error)
{
    const Total *total = rising_total(program->cost);
    if (total && later < earlier - ROUNDING * fabs(earlier))
        return BAD_INPUT(error,
                         "cost.totals.%s.rising declares that the cost never falls as the total "
                         "rises, but it fell from %s to %s. Remove the declaration, or correct "
                         "`finish`",
                         total->name, number_text(earlier).text, number_text(later).text);
    return 0;
}

/* Hands out the stage's costs, and keeps in the active list the points that may still win. */
static int sift(Program *program, const Batch *wave, starling_error *error)
{
    StarlingRowLaunch *launch = &program->launch;
    const int totals = program->cost->total_count;
    int kept = 0;
    for (int slot = 0; slot < launch->count; slot++) {
        const double *result = launch->results + (int64_t)slot * (1 + totals);
        int point = launch->active ? program->host_active[slot] : slot;
        wave->costs[point] = result[0];
        if (wave->totals)
            memcpy(wave->totals + (int64_t)point * totals, result + 1, totals * sizeof *result);
        if (!launch->order || !wave->to_beat)
            continue;
        double bound = is_bound(program, result) && !isnan(result[0]) ? result[0] : -INFINITY;
        if (launch->first && bound > -INFINITY)
            TRY(check_rise(program, program->bounds[point], bound, error));
        program->bounds[point] = bound;
        if (bound < wave->to_beat[point] || wave->to_beat[point] == INFINITY)
            program->host_active[kept++] = point;
    }
    launch->count = kept;
    return 0;
}

static int begin_wave(Program *program, const Batch *wave, starling_error *error)
{
    const Holding *holding = &program->holding;
    const Survey *survey = wave->sampled ? &program->sample : &program->all;
    StarlingRowLaunch *launch = &program->launch;
    launch->view = survey->view;
    launch->sizes = survey->sizes;
    launch->order = launch->rank = launch->active = NULL;
    launch->count = (int)wave->count;
    launch->first_band = holding->first_band;
    launch->band_count =
        wave->sampled ? survey->view.bands : holding->end_band - holding->first_band;
    *launch->negative_seen = 0;
    for (int i = 0; i < program->code->layout.column_count; i++)
        launch->columns[i] = (const unsigned char *)program->origins[i].device;
    return program->code->layout.is_prepared ? program->code->device->backend->run_rows(
                                                   program->code, ROWS_PREPARE, launch, error)
                                             : 0;
}

int scan_rows(Program *program, const Batch *wave, starling_error *error)
{
    Device *device = program->code->device;
    StarlingRowLaunch *launch = &program->launch;
    TRY(begin_wave(program, wave, error));
    const int chunks = launch->view.chunks;
    bool prunes =
        program->order && wave->to_beat && !wave->sampled && stage_end(program, wave, 0) < chunks;
    launch->order = prunes ? program->order : NULL;
    launch->rank = prunes ? program->rank : NULL;
    for (launch->first = 0; launch->count && launch->first < chunks; launch->first = launch->last) {
        if (launch->first) {
            launch->active = program->active;
            TRY(device->backend->copy(device, program->active, program->host_active,
                                      launch->count * (int64_t)sizeof(int), error));
        }
        launch->last = prunes ? stage_end(program, wave, launch->first) : chunks;
        TRY(device->backend->run_rows(program->code, ROWS_SCAN, launch, error));
        TRY(merge(program, STARLING_MERGE_ALL, error));
        program->rows_read += (double)launch->count * (double)launch->view.rows *
                              (launch->last - launch->first) / chunks;
        TRY(sift(program, wave, error));
    }
    return 0;
}

int scan_bands(Program *program, const Batch *wave, starling_error *error)
{
    const Holding *holding = &program->holding;
    TRY(begin_wave(program, wave, error));
    TRY(feed_rows(program, ROWS_SCAN, error));
    program->rows_read +=
        (double)wave->count * (double)(holding_end_row(holding) - holding_first_row(holding));
    return merge(program, STARLING_MERGE_TO_BANDS, error);
}

int scan_conclude(Program *program, const Batch *wave, starling_error *error)
{
    TRY(begin_wave(program, wave, error));
    TRY(merge(program, STARLING_MERGE_FROM_BANDS, error));
    return sift(program, wave, error);
}
