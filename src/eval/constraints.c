#include "eval/constraints.h"

enum { BUFFER_BYTES = 1 << 20 };

/* The kernel is brief, so it reads and writes the host's memory in place. */
void constraints_take_memory(Program *program)
{
    const Layout *layout = program->layout;
    const int64_t totals = layout->given_count * (int64_t)sizeof(double),
                  values = constraint_numbers(layout) * (int64_t)sizeof(double);
    const int64_t count = BUFFER_BYTES / (point_bytes(layout) + totals + values) + 1;
    StarlingConstraintLaunch *launch = &program->constraints;
    launch->count = (int)count;
    launch->points = arena_take(&program->fixed, count * point_bytes(layout), VISIBLE_MEMORY);
    launch->totals = arena_take(&program->fixed, count * totals, VISIBLE_MEMORY);
    launch->values = arena_take(&program->fixed, count * values, VISIBLE_MEMORY);
}

static int evaluate_on_first(ActiveDevice *active, void *context, starling_error *error)
{
    const Request *request = context;
    const Program *program = active->work;
    const Layout *layout = program->layout;
    StarlingConstraintLaunch launch = program->constraints;
    for (int64_t first = 0; !active->index && first < request->count; first += launch.count) {
        launch.count = (int)smaller(launch.count, request->count - first);
        const size_t count = (size_t)launch.count,
                     total_bytes = count * layout->given_count * sizeof(double);
        memcpy((void *)launch.points, (const char *)request->points + first * point_bytes(layout),
               count * point_bytes(layout));
        if (request->totals)
            memcpy((void *)launch.totals, request->totals + first * layout->given_count,
                   total_bytes);
        else
            memset((void *)launch.totals, 0, total_bytes);
        TRY(program->device->backend->constrain(active->code, &launch, error));
        TRY(device_wait(program->device, error));
        memcpy(request->constraints + first * constraint_numbers(layout), launch.values,
               count * constraint_numbers(layout) * sizeof(double));
    }
    return 0;
}

int constraints_evaluate(Deployment *deployment, const Request *request, starling_error *error)
{
    Cluster *cluster = deployment->pool->cluster;
    const int64_t bytes =
        request->count * constraint_numbers(deployment->layout) * (int64_t)sizeof(double);
    if (!cluster->link.rank)
        TRY(deployment_compute(deployment, evaluate_on_first, (void *)request, error));
    return cluster_gather(cluster, 0, request->constraints, cluster->link.rank ? 0 : bytes,
                          request->constraints, error);
}
