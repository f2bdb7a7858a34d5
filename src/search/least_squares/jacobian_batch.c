#include "search/least_squares/jacobian_batch.h"

#include <string.h>

int jacobian_batch_open(JacobianBatch *batch, const Transform *transform, int capacity,
                        Allocations *memory, starling_error *error)
{
    const Layout *layout = transform->layout;
    const size_t count = (size_t)capacity, points = count * jacobian_points(layout);
    *batch = (JacobianBatch){transform,
                             capacity,
                             {0, calloc_in(memory, points, (size_t)point_bytes(layout)),
                              calloc_in(memory, points, sizeof(int)),
                              calloc_in(memory, count, jacobian_products(layout) * sizeof(double))},
                             calloc_in(memory, count, transform->dimension * sizeof(double)),
                             calloc_in(memory, (size_t)transform->dimension, sizeof(double))};
    return allocations_status(memory, error);
}

void jacobian_batch_add(JacobianBatch *batch, const double *differences)
{
    const Transform *transform = batch->transform;
    const Layout *layout = transform->layout;
    const int64_t n = transform->dimension, bytes = point_bytes(layout);
    double *steps = batch->steps + batch->jacobians.count * n;
    const Jacobians own = jacobians_part(&batch->jacobians, layout, batch->jacobians.count++, 1);
    char *points = (char *)own.points;
    int *table = memset((int *)own.tables, 0, jacobian_points(layout) * sizeof *table);
    transform_from_box(transform, differences, points);
    for (int point = 1; point < jacobian_points(layout); point++)
        memcpy(points + point * bytes, points, (size_t)bytes);
    table[0] = 1;
    for (int axis = 0; axis < n; axis++) {
        double ends[2];
        for (int side = 0; side < 2; side++) {
            const double position = differences[(1 + side) * n + axis];
            const int point = position == differences[axis] ? 0 : table[0]++;
            table[1 + 2 * transform_coordinate(transform, axis) + side] = point;
            ends[side] = transform_set_axis(transform, axis, position, points + point * bytes);
        }
        batch->slopes[axis] = transform_slope(transform, axis, ends[0] / 2 + ends[1] / 2);
        steps[axis] = (ends[1] - ends[0]) / batch->slopes[axis];
    }
}

void jacobian_batch_read(const JacobianBatch *batch, int index, double *sums)
{
    const Transform *transform = batch->transform;
    const int64_t n = transform->dimension;
    const double *products = jacobians_part(&batch->jacobians, transform->layout, index, 1).sums;
    const double *steps = batch->steps + index * n;
    const double *with_residual = products + starling_triangle(transform->layout->dimension);
    for (int i = 0; i < n; i++) {
        const double *row = products + starling_triangle(transform_coordinate(transform, i));
        for (int j = 0; j <= i; j++)
            sums[i * n + j] = steps[i] && steps[j]
                                  ? row[transform_coordinate(transform, j)] / steps[i] / steps[j]
                                  : 0;
        sums[n * n + i] =
            steps[i] ? with_residual[transform_coordinate(transform, i)] / steps[i] : 0;
    }
    sums[n * n + n] = with_residual[transform->layout->dimension];
}
