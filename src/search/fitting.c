#include "search/fitting.h"

#include <stdlib.h>
#include <string.h>

int fitting_open(Fitting *fitting, const Transform *transform, int capacity, starling_error *error)
{
    const Layout *layout = transform->layout;
    const size_t count = (size_t)capacity, points = count * jacobian_points(layout);
    *fitting =
        (Fitting){transform,
                  capacity,
                  {0, calloc(points, (size_t)point_bytes(layout)), calloc(points, sizeof(int)),
                   false, calloc(count, jacobian_products(layout) * sizeof(double))},
                  calloc(count, transform->dimension * sizeof(double))};
    const Jacobians *jacobians = &fitting->jacobians;
    return jacobians->points && jacobians->tables && jacobians->sums && fitting->steps
               ? 0
               : NO_MEMORY(error);
}

void fitting_close(Fitting *fitting)
{
    free((void *)fitting->jacobians.points);
    free((void *)fitting->jacobians.tables);
    free(fitting->jacobians.sums);
    free(fitting->steps);
}

void fitting_add(Fitting *fitting, const double *jacobian)
{
    const Transform *transform = fitting->transform;
    const Layout *layout = transform->layout;
    const int64_t n = transform->dimension, bytes = point_bytes(layout);
    double *steps = fitting->steps + fitting->jacobians.count * n;
    const Jacobians own =
        jacobians_part(&fitting->jacobians, layout, fitting->jacobians.count++, 1);
    char *points = (char *)own.points;
    int *table = memset((int *)own.tables, 0, jacobian_points(layout) * sizeof *table);
    transform_place(transform, jacobian, points);
    for (int point = 1; point < jacobian_points(layout); point++)
        memcpy(points + point * bytes, points, (size_t)bytes);
    table[0] = 1;
    for (int axis = 0; axis < n; axis++) {
        double ends[2];
        for (int side = 0; side < 2; side++) {
            const double position = jacobian[(1 + side) * n + axis];
            const int point = position == jacobian[axis] ? 0 : table[0]++;
            table[1 + 2 * transform_coordinate(transform, axis) + side] = point;
            ends[side] = transform_move(transform, axis, position, points + point * bytes);
        }
        steps[axis] =
            (ends[1] - ends[0]) / transform_slope(transform, axis, ends[0] / 2 + ends[1] / 2);
    }
}

void fitting_read(const Fitting *fitting, int index, double *sums)
{
    const Transform *transform = fitting->transform;
    const int64_t n = transform->dimension;
    const double *products = jacobians_part(&fitting->jacobians, transform->layout, index, 1).sums;
    const double *steps = fitting->steps + index * n;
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
