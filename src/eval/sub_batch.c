#include "eval/sub_batch.h"

#include "eval/pruning.h"

#include <math.h>
#include <string.h>

bool wave_is_pruned(const Program *program, const Batch *wave)
{
    return program->order && wave->to_beat && !wave->sampled &&
           pruning_stage_end(program, wave, 0) < program->all.view.chunks;
}

/* Takes the readings that the ledger wants, until it wants `end`. */
static int tally(Crew *crew, Pass *stage, Reading end, starling_error *error)
{
    Ledger *ledger = &crew->lead->ledger;
    for (Reading reading; (reading = ledger_next(ledger)) < end; stage->is_first = false) {
        const Pass pass = {stage->wave,    stage->is_first,      reading,
                           ledger->active, ledger->active_count, .windows = ledger->windows};
        TRY(crew->read(crew, &pass, error));
        TRY(ledger_read(ledger, reading, error));
    }
    return 0;
}

static int point_of(const Pass *stage, int slot)
{
    return stage->active ? stage->active[slot] : slot;
}

/* Gives the tallied totals their values after the last stage, and their bounds after the others. */
static int settle_tallies(Crew *crew, Pass *stage, bool is_last, starling_error *error)
{
    Ledger *ledger = &crew->lead->ledger;
    stage->given = ledger->given;
    if (is_last) {
        TRY(ledger_read(ledger, READ_ROWS, error));
        return tally(crew, stage, READ_NOTHING, error);
    }
    for (int slot = 0; slot < stage->count; slot++)
        ledger_bound(ledger, point_of(stage, slot));
    return 0;
}

static void hand_out(const Program *lead, const Batch *wave, int point, const double *result)
{
    const int totals = lead->cost->total_count, width = lead->code->layout.given_count;
    wave->costs[point] = result[0];
    if (!wave->totals)
        return;
    double *own = wave->totals + (int64_t)point * width;
    if (width > totals)
        memcpy(own, lead->ledger.given + (int64_t)point * width, width * sizeof *own);
    memcpy(own, result + 1, totals * sizeof *own);
}

/* Hands out the stage's costs, and keeps active the points that may still win. */
static int sift(Program *lead, Pass *stage, starling_error *error)
{
    int kept = 0;
    for (int slot = 0; slot < stage->count; slot++) {
        const double *result = lead->launch.results + (int64_t)slot * (1 + lead->cost->total_count);
        const int point = point_of(stage, slot);
        hand_out(lead, stage->wave, point, result);
        bool may_win = false;
        if (stage->is_ordered)
            TRY(pruning_judge(lead, stage->wave, point, result, &may_win, error));
        if (may_win)
            lead->host_active[kept++] = point;
        else if (stage->given)
            ledger_drop(&lead->ledger, point);
    }
    stage->active = lead->host_active;
    stage->count = kept;
    return 0;
}

static Pass first_stage(const Batch *wave)
{
    return (Pass){wave, true, READ_ROWS, NULL, (int)wave->count, .is_stage = true};
}

static const StarlingView *view_for(const Program *program, const Batch *wave)
{
    return wave->sampled ? &program->sample.view : &program->all.view;
}

int wave_evaluate(Crew *crew, const Batch *wave, starling_error *error)
{
    Program *lead = crew->lead;
    const bool is_tallied = lead->code->layout.tally_words;
    const int chunks = view_for(lead, wave)->chunks;
    Pass stage = first_stage(wave);
    stage.is_ordered = wave_is_pruned(lead, wave);
    for (int point = 0; stage.is_ordered && point < stage.count; point++)
        lead->bounds[point] = -INFINITY;
    if (is_tallied) {
        ledger_begin(&lead->ledger, stage.count, stage.is_ordered);
        TRY(tally(crew, &stage, READ_ROWS, error));
        stage.windows = lead->ledger.windows;
    }
    for (; stage.count && stage.first < chunks; stage.first = stage.last) {
        stage.last = stage.is_ordered ? pruning_stage_end(lead, wave, stage.first) : chunks;
        TRY(crew->read(crew, &stage, error));
        stage.is_first = false;
        stage.windows = NULL;
        if (is_tallied)
            TRY(settle_tallies(crew, &stage, stage.last == chunks, error));
        TRY(crew->conclude(crew, &stage, error));
        TRY(sift(lead, &stage, error));
    }
    return 0;
}

static int read_alone(Crew *crew, const Pass *pass, starling_error *error)
{
    return scan_read(crew->lead, pass, (Bands){0, view_for(crew->lead, pass->wave)->bands}, error);
}

static int conclude_alone(Crew *crew, const Pass *pass, starling_error *error)
{
    return scan_merge(crew->lead, pass, error);
}

int wave_evaluate_alone(Program *program, const Batch *wave, starling_error *error)
{
    return wave_evaluate(&(Crew){program, read_alone, conclude_alone}, wave, error);
}

int wave_rehearse(Program *program, const Batch *wave, starling_error *error)
{
    Pass stage = first_stage(wave);
    if (program->code->layout.tally_words) {
        ledger_idle(&program->ledger, stage.count);
        stage.windows = program->ledger.windows;
    }
    TRY(scan_read(program, &stage, holding_bands(&program->holding), error));
    return program->code->device->backend->wait(program->code->device, error);
}
