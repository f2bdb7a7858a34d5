#include "eval/program_memory.h"

#include "eval/jacobian.h"
#include "eval/pruning.h"
#include "eval/streaming.h"

#include <stdlib.h>

enum {
    LEAST_SCRATCH = 32 << 20,
    DATA_PER_SCRATCH = 25, /* scratch may also be 4% of the data */
    MOST_CUSTOM_SCRATCH = 1 << 30,
    CONSTRAINT_BYTES = 1 << 20,
    MOST_AT_ONCE = 1 << 17
};

int64_t program_usual_allowance(const Layout *layout, int64_t rows)
{
    if (layout->is_custom)
        return MOST_CUSTOM_SCRATCH;
    return larger(LEAST_SCRATCH, rows * layout->row_bytes / DATA_PER_SCRATCH);
}

/* The places for chunks in a table, enough for any sample too. */
static int64_t chunk_places(const Holding *holding)
{
    if (holding->is_spread)
        return (int64_t)(holding->end_band - holding->first_band) * holding->view.band_chunks;
    return view_most_places(&holding->view);
}

static bool can_prune(const Program *program)
{
    return cost_can_be_pruned(program->cost) && !program->holding.is_spread;
}

static void take_sample(Program *program)
{
    const Layout *layout = &program->code->layout;
    const Holding *holding = &program->holding;
    StarlingTallies *tallies = &program->launch.tallies;
    Arena *arena = &program->fixed;
    program->ledger = ledger_plan(program->cost, layout, holding->view.rows);
    *tallies = (StarlingTallies){.capacity = program->ledger.capacity,
                                 .first_row = holding_first_row(holding),
                                 .stride = program->ledger.stride};
    if (!tallies->stride)
        return;
    tallies->sample_rows = (holding_end_row(holding) - tallies->first_row) / tallies->stride;
    tallies->sample_columns = arena_take(arena, sizeof program->sample_columns, DEVICE_MEMORY);
    for (int i = 0; i < layout->column_count; i++) {
        const int64_t bytes = padded_bytes(tallies->sample_rows, layout->column_bytes[i]);
        program->sample_columns[i] = arena_take(arena, bytes, DEVICE_MEMORY);
        arena_zero(arena, (char *)program->sample_columns[i], bytes);
    }
}

/* The kernel is brief, so it reads and writes the host's memory in place. */
static void take_constraints(Program *program)
{
    const Layout *layout = &program->code->layout;
    const int64_t totals = layout->given_count * (int64_t)sizeof(double),
                  values = constraint_numbers(layout) * (int64_t)sizeof(double);
    const int64_t count = CONSTRAINT_BYTES / (point_bytes(layout) + totals + values) + 1;
    program->constraints.count = (int)count;
    program->constraints.points =
        arena_take(&program->fixed, count * point_bytes(layout), VISIBLE_MEMORY);
    program->constraints.totals = arena_take(&program->fixed, count * totals, VISIBLE_MEMORY);
    program->constraints.values = arena_take(&program->fixed, count * values, VISIBLE_MEMORY);
}

static void take_fixed(Program *program)
{
    const Layout *layout = &program->code->layout;
    if (layout->relation_count)
        take_constraints(program);
    if (layout->has_residuals)
        jacobians_take(program);
    if (!is_scanned(layout))
        return;
    Arena *arena = &program->fixed;
    int64_t chunks = view_most_places(&program->holding.view);
    int64_t total_bytes = layout->total_count * (int64_t)sizeof(double);
    program->all.sizes = arena_take(arena, total_bytes, DEVICE_MEMORY);
    program->sample.sizes = arena_take(arena, total_bytes, DEVICE_MEMORY);
    program->launch.selected = arena_take(arena, total_bytes * chunks, VISIBLE_MEMORY);
    program->launch.negative_seen = arena_take(arena, sizeof(int), VISIBLE_MEMORY);
    if (can_prune(program)) {
        program->order = arena_take(arena, chunks * (int64_t)sizeof(int), DEVICE_MEMORY);
        program->rank = arena_take(arena, chunks * (int64_t)sizeof(int), DEVICE_MEMORY);
        program->host_order = arena_take(arena, 2 * chunks * (int64_t)sizeof(int), HOST_MEMORY);
    }
    take_sample(program);
    const int64_t buffer_bytes = feed_buffer_bytes(layout, &program->holding);
    for (int i = 0; buffer_bytes && i < 2; i++) {
        program->buffers[i] = arena_take(arena, buffer_bytes, DEVICE_MEMORY);
        arena_zero(arena, program->buffers[i], buffer_bytes);
    }
}

int program_hold(Program *program, const Holding *holding, int64_t allowance, starling_error *error)
{
    program->holding = *holding;
    program->allowance = allowance;
    program->all.view = program->launch.view = holding->view;
    program->fixed.error = error;
    take_fixed(program);
    return program->fixed.status;
}

typedef struct PointNeeds {
    int64_t inputs, partials, band_sums, active;
    int64_t windows, words, kept_counts, kept, given;
    int64_t scratch;
} PointNeeds;

static PointNeeds needs_of(const Program *program)
{
    const Layout *layout = &program->code->layout;
    const int64_t total_bytes = layout->total_count * (int64_t)sizeof(double);
    if (!is_scanned(layout))
        return (PointNeeds){.scratch = program->cost->custom.scratch_bytes};
    const Holding *holding = &program->holding;
    const int size = real_bytes(layout->precision);
    PointNeeds needs = {
        layout->is_prepared ? layout->input_pitch * size : 0, chunk_places(holding) * total_bytes,
        holding->is_spread || holding->may_read_part ? holding->view.bands * total_bytes : 0,
        .active = can_prune(program) || layout->tally_words ? sizeof(int) : 0};
    if (layout->tally_words) {
        needs.windows = layout->total_count * (int64_t)sizeof(StarlingWindow);
        needs.words = layout->tally_words * (int64_t)sizeof *program->ledger.words;
        needs.kept_counts = total_bytes;
        needs.kept = (int64_t)layout->ranked_count * program->ledger.capacity * size;
        needs.given = layout->given_count * (int64_t)sizeof(double);
    }
    return needs;
}

/* The numbers that come back for a point. */
static int results_of(const Cost *cost)
{
    return (int)larger(cost->custom.blocks, 1) + cost->total_count;
}

/* A batch too large for the allowance goes through in waves. */
static int capacity_for(const Program *program, int64_t count)
{
    PointNeeds needs = needs_of(program);
    int64_t each = point_bytes(&program->code->layout) + needs.inputs + needs.partials +
                   needs.band_sums + needs.active + needs.windows + needs.words +
                   needs.kept_counts + needs.kept + needs.given + needs.scratch +
                   (results_of(program->cost) - 1) * (int64_t)sizeof(double);
    return (int)smaller(larger(count, is_scanned(&program->code->layout) ? MOST_PER_THREAD : 1),
                        smaller(power_of_two_below(program->allowance / each), MOST_AT_ONCE));
}

static void *take_each(Program *program, int64_t bytes)
{
    return bytes ? arena_take(&program->scratch, program->capacity * bytes, DEVICE_MEMORY) : NULL;
}

static void take_scratch(Program *program, Workload workload)
{
    const Layout *layout = &program->code->layout;
    Arena *arena = &program->scratch;
    if (workload.is_resident) {
        share_take(&program->share, program->code, workload.count, arena);
        return;
    }
    const int64_t capacity = program->capacity = capacity_for(program, workload.count);
    StarlingRowLaunch *launch = &program->launch;
    PointNeeds needs = needs_of(program);
    launch->points = program->points = take_each(program, point_bytes(layout));
    launch->inputs = needs.inputs ? take_each(program, needs.inputs) : program->points;
    program->partials = take_each(program, needs.partials);
    launch->band_sums = take_each(program, needs.band_sums);
    program->active = take_each(program, needs.active);
    launch->tallies.windows = take_each(program, needs.windows);
    launch->tallies.words = take_each(program, needs.words);
    launch->tallies.kept_counts = take_each(program, needs.kept_counts);
    launch->tallies.kept = take_each(program, needs.kept);
    launch->tallies.given = take_each(program, needs.given);
    program->custom_scratch = take_each(program, needs.scratch);
    if (layout->tally_words)
        ledger_take_memory(&program->ledger, capacity, arena);
    launch->results = arena_take(
        arena, capacity * results_of(program->cost) * (int64_t)sizeof(double), VISIBLE_MEMORY);
    program->host_active = arena_take(arena, capacity * (int64_t)sizeof(int), HOST_MEMORY);
    program->bounds = arena_take(arena, capacity * (int64_t)sizeof(double), HOST_MEMORY);
}

void program_drop_scratch(Program *program)
{
    arena_clear(&program->scratch);
    program->capacity = 0;
}

int program_reserve(Program *program, Workload workload, starling_error *error)
{
    program_drop_scratch(program);
    program->scratch.error = error;
    take_scratch(program, workload);
    return program->scratch.status;
}

Footprint program_footprint(const Cost *cost, const Layout *layout, const Holding *holding,
                            int64_t allowance, Workload workload)
{
    Code code = {.layout = *layout};
    Program program = {.code = &code, .cost = cost, .holding = *holding, .allowance = allowance};
    take_fixed(&program);
    take_scratch(&program, workload);
    return (Footprint){program.fixed.bytes + program.scratch.bytes,
                       program.fixed.reserved + program.scratch.reserved + cost->custom.own_bytes};
}
