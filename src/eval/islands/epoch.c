#include "eval/islands/epoch.h"

#include "base/clock.h"
#include "eval/islands/layout.h"
#include "eval/problem.h"

/* A device then lets the caller look at the clock and at signals. A launch aims at half of it. */
static const double TURN_SECONDS = 0.25, WATCHDOG_TURN_SECONDS = 0.04;
enum { TURNS_A_DEADLINE = 8, STEP_GROWTH = 64, MOST_STEPS = 4096 };

static double turn_seconds(const Program *program)
{
    const double deadline = program->cost->deadline_seconds;
    const double usual =
        program->active->home->card.has_watchdog ? WATCHDOG_TURN_SECONDS : TURN_SECONDS;
    return deadline ? fmin(deadline / TURNS_A_DEADLINE, usual) : usual;
}

static int send_epoch(Program *program, const Epoch *epoch, starling_error *error)
{
    const Layout *layout = program->layout;
    IslandBuffers *buffers = &program->islands;
    IslandLaunch *launch = &buffers->launch;
    TRY(device_copy(program->device, launch->blank, epoch->blank, point_bytes(layout), error));
    const unsigned long long most_steps = (unsigned long long)epoch->most_steps;
    TRY(device_copy(program->device, launch->last_step, &most_steps, sizeof most_steps, error));
    TRY(device_rules_send(program, &buffers->rules, epoch->rules, error));
    launch->rules = buffers->rules.rules;
    launch->sign = cost_sign(program->cost);
    launch->target = epoch->target;
    launch->epoch = epoch->number;
    launch->most_steps = epoch->most_steps;
    launch->task_bytes = layout->islands.task_bytes[epoch->kind];
    launch->rows = (int)program->shard->view.rows;
    for (int i = 0; i < layout->column_count; i++)
        launch->columns.at[i] =
            (const unsigned char *)(program->shard->is_spread ? program->island_rows.columns[i]
                                                              : program->active->origins[i].device);
    for (int i = 0; i < program->cost->total_count; i++)
        launch->columns.fractions[i] = program->cost->totals[i].fraction;
    return 0;
}

static int begin_wave(Program *program, const Epoch *epoch, starling_error *error)
{
    IslandBuffers *buffers = &program->islands;
    const Range left = buffers->left;
    const int64_t count = smaller(left.count, buffers->capacities[epoch->kind]);
    const int64_t bytes = bytes_of_island(program->layout);
    buffers->wave = (Range){left.first, count};
    buffers->left = (Range){left.first + count, left.count - count};
    buffers->launch.first = (int)left.first;
    buffers->launch.count = (int)count;
    return device_copy(program->device, buffers->launch.islands,
                       epoch->islands + left.first * bytes, count * bytes, error);
}

/* Makes one launch, and ends the wave if all its islands have ended. */
static int advance_wave(Program *program, const Epoch *epoch, starling_error *error)
{
    IslandBuffers *buffers = &program->islands;
    IslandLaunch *launch = &buffers->launch;
    const int64_t bytes = bytes_of_island(program->layout);
    char *islands = epoch->islands + buffers->wave.first * bytes;
    const double start = clock_seconds();
    launch->steps = buffers->steps[epoch->kind];
    TRY(program->device->backend->run_islands(program->active->code, epoch->kind, launch, error));
    TRY(program_fetch(program, islands, launch->islands, launch->count * bytes, error));
    bool goes_on = false;
    for (int i = 0; i < launch->count; i++)
        goes_on |= !((const Island *)(islands + i * bytes))->has_ended;
    const double growth = fmin(turn_seconds(program) / 2 / (clock_seconds() - start), STEP_GROWTH);
    if (goes_on || growth < 1)
        buffers->steps[epoch->kind] = (int)clamp(growth * launch->steps, 1, MOST_STEPS);
    buffers->wave.count *= goes_on;
    return 0;
}

static bool has_work(const IslandBuffers *buffers)
{
    return buffers->left.count || buffers->wave.count;
}

static int take_turn(ActiveDevice *active, void *context, starling_error *error)
{
    const Epoch *epoch = context;
    Program *program = active->work;
    const double end = clock_seconds() + turn_seconds(program);
    if (!epoch->has_begun)
        TRY(send_epoch(program, epoch, error));
    for (bool has_time = true; has_time && has_work(&program->islands);
         has_time = clock_seconds() < end) {
        if (!program->islands.wave.count)
            TRY(begin_wave(program, epoch, error));
        TRY(advance_wave(program, epoch, error));
    }
    return 0;
}

/* Until they are measured, all waves are taken to last equally long. */
static int describe_waves(Problem *problem, IslandKind kind, WorkKind work, starling_error *error)
{
    Balancers *balancers = &problem->partitioner.balancers;
    Cluster *cluster = problem->pool->cluster;
    double waves[MOST_RANKS], sum = 0;
    for (int i = 0; i < problem->deployment.count; i++)
        sum += waves[i] = problem->programs[i].islands.capacities[kind];
    balancer_assume(&balancers->devices[work], waves);
    balancer_set_waves(&balancers->devices[work], waves);
    TRY(cluster_tell(cluster, sum, error));
    for (int rank = 0; rank < cluster->link.size; rank++)
        waves[rank] = cluster->headers[rank].value;
    balancer_assume(&balancers->ranks[work], waves);
    balancer_set_waves(&balancers->ranks[work], waves);
    return 0;
}

static int divide(Problem *problem, const Epoch *epoch, starling_error *error)
{
    Partitioner *partitioner = &problem->partitioner;
    const WorkKind work = epoch->kind == SWARM_ISLANDS ? WORK_SWARM_ISLANDS : WORK_HOP_ISLANDS;
    if (!partitioner->balancers.ranks[work].total)
        TRY(describe_waves(problem, epoch->kind, work, error));
    partition_devices(partitioner, work, partition_ranks(partitioner, work, epoch->count));
    for (int i = 0; i < problem->deployment.count; i++) {
        problem->programs[i].islands.left = partitioner->parts[i];
        problem->programs[i].islands.wave.count = 0;
    }
    return 0;
}

static Island *island_at(const Problem *problem, const Epoch *epoch, int64_t number)
{
    return (Island *)(epoch->islands + number * bytes_of_island(problem->layout));
}

/* How far the other islands came beyond the first at the target depends on timing, so that is
 * undone.
 */
static void keep_first_at_target(const Problem *problem, Epoch *epoch)
{
    int last = INT32_MAX;
    for (int i = 0; i < epoch->count; i++)
        if (island_at(problem, epoch, i)->steps &&
            island_is_at_target(island_at(problem, epoch, i)->score, epoch->target))
            last = (int)smaller(last, island_at(problem, epoch, i)->steps);
    epoch->is_at_target = last < INT32_MAX;
    for (int i = 0; epoch->is_at_target && i < epoch->count; i++) {
        Island *island = island_at(problem, epoch, i);
        if (island->steps < last ||
            (island->steps == last && island_is_at_target(island->score, epoch->target)))
            continue;
        *island = (Island){NO_SCORE, island->rival, island->evaluations / island->steps * last,
                           .steps = last, .has_ended = true};
    }
}

static int conclude(Problem *problem, Epoch *epoch, starling_error *error)
{
    Partitioner *partitioner = &problem->partitioner;
    TRY(partition_end_turns(partitioner, epoch->islands, bytes_of_island(problem->layout), error));
    keep_first_at_target(problem, epoch);
    for (int i = 0; i < problem->deployment.count; i++) {
        const Range part = partitioner->parts[i];
        int64_t evaluations = 0;
        for (int64_t k = part.first; k < part.first + part.count; k++)
            evaluations += island_at(problem, epoch, k)->evaluations;
        partitioner->usage[i].evaluations += evaluations;
        partitioner->usage[i].rows_read +=
            (double)evaluations * problem->programs[i].islands.launch.rows;
    }
    epoch->is_done = true;
    return 0;
}

int islands_run_epoch(Problem *problem, Epoch *epoch, starling_error *error)
{
    if (epoch->must_end)
        return conclude(problem, epoch, error);
    if (!epoch->has_begun)
        TRY(divide(problem, epoch, error));
    TRY(problem_compute_parts(problem, take_turn, epoch, error));
    epoch->has_begun = true;
    bool is_left = false;
    for (int i = 0; i < problem->deployment.count; i++)
        is_left |= has_work(&problem->programs[i].islands);
    TRY(cluster_any(problem->pool->cluster, &is_left, error));
    return is_left ? 0 : conclude(problem, epoch, error);
}
