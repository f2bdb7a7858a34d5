#include "eval/upload.h"

#include "base/clock.h"
#include "base/hash.h"
#include "eval/custom.h"
#include "eval/loading.h"
#include "eval/replicas.h"
#include "eval/row_parallel.h"
#include "eval/sub_batch.h"
#include "eval/tables.h"
#include "model/points.h"

#include <math.h>
#include <stdlib.h>

enum { BANDS_PER_PROBED = 32, PROBE_ROUNDS = 3 };

static int first_alike(const Pool *pool, int member)
{
    const Target wanted = pool->members[member].card.target;
    int other = 0;
    while (pool->members[other].card.target.processor != wanted.processor ||
           pool->members[other].card.target.architecture != wanted.architecture)
        other++;
    return other;
}

const Text *settle_binary(const Problem *problem, int member)
{
    return &problem->binaries[first_alike(problem->pool, member)];
}

static int check_processor(const Cost *cost, const DeviceName *name, starling_error *error)
{
    const char *key = cost->cuda ? "cost.cuda" : cost->plugin;
    starling_error why_not = {0};
    if (name->processor == PROCESSOR_GPU)
        return !cost->plugin || cost->custom.entry->processors & STARLING_ON_GPU
                   ? 0
                   : FAIL(error, STARLING_NO_RESOURCE, "%s runs only on CPUs, not on %s", key,
                          name->text);
    if (cost_runs_on_cpus(cost))
        return 0;
    const bool has_none = cuda_count(&(int){0}, &why_not);
    return FAIL(error, STARLING_NO_RESOURCE, "%s runs only on GPUs, not on %s%s%s", key, name->text,
                has_none ? ". There is none: " : "", why_not.message);
}

int settle_compile(Problem *problem, starling_error *error)
{
    const double start = clock_seconds();
    for (int seat = 0; seat < problem->seat_count; seat++) {
        Text *binary = &problem->binaries[first_alike(problem->pool, problem->members[seat])];
        TRY(check_processor(problem->cost, &problem_member(problem, seat)->name, error));
        if (!binary->length)
            TRY(compile(&problem->generated, problem_member(problem, seat)->card.target, binary,
                        error));
    }
    problem->compile_seconds += clock_seconds() - start;
    return 0;
}

static int open_member(void *context, int index, starling_error *error)
{
    Problem *problem = context;
    Member *member = &problem->pool->members[index];
    program_close(&problem->programs[index]);
    if (problem->seats[index] < 0)
        return 0;
    if (!member->device)
        TRY(device_open(&member->name, &member->device, error));
    return program_open(&problem->programs[index], member->device, problem->cost, &problem->layout,
                        settle_binary(problem, index), error);
}

int settle_open(Problem *problem, starling_error *error)
{
    const double start = clock_seconds();
    int status = pool_run(problem->pool, open_member, problem, error);
    problem->pool->open_seconds += clock_seconds() - start;
    return status;
}

static int reserve(Problem *problem, int seat, void *context, starling_error *error)
{
    (void)context;
    return program_reserve(problem_program(problem, seat), problem->plan.workload, error);
}

static int take(Problem *problem, int seat, void *context, starling_error *error)
{
    const Berth *berth = &problem->plan.berths[seat];
    TRY(program_hold(problem_program(problem, seat), &berth->holding, berth->allowance, error));
    TRY(reserve(problem, seat, context, error));
    TRY(tables_take(problem, problem->members[seat], error));
    return replicas_take(problem, problem->members[seat], error);
}

int settle_take(Problem *problem, starling_error *error)
{
    problem->streamed_bytes = 0;
    for (int seat = 0; seat < problem->seat_count; seat++) {
        Member *member = problem_member(problem, seat);
        const Holding *holding = &problem->plan.berths[seat].holding;
        const CardNeed need = plan_card_need(&problem->plan, seat);
        member->holding = *holding;
        member->device->limit = problem->pool->memory.limit;
        member->device->ceiling =
            problem->pool->memory.limit - need.context - need.local - member->unforeseen;
        problem->streamed_bytes +=
            (holding_end_row(holding) - holding_held_end_row(holding)) * problem->layout.row_bytes;
    }
    return problem_run(problem, take, NULL, error);
}

int settle_reserve(Problem *problem, Workload workload, starling_error *error)
{
    problem->plan.workload = workload;
    TRY(problem_run(problem, reserve, NULL, error));
    return crew_prepare(problem, error);
}

typedef struct Counting {
    Problem *problem;
    double by_seat[MOST_DEVICES][MOST_TOTALS], all[MOST_TOTALS];
} Counting;

static int count(Problem *problem, int seat, void *counting, starling_error *error)
{
    return program_count(problem_program(problem, seat), ((Counting *)counting)->by_seat[seat],
                         error);
}

static int start(Problem *problem, int seat, void *counting, starling_error *error)
{
    return program_start(problem_program(problem, seat), ((Counting *)counting)->all, error);
}

static int add_up(Counting *counting, int total, starling_error *error)
{
    const Problem *problem = counting->problem;
    Cluster *cluster = problem->pool->cluster;
    const bool is_spread = problem_is_spread(problem);
    double own = 0;
    for (int seat = 0; seat < (is_spread ? problem->seat_count : 1); seat++)
        own += counting->by_seat[seat][total];
    TRY(cluster_tell(cluster, own, error));
    for (int rank = 0; rank < (is_spread ? cluster->link.size : 1); rank++)
        counting->all[total] += cluster->notes[rank].value;
    const Total *named = &problem->cost->totals[total];
    if (counting->all[total] == 0 && named->reduction != STARLING_SUM && !named->bins)
        return BAD_INPUT(error, "cost.totals.%s.where: \"%s\" holds for no row", named->name,
                         named->where);
    return 0;
}

static int open_custom(Problem *problem, int seat, void *context, starling_error *error)
{
    (void)context;
    return custom_open(problem_program(problem, seat), problem->pool->rows, error);
}

int settle_fill(Problem *problem, starling_error *error)
{
    if (problem->layout.is_custom)
        return problem_compute(problem, open_custom, NULL, error);
    if (!problem->layout.has_rows)
        return 0;
    Counting counting = {.problem = problem};
    TRY(problem_compute(problem, count, &counting, error));
    for (int total = 0; total < problem->layout.total_count; total++)
        TRY(add_up(&counting, total, error));
    TRY(problem_compute(problem, start, &counting, error));
    return crew_prepare(problem, error);
}

/* The points are all the middle of the bounds. */
static int time_probe(Problem *problem, int seat, void *context, starling_error *error)
{
    (void)context;
    Program *program = problem_program(problem, seat);
    const Layout *layout = &problem->layout;
    const int64_t count = program->capacity, bytes = point_bytes(layout);
    char *points = calloc((size_t)count, (size_t)bytes);
    int status = points ? 0 : NO_MEMORY(error);
    for (int64_t i = 0; !status && i < count; i++)
        point_pack(layout, problem->cost, NULL, points + i * bytes);
    double best = INFINITY;
    for (int round = 0; !status && round < PROBE_ROUNDS; round++) {
        const double began = clock_seconds();
        status = wave_rehearse(program, &(Batch){.points = points, .count = count}, error);
        best = fmin(best, clock_seconds() - began);
    }
    problem->plan.berths[seat].speed =
        fmax((double)count * (double)holding_end_row(&program->holding) / best, 1);
    free(points);
    return status;
}

static int find_unlike(Problem *problem, bool *are_unlike, starling_error *error)
{
    uint64_t first = 0;
    for (int seat = 0; seat < problem->seat_count; seat++) {
        const Device *device = problem_device(problem, seat);
        uint64_t kind = hash_bytes(0, device->description, strlen(device->description));
        first = seat ? first : kind;
        *are_unlike |= kind != first;
    }
    int odd_rank = 0;
    TRY(cluster_find_odd(problem->pool->cluster, first, &odd_rank, error));
    *are_unlike |= odd_rank > 0;
    return cluster_any(problem->pool->cluster, are_unlike, error);
}

/* Each probes on no more than the plan gave it. One that got nothing counts as the slowest. */
int settle_measure(Problem *problem, bool *measured, starling_error *error)
{
    *measured = false;
    if (problem->plan.placement == PLACE_SHARD)
        TRY(find_unlike(problem, measured, error));
    if (!*measured)
        return 0;
    for (int seat = 0; seat < problem->seat_count; seat++) {
        Holding *holding = &problem->plan.berths[seat].holding;
        const int bands = (int)smaller(divide_up(holding->view.bands, BANDS_PER_PROBED),
                                       holding->end_band - holding->first_band);
        *holding = (Holding){holding->view, 0, bands, band_chunk(&holding->view, bands),
                             .is_spread = true};
    }
    TRY(settle_take(problem, error));
    TRY(loading_fill(&(Loading){.problem = problem}, error));
    TRY(problem_compute(problem, time_probe, NULL, error));
    pool_evict(problem->pool);
    return 0;
}
