#include "search/errors.h"

#include "pool/services.h"
#include "search/auto/fit.h"

#include <stdlib.h>
#include <string.h>

/* The first stencil shows each coordinate's scale, which sets the widths of the second. */
static int sum_around(Problem *problem, Troupe *troupe, const double *unit, double *stencil,
                      double *sums, starling_error *error)
{
    Stencils *stencils = &troupe->fitting.stencils;
    for (int round = 0; round < 2; round++) {
        fit_stencil(troupe->space, unit, round ? sums : NULL, true, stencil);
        stencils->count = 0;
        stencils->sampled = false;
        fitting_add(&troupe->fitting, stencil);
        TRY(problem_sum_stencils_aside(problem, stencils, error));
        fitting_read(&troupe->fitting, 0, sums);
    }
    return 0;
}

int standard_errors(Problem *problem, Troupe *troupe, const double *point, double *errors,
                    starling_error *error)
{
    const Chart *chart = &troupe->chart;
    const int n = chart->dimension;
    double *unit = calloc(n + fit_stencil_length(n) + fit_sums_length(n), sizeof *unit);
    if (!unit)
        return NO_MEMORY(error);
    double *stencil = unit + n, *sums = stencil + fit_stencil_length(n);
    chart_locate(chart, point, unit);
    const int status = sum_around(problem, troupe, unit, stencil, sums, error);
    fit_standard_errors(n, sums, problem_rows(problem), unit);
    for (int d = 0; d < problem->layout.dimension; d++)
        errors[d] = NAN;
    for (int axis = 0; !status && axis < n; axis++) {
        const int d = chart_coordinate(chart, axis);
        errors[d] = unit[axis] * chart_slope(chart, axis, point[d]);
    }
    free(unit);
    return status;
}
