#include "eval/program.h"

#include "eval/constraints.h"

/* A launch over rows can be cut only between chunks, so under a watchdog it has few points. */
enum { LARGEST_CAPACITY = 1 << 17, WATCHDOG_CAPACITY = 1 << 10 };

static void take_fixed(Program *program)
{
    if (has_constraint_kernel(program->layout))
        constraints_take_memory(program);
    if (program->layout->derivatives.has_gradient)
        adjoints_take_memory(program);
    if (!is_scanned(program->layout))
        return;
    band_sums_take_memory(program);
    scan_take_memory(program);
    pruning_take_memory(program);
    tallies_take_memory(program);
    streaming_take_memory(program);
    island_rows_take_memory(program);
}

void *program_take_per_point(Program *program, int64_t bytes)
{
    program->bytes_per_point += bytes;
    return bytes ? arena_take(&program->scratch, program->capacity * bytes, DEVICE_MEMORY) : NULL;
}

static void take_for_points(Program *program, int capacity)
{
    const Cost *cost = program->cost;
    const int64_t result_bytes =
        (larger(cost->custom.blocks, 1) + cost->total_count) * (int64_t)sizeof(double);
    program->capacity = capacity;
    program->bytes_per_point = result_bytes - (int64_t)sizeof(double);
    program->points = program_take_per_point(program, point_bytes(program->layout));
    program->results = arena_take(&program->scratch, capacity * result_bytes, VISIBLE_MEMORY);
    program->custom.scratch = program_take_per_point(program, cost->custom.scratch_bytes);
    if (!is_scanned(program->layout))
        return;
    scan_take_scratch(program);
    pruning_take_scratch(program);
    tallies_take_scratch(program);
}

/* A request that is too large for the scratch limit goes through in several sub-batches. */
static void take_scratch(Program *program, const DevicePlan *device, Workload workload)
{
    const Card *card = device->card;
    program->workload = workload;
    if (workload.each.problems) {
        each_take_memory(program, workload.each.problems, card);
        return;
    }
    if (workload.pso_runs) {
        pso_replica_take_memory(program);
        take_for_points(program, 1); /* for comparing the runs' best points */
        return;
    }
    if (workload.is_resident) {
        swarm_shard_take_memory(program, workload.count);
        return;
    }
    if (workload.islands.axes && program->layout->islands.axes)
        islands_take_memory(program, device);
    if (is_scanned(program->layout)) {
        row_lists_take_memory(program, subsets_are_wanted(program), program->tallies.sample_rows);
        subsets_take_memory(program);
    }
    Program trial = *program;
    trial.scratch = (Arena){0};
    take_for_points(&trial, 1);
    const int64_t wanted =
        larger(workload.count, is_scanned(program->layout) ? most_copies(program->layout) : 1);
    const int64_t most = power_of_two_below(program->scratch_limit / trial.bytes_per_point);
    const int largest =
        card->has_watchdog && is_scanned(program->layout) ? WATCHDOG_CAPACITY : LARGEST_CAPACITY;
    take_for_points(program, (int)smaller(wanted, smaller(most, largest)));
}

Footprint program_footprint(const Cost *cost, const Layout *layout, const DevicePlan *device,
                            Workload workload)
{
    Program program = {cost,
                       layout,
                       &device->shard,
                       device->scratch_limit,
                       device->subset_limit,
                       .target = device->card->target};
    take_fixed(&program);
    take_scratch(&program, device, workload);
    return (Footprint){program.fixed.bytes + program.scratch.bytes,
                       program.fixed.reserved + program.scratch.reserved + cost->custom.own_bytes};
}

int program_resize(ActiveDevice *active, void *context, starling_error *error)
{
    (void)context;
    Program *program = active->work;
    arena_clear(&program->scratch);
    program->scratch = (Arena){program->device, .error = error};
    take_scratch(program, active->plan, active->deployment->plan.workload);
    return program->scratch.status;
}

int program_allocate(ActiveDevice *active, void *context, starling_error *error)
{
    Program *program = active->work;
    Device *device = active->home->device;
    *program = (Program){active->deployment->cost,
                         active->deployment->layout,
                         &active->plan->shard,
                         active->plan->scratch_limit,
                         active->plan->subset_limit,
                         active->home->card.target,
                         active,
                         device,
                         program->usage,
                         .fixed = {device, error}};
    take_fixed(program);
    TRY(program->fixed.status);
    return program_resize(active, context, error);
}

void program_release(void *work)
{
    Program *program = work;
    custom_close(program);
    arena_clear(&program->scratch);
    arena_clear(&program->fixed);
}

int program_send_points(Program *program, const SubBatch *batch, starling_error *error)
{
    const int64_t bytes = point_bytes(program->layout);
    return device_copy(program->device, program->points,
                       (const char *)batch->request->points + batch->first * bytes,
                       batch->count * bytes, error);
}
