#include "search/fitting.h"

#include <stdlib.h>
#include <string.h>

int fitting_open(Fitting *fitting, const Chart *chart, int capacity, starling_error *error)
{
    const Layout *layout = chart->layout;
    const size_t count = (size_t)capacity, points = count * stencil_points(layout);
    *fitting =
        (Fitting){chart,
                  capacity,
                  {0, calloc(points, (size_t)point_bytes(layout)), calloc(points, sizeof(int)),
                   false, calloc(count, stencil_products(layout) * sizeof(double))},
                  calloc(count, chart->dimension * sizeof(double))};
    const Stencils *stencils = &fitting->stencils;
    return stencils->points && stencils->tables && stencils->sums && fitting->steps
               ? 0
               : NO_MEMORY(error);
}

void fitting_close(Fitting *fitting)
{
    free((void *)fitting->stencils.points);
    free((void *)fitting->stencils.tables);
    free(fitting->stencils.sums);
    free(fitting->steps);
}

void fitting_add(Fitting *fitting, const double *stencil)
{
    const Chart *chart = fitting->chart;
    const Layout *layout = chart->layout;
    const int64_t n = chart->dimension, bytes = point_bytes(layout);
    double *steps = fitting->steps + fitting->stencils.count * n;
    const Stencils own = stencils_part(&fitting->stencils, layout, fitting->stencils.count++, 1);
    char *points = (char *)own.points;
    int *table = memset((int *)own.tables, 0, stencil_points(layout) * sizeof *table);
    chart_place(chart, stencil, points);
    for (int point = 1; point < stencil_points(layout); point++)
        memcpy(points + point * bytes, points, (size_t)bytes);
    table[0] = 1;
    for (int axis = 0; axis < n; axis++) {
        double ends[2];
        for (int side = 0; side < 2; side++) {
            const double position = stencil[(1 + side) * n + axis];
            const int point = position == stencil[axis] ? 0 : table[0]++;
            table[1 + 2 * chart_coordinate(chart, axis) + side] = point;
            ends[side] = chart_move(chart, axis, position, points + point * bytes);
        }
        steps[axis] = (ends[1] - ends[0]) / chart_slope(chart, axis, ends[0] / 2 + ends[1] / 2);
    }
}

void fitting_read(const Fitting *fitting, int index, double *sums)
{
    const Chart *chart = fitting->chart;
    const int64_t n = chart->dimension;
    const double *products = stencils_part(&fitting->stencils, chart->layout, index, 1).sums;
    const double *steps = fitting->steps + index * n;
    const double *with_residual = products + starling_triangle(chart->layout->dimension);
    for (int i = 0; i < n; i++) {
        const double *row = products + starling_triangle(chart_coordinate(chart, i));
        for (int j = 0; j <= i; j++)
            sums[i * n + j] =
                steps[i] && steps[j] ? row[chart_coordinate(chart, j)] / steps[i] / steps[j] : 0;
        sums[n * n + i] = steps[i] ? with_residual[chart_coordinate(chart, i)] / steps[i] : 0;
    }
    sums[n * n + n] = with_residual[chart->layout->dimension];
}
