#include "eval/scan/stages.h"

#include "eval/constraints.h"
#include "eval/problem.h"

#include <math.h>

/* Does the passes that the selector wants, until it wants `end`. */
static int take_tallies(Pass *stage, Reading end, starling_error *error)
{
    Selector *selector = &stage->batch->group->lead->tallies.selector;
    for (Reading reading; (reading = selector_next(selector)) < end; stage->is_first = false) {
        const Pass pass = {stage->batch,     stage->is_first,        reading,
                           selector->active, selector->active_count, .windows = selector->windows};
        TRY(group_read(&pass, error));
        TRY(selector_read(selector, reading, error));
    }
    return 0;
}

static int point_of(const Pass *stage, int slot)
{
    return stage->active ? stage->active[slot] : slot;
}

/* Gives the tallied totals their values after the last stage, and their bounds after the others. */
static int find_tallied_totals(Pass *stage, bool is_last, starling_error *error)
{
    Selector *selector = &stage->batch->group->lead->tallies.selector;
    stage->given = selector->given;
    if (is_last) {
        TRY(selector_read(selector, READ_ROWS, error));
        return take_tallies(stage, READ_NOTHING, error);
    }
    for (int slot = 0; slot < stage->count; slot++)
        selector_bound(selector, point_of(stage, slot));
    return 0;
}

/* `result` is the cost and then the named totals. The histograms' bins follow those. */
static void write_result(const Program *lead, const SubBatch *batch, int point,
                         const double *result)
{
    const int totals = lead->cost->total_count, width = lead->layout->given_count;
    batch->request->costs[batch->first + point] = result[0];
    if (!batch->request->totals)
        return;
    double *own = batch->request->totals + (batch->first + point) * width;
    if (width > totals)
        memcpy(own, lead->tallies.selector.given + (int64_t)point * width, width * sizeof *own);
    memcpy(own, result + 1, totals * sizeof *own);
    if (batch->request->levels)
        selector_write_levels(&lead->tallies.selector, point,
                              batch->request->levels + (batch->first + point) * totals);
}

/* Writes the stage's costs, and keeps active only the points that may still win. */
static int keep_survivors(Program *lead, Pass *stage, starling_error *error)
{
    int kept = 0;
    for (int slot = 0; slot < stage->count; slot++) {
        const double *result = lead->results + (int64_t)slot * (1 + lead->cost->total_count);
        const int point = point_of(stage, slot);
        write_result(lead, stage->batch, point, result);
        bool may_win = false;
        if (stage->is_ordered)
            TRY(pruning_check_point(lead, stage->batch, point, result, &may_win, error));
        if (may_win)
            lead->pruning.survivors[kept++] = point;
        else if (stage->given)
            selector_drop(&lead->tallies.selector, point);
    }
    stage->active = lead->pruning.survivors;
    stage->count = kept;
    return 0;
}

static int evaluate_in_stages(Program *lead, const SubBatch *batch, starling_error *error)
{
    const Request *request = batch->request;
    const bool is_tallied = lead->layout->tally_words;
    const int chunks = lead->scan.views[batch->request->rows].chunks;
    Pass stage = {batch,
                  true,
                  READ_ROWS,
                  NULL,
                  batch->count,
                  true,
                  .is_ordered = pruning_applies(lead, batch->request)};
    for (int point = 0; stage.is_ordered && point < stage.count; point++)
        lead->pruning.bounds[point] = -INFINITY;
    if (is_tallied) {
        selector_begin(&lead->tallies.selector,
                       request->values ? request->values : &lead->scan.values[request->rows],
                       stage.count, stage.is_ordered);
        TRY(take_tallies(&stage, READ_ROWS, error));
        stage.windows = lead->tallies.selector.windows;
    }
    for (; stage.count && stage.first < chunks; stage.first = stage.last) {
        stage.last =
            stage.is_ordered ? pruning_stage_end(lead, batch->request, stage.first) : chunks;
        TRY(group_read(&stage, error));
        stage.is_first = false;
        stage.windows = NULL;
        if (is_tallied)
            TRY(find_tallied_totals(&stage, stage.last == chunks, error));
        TRY(group_merge(&stage, error));
        TRY(keep_survivors(lead, &stage, error));
    }
    return 0;
}

static int evaluate_without_rows(Program *program, const SubBatch *batch, starling_error *error)
{
    if (batch->request->objectives)
        return objectives_evaluate(program, batch->request, (Range){batch->first, batch->count},
                                   error);
    StarlingPointLaunch launch = {program->points, program->results, batch->count, 0};
    TRY(program_send_points(program, batch, error));
    TRY(program->device->backend->evaluate(program->active->code, &launch, error));
    TRY(device_wait(program->device, error));
    memcpy(batch->request->costs + batch->first, launch.costs, batch->count * sizeof(double));
    return 0;
}

int group_evaluate(const DeviceGroup *group, const Request *request, Range range,
                   starling_error *error)
{
    Program *lead = group->lead;
    const int capacity = group->problem ? group->problem->row_parallel.capacity : lead->capacity;
    for (int64_t done = 0; done < range.count; done += capacity) {
        const SubBatch batch = {group, request, range.first + done,
                                (int)smaller(capacity, range.count - done)};
        TRY(lead->layout->is_custom  ? custom_evaluate(lead, &batch, error)
            : lead->layout->has_rows ? evaluate_in_stages(lead, &batch, error)
                                     : evaluate_without_rows(lead, &batch, error));
    }
    return 0;
}
