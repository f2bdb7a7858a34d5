/* Takes a request to the devices. Its points, Jacobians and gradients are divided in one of two
 * ways.
 *
 * By items: each rank, and then each of its devices, takes some of them and reads all the rows.
 * By rows: each device takes all of them and reads some of the bands. That is the only way with
 * spread rows. With replicas it suits a batch that is small beside the data, because a kernel's
 * time rises in steps with its points but evenly with its rows. The bits are the same either way.
 */
#include "eval/constraints.h"
#include "eval/derivatives/derivatives.h"
#include "eval/scan/stages.h"

#include <stdlib.h>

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
        if (work->kind == WORK_POINTS && !work->request->is_untimed)
            partitioner->shares[i] = partitioner->parts[i].count;
    }
    partition_record(partitioner, 1);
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
    if (!shard->is_spread)
        partition_devices(partitioner, WORK_BANDS, (Range){0, bands});
    for (int i = 0; shard->is_spread && i < partitioner->count; i++) {
        const Bands own = problem->programs[i].shard->bands;
        partitioner->parts[i] = (Range){own.first, own.end - own.first};
    }
    TRY(run_on_group(work, &(DeviceGroup){problem->programs, problem}, range, error));
    for (int i = 0; i < partitioner->count; i++) {
        const Range part = partitioner->parts[i];
        const int64_t share = all * (part.first + part.count) / bands - all * part.first / bands;
        partitioner->usage[i].evaluations += !shard->is_spread ? share : part.count ? all : 0;
        if (work->kind == WORK_POINTS && !work->request->is_untimed)
            partitioner->shares[i] = shard->is_spread ? part.count : share;
    }
    /* The bands' speeds are those of points. */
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
    if (deployment_is_spread(&work.problem->deployment))
        return divide_by_rows(&work, (Range){0, count}, error);
    const Range own = partition_ranks(partitioner, work.kind, count);
    TRY(rows_pay(&work, own.count) ? divide_by_rows(&work, own, error)
                                   : divide_by_items(&work, own, error));
    const int64_t size = sizeof(double);
    if (work.items)
        return partition_gather(partitioner, work.items->sums,
                                band_sums_sizes(layout, work.items->kernel).sum_count * size,
                                error);
    TRY(partition_gather(partitioner, request->costs, size, error));
    if (request->levels)
        TRY(partition_gather(partitioner, request->levels,
                             layout->total_count * (int64_t)sizeof(Levels), error));
    return request->totals
               ? partition_gather(partitioner, request->totals, layout->given_count * size, error)
               : 0;
}

int problem_sum_bands(Problem *problem, const Request *request, const BandSums *items,
                      starling_error *error)
{
    const WorkKind kind = items->kernel == ROWS_JACOBIAN ? WORK_JACOBIANS : WORK_GRADIENTS;
    return divide((Work){problem, request, kind, items}, items->count, error);
}

static int write_outputs(Problem *problem, const Request *request, starling_error *error)
{
    if (request->count && request->costs)
        TRY(divide((Work){problem, request, .kind = WORK_POINTS}, request->count, error));
    if (request->count && request->constraints)
        TRY(constraints_evaluate(&problem->deployment, request, error));
    if (request->normal_equations && request->normal_equations->count)
        TRY(normal_equations_evaluate(problem, request, error));
    return request->gradients && request->gradients->count
               ? gradients_evaluate(problem, request, error)
               : 0;
}

/* For a request that is untimed or uncounted. The state that it must not change is put back. */
static int write_outputs_aside(Problem *problem, const Request *request, starling_error *error)
{
    Partitioner *partitioner = &problem->partitioner;
    const Partitioner before = *partitioner;
    const int status = write_outputs(problem, request, error);
    if (request->is_untimed)
        partitioner->balancers = before.balancers;
    if (request->is_uncounted)
        memcpy(partitioner->usage, before.usage, sizeof before.usage);
    return status;
}

int problem_evaluate(Problem *problem, const Request *request, starling_error *error)
{
    /* Constraints may read the totals, even if the asker does not want them. */
    Request own = *request;
    const int64_t hidden =
        own.costs && own.constraints && !own.totals ? own.count * problem->layout->given_count : 0;
    if (hidden && !(own.totals = calloc((size_t)hidden, sizeof *own.totals)))
        return NO_MEMORY(error);
    const int status = (own.is_untimed || own.is_uncounted ? write_outputs_aside
                                                           : write_outputs)(problem, &own, error);
    if (hidden)
        free(own.totals);
    return status;
}
