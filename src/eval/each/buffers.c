#include "eval/program.h"

#include <stdlib.h>

/* The parts of the scratch limit, in sixteenths. */
enum {
    FOR_ROWS = 4,
    FOR_STARTS = 1,
    FOR_PROBLEMS = 3,
    FOR_ATTEMPTS = 3,
    FOR_THREADS = 5,
    PARTS = 16
};

enum {
    MOST_CPU_BYTES = 64 << 20,
    MOST_ATTEMPTS = 1 << 22,
    THREADS_A_MULTIPROCESSOR = STARLING_EACH_THREADS * STARLING_EACH_BLOCKS,
    LARGEST_ROUND = 2
};

/* A copy on the device. */
static void *send(Program *program, const void *from, int64_t bytes)
{
    Arena *arena = &program->scratch;
    void *to = bytes ? arena_take(arena, bytes, DEVICE_MEMORY) : NULL;
    if (to)
        arena->status = device_copy(program->device, to, from, bytes, arena->error);
    return to;
}

/* The axes point to their listed values, so they are sent once those are. */
static const Axis *send_axes(Program *program, const EachPlan *plan)
{
    Axis axes[MOST_EACH_COORDINATES];
    for (int i = 0; i < plan->shape.axes; i++) {
        const Axis *own = &plan->axes[i];
        axes[i] = *own;
        axes[i].values =
            i && own->values == own[-1].values
                ? axes[i - 1].values
                : send(program, own->values, own->variable->value_count * (int64_t)sizeof(double));
    }
    return send(program, axes, plan->shape.axes * (int64_t)sizeof *axes);
}

static EachPlan send_plan(Program *program, EachPlan plan)
{
    const int64_t axes = plan.shape.axes;
    plan.axes = send_axes(program, &plan);
    plan.box.coordinates = send(program, plan.box.coordinates, axes * (int64_t)sizeof(Coordinate));
    plan.box.is_equality = send(program, plan.box.is_equality, plan.shape.relation_count);
    plan.blank = send(program, plan.blank, each_point_bytes(plan.shape));
    plan.starts = send(program, plan.starts, plan.start_count * axes * (int64_t)sizeof(double));
    return plan;
}

static void take_columns(Program *program, int64_t limit, int64_t starts_limit)
{
    EachBuffers *buffers = &program->each;
    const Groups *groups = &buffers->problems->groups;
    const Layout *layout = program->layout;
    StarlingGroupColumns *columns = &buffers->launch.columns;
    int64_t row_bytes = 1;
    for (int i = 0; i < layout->column_count; i++)
        row_bytes += groups->is_common[i] ? 0 : layout->column_bytes[i];
    buffers->most_rows =
        larger(smaller(limit / row_bytes, groups->starts[groups->count]), groups->longest);
    buffers->holds_all_rows = program->target.processor == PROCESSOR_GPU &&
                              buffers->most_rows >= groups->starts[groups->count] &&
                              groups->count * (int64_t)sizeof(int64_t) <= starts_limit;
    for (int i = 0; i < layout->column_count; i++) {
        const bool is_common = groups->is_common[i];
        columns->is_common[i] = is_common;
        const int64_t bytes =
            ((is_common ? groups->longest : buffers->most_rows) + STARLING_GROUP_PADDING) *
            layout->column_bytes[i];
        columns->at[i] = is_common ? send(program, groups->columns[i], bytes)
                                   : arena_take(&program->scratch, bytes, DEVICE_MEMORY);
    }
    for (int i = 0; i < program->cost->total_count; i++)
        columns->fractions[i] = program->cost->totals[i].fraction;
}

static void take_for_problems(Program *program, int64_t limit)
{
    EachBuffers *buffers = &program->each;
    EachLaunch *launch = &buffers->launch;
    const StarlingEachShape shape = launch->plan.shape;
    const int64_t each = each_best_bytes(shape) + each_result_bytes(shape) +
                         each_result_bytes(shape) / GATHERED_ONE_IN +
                         (int64_t)(sizeof(int64_t) + COUNT_OF(buffers->lists) * sizeof(int));
    const int64_t count = buffers->most_problems =
        larger(smaller(limit / each, buffers->problems->groups.count), 1);
    Arena *arena = &program->scratch;
    const int64_t held = buffers->holds_all_rows ? buffers->problems->groups.count : count;
    buffers->row_starts = arena_take(arena, (held + 1) * (int64_t)sizeof(int64_t), DEVICE_MEMORY);
    launch->evaluations = arena_take(arena, sizeof *launch->evaluations, DEVICE_MEMORY);
    launch->bests = arena_take(arena, count * each_best_bytes(shape), DEVICE_MEMORY);
    launch->results = arena_take(arena, count * each_result_bytes(shape), DEVICE_MEMORY);
    launch->gathered = arena_take(
        arena, divide_up(count, GATHERED_ONE_IN) * each_result_bytes(shape), DEVICE_MEMORY);
    for (int i = 0; i < COUNT_OF(buffers->lists); i++)
        buffers->lists[i] = arena_take(arena, (count + 1) * (int64_t)sizeof(int), DEVICE_MEMORY);
}

static void take_for_attempts(Program *program, int64_t limit)
{
    EachBuffers *buffers = &program->each;
    const EachPlan *plan = &buffers->launch.plan;
    const int64_t bytes = each_best_bytes(plan->shape);
    const int64_t least = each_round_attempts(plan->effort, LARGEST_ROUND);
    buffers->most_attempts = larger(
        smaller(smaller(limit / bytes, MOST_ATTEMPTS), least * buffers->most_problems), least);
    buffers->launch.attempts =
        arena_take(&program->scratch, buffers->most_attempts * bytes, DEVICE_MEMORY);
}

/* Few problems come to the last rounds, so those may have fewer threads. */
static void take_for_threads(Program *program, const Card *card, int64_t limit)
{
    EachLaunch *launch = &program->each.launch;
    const StarlingEachShape shape = launch->plan.shape;
    const int64_t block_bytes = STARLING_EACH_THREADS * each_round_bytes(shape, 0);
    const int64_t threads = smaller((int64_t)card->multiprocessors * THREADS_A_MULTIPROCESSOR,
                                    program->each.most_attempts);
    launch->scratch_bytes = larger(
        block_bytes * smaller(limit / block_bytes, divide_up(threads, STARLING_EACH_THREADS)),
        STARLING_EACH_THREADS * each_round_bytes(shape, LAST_GROWING_ROUND));
    launch->scratch = arena_take(&program->scratch, launch->scratch_bytes, DEVICE_MEMORY);
}

/* A CPU's threads have their memory with the code. */
void each_take_memory(Program *program, const EachProblems *problems, const Card *card)
{
    const bool has_gpu = program->target.processor == PROCESSOR_GPU;
    const int64_t part = (has_gpu ? program->scratch_limit : MOST_CPU_BYTES) / PARTS;
    program->each = (EachBuffers){problems, .launch = {send_plan(program, problems->plan)}};
    take_columns(program, FOR_ROWS * part, FOR_STARTS * part);
    take_for_problems(program, FOR_PROBLEMS * part);
    take_for_attempts(program, FOR_ATTEMPTS * part);
    if (has_gpu)
        take_for_threads(program, card, FOR_THREADS * part);
}

int each_send_rows(Program *program, Range range, starling_error *error)
{
    const Groups *groups = &program->each.problems->groups;
    EachLaunch *launch = &program->each.launch;
    const int64_t *starts = groups->starts + range.first;
    launch->first_row = starts[0];
    for (int i = 0; i < program->layout->column_count; i++) {
        const int64_t bytes = program->layout->column_bytes[i];
        const int64_t length = (starts[range.count] - starts[0] + STARLING_GROUP_PADDING) * bytes;
        if (groups->is_common[i])
            continue;
        TRY(device_copy(program->device, launch->columns.at[i],
                        groups->columns[i] + starts[0] * bytes, length, error));
        program->device->uploaded_bytes += length;
    }
    return program_copy(program, program->each.row_starts, starts, range.count + 1, sizeof *starts,
                        error);
}

int each_fetch_results(Program *program, int64_t count, char *results, starling_error *error)
{
    const EachLaunch *launch = &program->each.launch;
    return device_fetch_meanwhile(program->device, results, launch->results,
                                  count * each_result_bytes(launch->plan.shape), error);
}

int each_fetch_gathered(Program *program, const int *problems, int count, char *results,
                        starling_error *error)
{
    enum { PREFETCHED = 16 };
    const EachLaunch *launch = &program->each.launch;
    const int64_t bytes = each_result_bytes(launch->plan.shape);
    char *gathered = malloc((size_t)count * ((size_t)bytes + sizeof(int)));
    if (!gathered)
        return NO_MEMORY(error);
    int *places = (int *)(gathered + count * bytes);
    int status =
        device_fetch_meanwhile(program->device, gathered, launch->gathered, count * bytes, error);
    if (!status)
        status = device_fetch_meanwhile(program->device, places, problems,
                                        count * (int64_t)sizeof(int), error);
    for (int i = 0; !status && i < count; i++) {
        __builtin_prefetch(results + places[smaller(i + PREFETCHED, count - 1)] * bytes, 1);
        memcpy(results + places[i] * bytes, gathered + i * bytes, (size_t)bytes);
    }
    free(gathered);
    return status;
}
