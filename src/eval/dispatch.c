/* Takes a request to the devices. Its points, Jacobians and gradients are divided in one of two
 * ways.
 *
 * By items: each rank, and then each of its devices, takes some of them and reads all the rows.
 * By rows: each device takes all of them and reads some of the bands. That is the only way with
 * spread rows. With replicas it suits a batch that is small beside the data, because a kernel's
 * time rises in steps with its points but evenly with its rows. The bits are the same either way.
 * Every device has all of a subset, so work on one is always divided by items. */
#include "eval/constraints.h"
#include "eval/derivatives/derivatives.h"
#include "eval/scan/stages.h"

#include <math.h>

/* A device's share of the points, from which on the steps in its time no longer matter. */
static const int64_t ENOUGH_POINTS[] = {[PROCESSOR_CPU] = 4, [PROCESSOR_GPU] = 512};

enum { EXCHANGES_WHEN_PRUNED = 8 };

typedef struct Work {
    Problem *problem;
    const Request *request;
    WorkKind kind;
    const BandSums *items; /* NULL for the request's points */
} Work;

static int run_on_group(const Work *work, const DeviceGroup *group, Range range,
                        starling_error *error)
{
    return work->items ? band_sums_evaluate(group, work->request, work->items, range, error)
                       : group_evaluate(group, work->request, range, error);
}

static int64_t evaluations_in(const Work *work, Range range)
{
    return work->items ? band_sums_evaluations(work->items, work->problem->layout, range)
                       : range.count;
}

static int run_own_items(ActiveDevice *active, void *context, starling_error *error)
{
    const Work *work = context;
    return run_on_group(work, &(DeviceGroup){.lead = active->work},
                        work->problem->partitioner.parts[active->index], error);
}

static int divide_by_items(Work *work, Range range, starling_error *error)
{
    Partitioner *partitioner = &work->problem->partitioner;
    partition_devices(partitioner, work->kind, range);
    TRY(problem_compute_parts(work->problem, run_own_items, work, error));
    for (int i = 0; i < partitioner->count; i++) {
        partitioner->usage[i].evaluations += evaluations_in(work, partitioner->parts[i]);
        if (!work->items && !work->request->is_untimed)
            partitioner->shares[i] = partitioner->parts[i].count;
    }
    partition_record(partitioner, 1);
    return 0;
}

/* Makes the devices' parts their bands of all the rows. */
static void divide_bands(Problem *problem)
{
    Partitioner *partitioner = &problem->partitioner;
    const Shard *shard = problem->programs[0].shard;
    if (shard->may_read_part)
        partition_devices(partitioner, WORK_BANDS, (Range){0, shard->view.bands});
    for (int i = 0; !shard->may_read_part && i < partitioner->count; i++) {
        const Bands own = problem->programs[i].shard->bands;
        partitioner->parts[i] =
            (Range){own.first, shard->is_spread || !i ? own.end - own.first : 0};
    }
}

int problem_read_rows(Problem *problem, DeviceTask task, void *context, starling_error *error)
{
    divide_bands(problem);
    TRY(problem_compute_parts(problem, task, context, error));
    /* The bands' speeds are those of points. */
    problem->partitioner.by_device = NULL;
    partition_record(&problem->partitioner, 1);
    return 0;
}

/* With spread rows each device that has any evaluates every point. With replicas, a device's part
 * of the rows counts as that part of the points. */
static int divide_by_rows(const Work *work, Range range, starling_error *error)
{
    Problem *problem = work->problem;
    Partitioner *partitioner = &problem->partitioner;
    const Shard *shard = problem->programs[0].shard;
    const int64_t bands = shard->view.bands, all = evaluations_in(work, range);
    divide_bands(problem);
    TRY(run_on_group(work, &(DeviceGroup){problem->programs, problem}, range, error));
    for (int i = 0; i < partitioner->count; i++) {
        const Range part = partitioner->parts[i];
        const int64_t share = all * (part.first + part.count) / bands - all * part.first / bands;
        partitioner->usage[i].evaluations += !shard->is_spread ? share : part.count ? all : 0;
        if (!work->items && !work->request->is_untimed)
            partitioner->shares[i] = shard->is_spread ? part.count : share;
    }
    if (work->items)
        partitioner->by_device = NULL;
    partition_record(partitioner, range.count);
    return 0;
}

/* Whether this rank's `count` items are better divided by rows, though there are replicas. */
static bool rows_pay(const Work *work, int64_t count)
{
    const Deployment *deployment = &work->problem->deployment;
    const Program *lead = work->problem->programs;
    return work->kind != WORK_JACOBIANS && lead->shard->may_read_part &&
           work->request->rows == ALL_ROWS && count &&
           count < ENOUGH_POINTS[lead->device->name.processor] * deployment->count &&
           (work->items || !pruning_applies(lead, work->request) ||
            plan_pays_for_exchanges(&deployment->plan, EXCHANGES_WHEN_PRUNED));
}

static int divide(Work work, int64_t count, starling_error *error)
{
    const Layout *layout = work.problem->layout;
    const Request *request = work.request;
    Partitioner *partitioner = &work.problem->partitioner;
    if (deployment_is_spread(&work.problem->deployment) && request->rows == ALL_ROWS)
        return divide_by_rows(&work, (Range){0, count}, error);
    const Range own = partition_ranks(partitioner, work.kind, count);
    TRY(rows_pay(&work, own.count) ? divide_by_rows(&work, own, error)
                                   : divide_by_items(&work, own, error));
    const int64_t size = sizeof(double);
    if (work.items)
        return partition_gather(partitioner, work.items->sums,
                                band_sums_sizes(layout, work.items->kernel).sum_count * size,
                                error);
    if (request->objectives && !layout->has_rows)
        return partition_gather(partitioner, request->objectives, layout->objective_count * size,
                                error);
    TRY(partition_gather(partitioner, request->costs, size, error));
    if (request->levels)
        TRY(partition_gather(partitioner, request->levels,
                             layout->total_count * (int64_t)sizeof(Levels), error));
    return request->totals
               ? partition_gather(partitioner, request->totals, layout->given_count * size, error)
               : 0;
}

/* `items` is NULL for the request's points. */
static WorkKind kind_of(const Request *request, const BandSums *items)
{
    if (request->rows == SMALL_SUBSET)
        return items ? WORK_SMALL_DERIVATIVES : WORK_SMALL_POINTS;
    if (request->rows == LARGE_SUBSET)
        return items ? WORK_LARGE_DERIVATIVES : WORK_LARGE_POINTS;
    return !items ? WORK_POINTS : items->kernel == ROWS_JACOBIAN ? WORK_JACOBIANS : WORK_GRADIENTS;
}

int problem_sum_bands(Problem *problem, const Request *request, const BandSums *items,
                      starling_error *error)
{
    return divide((Work){problem, request, kind_of(request, items), items}, items->count, error);
}

static int evaluate_points(Problem *problem, const Request *request, starling_error *error)
{
    LastPoint *last = &problem->last_point;
    Request own = *request;
    const Work work = {problem, &own, .kind = kind_of(request, NULL)};
    if (!last_point_suits(request))
        return divide(work, request->count, error);
    if (last_point_matches(last, problem->layout, request)) {
        problem->partitioner.usage[0].evaluations += !problem->pool->cluster->link.rank;
    } else {
        TRY(last_point_begin(last, problem->layout, request, &own, error));
        TRY(divide(work, 1, error));
    }
    last_point_write(last, problem->layout, request);
    return 0;
}

/* Gradients need the totals at their points, which are found in one batch with the request's own.
 * Those come first in `joined`, whose arrays are taken from `memory`. */
static int evaluate_joined(Problem *problem, const Request *request, Request *joined,
                           Allocations *memory, starling_error *error)
{
    const Layout *layout = problem->layout;
    const Gradients *gradients = request->gradients;
    const size_t own = request->costs ? (size_t)request->count : 0,
                 all = own + (size_t)gradients->count, bytes = (size_t)point_bytes(layout);
    char *points = calloc_in(memory, all, bytes);
    double *to_beat = request->to_beat ? calloc_in(memory, all, sizeof(double)) : NULL;
    *joined = (Request){request->first_id,
                        (int64_t)all,
                        points,
                        request->rows,
                        to_beat,
                        request->is_uncounted,
                        request->is_untimed,
                        request->may_reuse,
                        calloc_in(memory, all, sizeof(double)),
                        calloc_in(memory, all, layout->given_count * sizeof(double)),
                        .levels = calloc_in(memory, all, layout->total_count * sizeof(Levels))};
    TRY(allocations_status(memory, error));
    if (own)
        memcpy(points, request->points, own * bytes);
    memcpy(points + own * bytes, gradients->points, (all - own) * bytes);
    for (size_t i = 0; to_beat && i < all; i++)
        to_beat[i] = i < own ? request->to_beat[i] : INFINITY;
    Request evaluated = *joined;
    evaluated.levels = layout->ranked_count ? joined->levels : NULL;
    TRY(evaluate_points(problem, &evaluated, error));
    if (own)
        memcpy(request->costs, joined->costs, own * sizeof(double));
    if (own && request->totals)
        memcpy(request->totals, joined->totals, own * layout->given_count * sizeof(double));
    joined->totals += own * layout->given_count;
    joined->levels += own * layout->total_count;
    return 0;
}

static int write_outputs(Problem *problem, Request request, Allocations *memory,
                         starling_error *error)
{
    const bool wants_gradients = request.gradients && request.gradients->count;
    Request joined = {0};
    /* Constraints and objectives may read the totals, even if the asker does not want them. */
    if (request.costs && (request.constraints || request.objectives) && !request.totals &&
        problem->layout->given_count)
        request.totals =
            calloc_in(memory, (size_t)request.count, problem->layout->given_count * sizeof(double));
    TRY(allocations_status(memory, error));
    if (wants_gradients && gradients_need_totals(problem, request.gradients))
        TRY(evaluate_joined(problem, &request, &joined, memory, error));
    else if (request.count && request.costs)
        TRY(evaluate_points(problem, &request, error));
    if (request.count)
        TRY(constraints_evaluate(&problem->deployment, &request, error));
    for (int64_t i = 0; request.costs && request.objectives && i < request.count; i++)
        request.costs[i] = request.objectives[i * problem->layout->objective_count];
    if (request.normal_equations && request.normal_equations->count)
        TRY(normal_equations_evaluate(problem, &request, error));
    return wants_gradients
               ? gradients_evaluate(problem, &request, joined.totals, joined.levels, error)
               : 0;
}

int problem_evaluate(Problem *problem, const Request *request, starling_error *error)
{
    Partitioner *partitioner = &problem->partitioner;
    Usage before[MOST_DEVICES];
    Allocations memory = {0};
    memcpy(before, partitioner->usage, partitioner->count * sizeof *before);
    partitioner->is_untimed = request->is_untimed;
    const int status = write_outputs(problem, *request, &memory, error);
    partitioner->is_untimed = false;
    if (request->is_uncounted)
        memcpy(partitioner->usage, before, partitioner->count * sizeof *before);
    allocations_free(&memory);
    return status;
}
