#include "search/solvers/gradient_batch.h"

#include "model/points.h"

int gradient_batch_open(GradientBatch *batch, const Transform *transform, int capacity,
                        Allocations *memory, starling_error *error)
{
    const Layout *layout = transform->layout;
    const size_t count = (size_t)capacity, n = (size_t)layout->dimension;
    *batch = (GradientBatch){transform,
                             {0, OF_THE_COST, calloc_in(memory, count, (size_t)point_bytes(layout)),
                              .gradients = calloc_in(memory, count, n * sizeof(double))},
                             calloc_in(memory, n, sizeof(double))};
    return allocations_status(memory, error);
}

static void *point_at(const GradientBatch *batch, int index)
{
    return (char *)batch->gradients.points + index * point_bytes(batch->transform->layout);
}

void gradient_batch_add(GradientBatch *batch, const double *position)
{
    transform_from_box(batch->transform, position, point_at(batch, batch->gradients.count++));
}

void gradient_batch_read(const GradientBatch *batch, int index, double *gradient)
{
    const Transform *transform = batch->transform;
    const double *found =
        batch->gradients.gradients + (int64_t)index * transform->layout->dimension;
    point_unpack(transform->layout, point_at(batch, index), batch->values);
    for (int axis = 0; axis < transform->dimension; axis++) {
        const int d = transform_coordinate(transform, axis);
        gradient[axis] = transform->coordinates[axis].levels
                             ? 0
                             : cost_sign(transform->cost) * found[d] *
                                   transform_slope(transform, axis, batch->values[d]);
    }
}
