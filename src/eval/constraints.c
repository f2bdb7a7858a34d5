#include "eval/constraints.h"

enum { BUFFER_BYTES = 1 << 20 };

/* The kernel is brief, so it reads and writes the host's memory in place. */
void constraints_take_memory(Program *program)
{
    const Layout *layout = program->layout;
    const int64_t totals = layout->given_count * (int64_t)sizeof(double),
                  values = larger(constraint_numbers(layout), layout->objective_count) *
                           (int64_t)sizeof(double);
    const int64_t count = BUFFER_BYTES / (point_bytes(layout) + totals + values) + 1;
    StarlingConstraintLaunch *launch = &program->constraints;
    launch->count = (int)count;
    launch->points = arena_take(&program->fixed, count * point_bytes(layout), VISIBLE_MEMORY);
    launch->totals = arena_take(&program->fixed, count * totals, VISIBLE_MEMORY);
    launch->values = arena_take(&program->fixed, count * values, VISIBLE_MEMORY);
}

/* Writes the constraints, or else the objectives, of a `range` of the request's points. */
static int evaluate_range(const Program *program, const Request *request, Range range,
                          bool gives_objectives, starling_error *error)
{
    const Layout *layout = program->layout;
    StarlingConstraintLaunch launch = program->constraints;
    launch.gives_objectives = gives_objectives;
    const int64_t end = range.first + range.count, numbers = launch_numbers(layout, &launch);
    for (int64_t first = range.first; first < end; first += launch.count) {
        launch.count = (int)smaller(launch.count, end - first);
        const size_t count = (size_t)launch.count,
                     total_bytes = count * layout->given_count * sizeof(double);
        memcpy((void *)launch.points, (const char *)request->points + first * point_bytes(layout),
               count * point_bytes(layout));
        if (request->totals)
            memcpy((void *)launch.totals, request->totals + first * layout->given_count,
                   total_bytes);
        else
            memset((void *)launch.totals, 0, total_bytes);
        TRY(program->device->backend->constrain(program->active->code, &launch, error));
        TRY(device_wait(program->device, error));
        memcpy((gives_objectives ? request->objectives : request->constraints) + first * numbers,
               launch.values, count * numbers * sizeof(double));
    }
    return 0;
}

int objectives_evaluate(const Program *program, const Request *request, Range range,
                        starling_error *error)
{
    return evaluate_range(program, request, range, true, error);
}

static bool wants_objectives(const Layout *layout, const Request *request)
{
    return request->objectives && layout->has_rows;
}

static int evaluate_on_first(ActiveDevice *active, void *context, starling_error *error)
{
    const Request *request = context;
    const Program *program = active->work;
    const Range all = {0, active->index ? 0 : request->count};
    if (wants_objectives(program->layout, request))
        TRY(evaluate_range(program, request, all, true, error));
    return request->constraints ? evaluate_range(program, request, all, false, error) : 0;
}

static int send_from_first(Cluster *cluster, double *values, int64_t count, starling_error *error)
{
    return cluster_gather(cluster, 0, values,
                          cluster->link.rank ? 0 : count * (int64_t)sizeof *values, values, error);
}

int constraints_evaluate(Deployment *deployment, const Request *request, starling_error *error)
{
    Cluster *cluster = deployment->pool->cluster;
    const Layout *layout = deployment->layout;
    if (!request->constraints && !wants_objectives(layout, request))
        return 0;
    if (!cluster->link.rank)
        TRY(deployment_compute(deployment, evaluate_on_first, (void *)request, error));
    if (wants_objectives(layout, request))
        TRY(send_from_first(cluster, request->objectives, request->count * layout->objective_count,
                            error));
    return request->constraints
               ? send_from_first(cluster, request->constraints,
                                 request->count * constraint_numbers(layout), error)
               : 0;
}
