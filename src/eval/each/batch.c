#include "base/clock.h"
#include "eval/problem.h"

/* A device then lets the caller look at the clock and at signals. */
static const double TURN_SECONDS = 0.25;

/* The rows of the attempts in one launch, which keeps that short where the groups are long. */
static const int64_t LAUNCH_ROWS[] = {[PROCESSOR_CPU] = 1 << 22, [PROCESSOR_GPU] = 1 << 28};

static int run(Program *program, EachStep step, int64_t items, starling_error *error)
{
    EachLaunch *launch = &program->each.launch;
    launch->first = 0;
    launch->end = (int)items;
    return program->device->backend->run_each(program->active->code, step, launch, error);
}

/* Takes as many of the problems that are left as there is room for. */
static Range next_sub_batch(const EachBuffers *buffers, Range *left)
{
    const int64_t *starts = buffers->problems->groups.starts + left->first;
    int64_t low = 1, high = smaller(left->count, buffers->most_problems);
    while (low < high) {
        const int64_t middle = (low + high + 1) / 2;
        if (starts[middle] - starts[0] <= buffers->most_rows)
            low = middle;
        else
            high = middle - 1;
    }
    *left = (Range){left->first + low, left->count - low};
    return (Range){left->first - low, low};
}

/* A round reads its own list and writes the next, while the one before serves to fetch results. */
static int *list_of(const EachBuffers *buffers, int round)
{
    return buffers->lists[round % COUNT_OF(buffers->lists)];
}

/* Has the kernels list the problems of `round`. */
static int begin_list(Program *program, int round, starling_error *error)
{
    int *list = program->each.launch.next = list_of(&program->each, round);
    return device_clear(program->device, list, sizeof *list, error);
}

static bool are_gathered(const EachProgress *progress)
{
    return progress->unfetched <= progress->sub_batch.count / GATHERED_ONE_IN;
}

static int gather_results(Program *program, starling_error *error)
{
    const EachProgress *progress = &program->each_progress;
    program->each.launch.active = list_of(&program->each, progress->round - 1) + 1;
    TRY(run(program, EACH_GATHER, progress->unfetched, error));
    return device_wait(program->device, error);
}

/* Fetches what the rounds before this one have concluded, while this one may be running. */
static int fetch_results(Program *program, char *results, starling_error *error)
{
    EachProgress *progress = &program->each_progress;
    char *own =
        results + progress->sub_batch.first * each_result_bytes(program->each.launch.plan.shape);
    TRY(are_gathered(progress)
            ? each_fetch_gathered(program, list_of(&program->each, progress->round - 1) + 1,
                                  progress->unfetched, own, error)
            : each_fetch_results(program, progress->sub_batch.count, own, error));
    progress->unfetched = progress->active;
    return 0;
}

static int begin_round(Program *program, int round, starling_error *error)
{
    EachProgress *progress = &program->each_progress;
    progress->round = program->each.launch.round = round;
    progress->judged = 0;
    TRY(program_fetch(program, &progress->active, list_of(&program->each, round), sizeof(int),
                      error));
    if (are_gathered(progress))
        TRY(gather_results(program, error));
    return begin_list(program, round + 1, error);
}

static int begin_sub_batch(Program *program, starling_error *error)
{
    EachProgress *progress = &program->each_progress;
    progress->sub_batch = next_sub_batch(&program->each, &progress->left);
    const Range range = progress->sub_batch;
    if (!program->each.holds_all_rows)
        TRY(each_send_rows(program, range, error));
    program->each.launch.row_starts =
        program->each.row_starts + (program->each.holds_all_rows ? range.first : 0);
    progress->unfetched = (int)range.count;
    TRY(device_clear(program->device, program->each.launch.evaluations, sizeof(long long), error));
    TRY(begin_list(program, 0, error));
    TRY(run(program, EACH_BEGIN, progress->sub_batch.count, error));
    return begin_round(program, 0, error);
}

/* Takes some of the active problems through the round. */
static int search_some(Program *program, char *results, starling_error *error)
{
    EachBuffers *buffers = &program->each;
    EachProgress *progress = &program->each_progress;
    const Range range = progress->sub_batch;
    const int64_t *starts = buffers->problems->groups.starts + range.first;
    const int64_t attempts = each_round_attempts(buffers->launch.plan.effort, progress->round);
    const int64_t most_attempts = smaller(
        buffers->most_attempts, LAUNCH_ROWS[program->target.processor] /
                                    divide_up(starts[range.count] - starts[0], range.count));
    const int64_t count =
        smaller(progress->active - progress->judged, larger(most_attempts / attempts, 1));
    buffers->launch.active = list_of(buffers, progress->round) + 1 + progress->judged;
    buffers->launch.active_count = (int)count;
    TRY(run(program, EACH_EXPLORE, count * attempts / STRATA, error));
    TRY(run(program, EACH_POLISH, count * attempts, error));
    TRY(run(program, EACH_JUDGE, count, error));
    if (progress->round && !progress->judged)
        TRY(fetch_results(program, results, error));
    progress->judged += (int)count;
    return progress->judged < progress->active ? device_wait(program->device, error)
                                               : begin_round(program, progress->round + 1, error);
}

static int end_sub_batch(Program *program, char *results, starling_error *error)
{
    TRY(fetch_results(program, results, error));
    program->each_progress.sub_batch.count = 0;
    int64_t evaluations = 0;
    TRY(device_copy(program->device, &evaluations, program->each.launch.evaluations,
                    sizeof evaluations, error));
    TRY(device_wait(program->device, error));
    program->each_progress.evaluations += evaluations;
    program->usage->evaluations += evaluations;
    return 0;
}

static bool has_work(const EachProgress *progress)
{
    return progress->left.count || progress->sub_batch.count;
}

static int take_turn(ActiveDevice *active, void *results, starling_error *error)
{
    Program *program = active->work;
    const EachProgress *progress = &program->each_progress;
    for (const double end = clock_seconds() + TURN_SECONDS;
         has_work(progress) && clock_seconds() < end;)
        TRY(!progress->sub_batch.count ? begin_sub_batch(program, error)
            : progress->active         ? search_some(program, results, error)
                                       : end_sub_batch(program, results, error));
    return 0;
}

/* The problems that begin within some `work`. */
static Range problems_of(const Groups *groups, Range work)
{
    const int64_t first = groups_after_work(groups, work.first);
    return (Range){first, groups_after_work(groups, work.first + work.count) - first};
}

/* It is the work that is divided, since groups differ in length. */
static void divide(Problem *problem, Range problems)
{
    const Groups *groups = &problem->each.groups;
    Partitioner *partitioner = &problem->partitioner;
    Balancer *balancer = &partitioner->balancers.devices[WORK_PROBLEMS];
    if (!balancer->total)
        balancer_assume(balancer, problem->each.first_parts);
    const int64_t before = groups_work_before(groups, problems.first);
    Range own =
        partition_ranks(partitioner, WORK_PROBLEMS,
                        groups_work_before(groups, problems.first + problems.count) - before);
    own.first += before;
    partition_devices(partitioner, WORK_PROBLEMS, own);
    partitioner->own = problems_of(groups, own);
    partitioner->own.first -= problems.first;
    for (int i = 0; i < problem->deployment.count; i++) {
        const Range part = problems_of(groups, partitioner->parts[i]);
        problem->programs[i].each_progress = (EachProgress){.left = part};
        partitioner->shares[i] = part.count;
    }
}

int each_search_batch(Problem *problem, EachBatch *batch, starling_error *error)
{
    Partitioner *partitioner = &problem->partitioner;
    if (!batch->has_begun)
        divide(problem, batch->problems);
    batch->has_begun = true;
    TRY(problem_compute_parts(problem, take_turn, batch->results, error));
    bool is_left = false;
    double evaluations = 0;
    for (int i = 0; i < problem->deployment.count; i++) {
        is_left |= has_work(&problem->programs[i].each_progress);
        evaluations += (double)problem->programs[i].each_progress.evaluations;
    }
    TRY(cluster_any(problem->pool->cluster, &is_left, error));
    if (is_left)
        return 0;
    TRY(cluster_sum(problem->pool->cluster, &evaluations, error));
    batch->evaluations = (int64_t)evaluations;
    batch->is_done = true;
    const int64_t bytes = each_result_bytes(problem->each.plan.shape);
    return partition_end_turns(partitioner, batch->results + batch->problems.first * bytes, bytes,
                               error);
}
