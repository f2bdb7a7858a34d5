#include "eval/program.h"

enum { BUFFER_BYTES = 1 << 20, LARGEST_CAPACITY = 64 };

typedef struct Call {
    int function;
    const Adjoints *adjoints;
} Call;

/* Of a point's two vectors. */
static int64_t pair_bytes(const Layout *layout)
{
    return 2 * (int64_t)layout->derivatives.width * (int64_t)sizeof(double);
}

void adjoints_take_memory(Program *program)
{
    const Layout *layout = program->layout;
    const int64_t slot_bytes = layout->derivatives.point_slots * (int64_t)sizeof(double);
    const int64_t each = point_bytes(layout) + 2 * pair_bytes(layout) + slot_bytes;
    const int64_t count = smaller(BUFFER_BYTES / each + 1, LARGEST_CAPACITY);
    StarlingAdjointLaunch *launch = &program->adjoints;
    launch->count = (int)count;
    launch->points = arena_take(&program->fixed, count * point_bytes(layout), DEVICE_MEMORY);
    launch->given = arena_take(&program->fixed, count * pair_bytes(layout), DEVICE_MEMORY);
    launch->found =
        arena_take(&program->fixed, count * (pair_bytes(layout) + slot_bytes), DEVICE_MEMORY);
    program->found_adjoints =
        arena_take(&program->fixed, count * pair_bytes(layout), VISIBLE_MEMORY);
}

int adjoints_open(Adjoints *adjoints, const Layout *layout, const void *points, int count,
                  Allocations *memory, starling_error *error)
{
    double *numbers = calloc_in(memory, 2 * (size_t)count, (size_t)pair_bytes(layout));
    const int width = layout->derivatives.width;
    if (!numbers)
        return NO_MEMORY(error);
    *adjoints = (Adjoints){count, width, points, numbers, numbers + 2 * (int64_t)count * width};
    return 0;
}

/* The slots follow what is found. */
static int evaluate_on_first(ActiveDevice *active, void *context, starling_error *error)
{
    const Call *call = context;
    const Adjoints *all = call->adjoints;
    const Program *program = active->work;
    const int64_t bytes = pair_bytes(program->layout), each = point_bytes(program->layout);
    StarlingAdjointLaunch launch = program->adjoints;
    launch.function = call->function;
    launch.slots = (char *)launch.found + launch.count * bytes;
    for (int64_t first = 0; !active->index && first < all->count; first += launch.count) {
        launch.count = (int)smaller(launch.count, all->count - first);
        TRY(device_copy(program->device, launch.points, (const char *)all->points + first * each,
                        launch.count * each, error));
        TRY(device_copy(program->device, launch.given, adjoint_totals(all, first),
                        launch.count * bytes, error));
        TRY(program->device->backend->differentiate(active->code, &launch, error));
        TRY(device_copy(program->device, program->found_adjoints, launch.found,
                        launch.count * bytes, error));
        TRY(device_wait(program->device, error));
        memcpy(adjoint_values(all, first), program->found_adjoints, (size_t)(launch.count * bytes));
    }
    return 0;
}

int adjoints_evaluate(Deployment *deployment, int function, const Adjoints *adjoints,
                      starling_error *error)
{
    Cluster *cluster = deployment->pool->cluster;
    if (!cluster->link.rank)
        TRY(deployment_compute(deployment, evaluate_on_first, &(Call){function, adjoints}, error));
    return cluster_gather(cluster, 0, adjoints->found,
                          cluster->link.rank ? 0 : adjoints->count * pair_bytes(deployment->layout),
                          adjoints->found, error);
}

void input_pack(const Layout *layout, const double *values, void *inputs, int64_t index)
{
    for (int64_t i = 0, at = index * layout->input_pitch; i < layout->inputs; i++, at++) {
        if (layout->precision == FLOAT32)
            ((float *)inputs)[at] = (float)values[i];
        else
            ((double *)inputs)[at] = values[i];
    }
}
