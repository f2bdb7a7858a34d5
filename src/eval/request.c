#include "eval/request.h"

#include "model/points.h"

#include <stdlib.h>

Jacobians jacobians_part(const Jacobians *jacobians, const Layout *layout, int first, int count)
{
    const int64_t before = (int64_t)first * jacobian_points(layout);
    return (Jacobians){count, (const char *)jacobians->points + before * point_bytes(layout),
                       jacobians->tables + (int64_t)first * jacobian_table_length(layout),
                       jacobians->sums + (int64_t)first * jacobian_products(layout)};
}

void *pack_points(const Cost *cost, const Layout *layout, const double *values, int64_t count)
{
    char *points = calloc((size_t)count, (size_t)point_bytes(layout));
    for (int64_t i = 0; points && i < count; i++)
        point_pack(layout, cost, values ? values + i * layout->dimension : NULL,
                   points + i * point_bytes(layout));
    return points;
}

void *draw_packed_points(const Cost *cost, const Layout *layout, uint64_t seed, int count,
                         int copies)
{
    double *values = calloc((size_t)count * layout->dimension, sizeof *values);
    for (int i = 0; values && i < count; i++)
        point_draw(cost, seed, i / copies, values + (int64_t)i * layout->dimension);
    void *points = values ? pack_points(cost, layout, values, count) : NULL;
    free(values);
    return points;
}
