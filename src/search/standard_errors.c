#include "search/standard_errors.h"

#include "eval/services.h"
#include "methods/auto/levenberg_marquardt.h"

#include <stdlib.h>
#include <string.h>

/* The first jacobian shows each coordinate's scale, which sets the widths of the second. */
static int sum_around(Problem *problem, Multistart *multistart, const double *unit,
                      double *jacobian, double *sums, starling_error *error)
{
    Jacobians *jacobians = &multistart->fitting.jacobians;
    for (int round = 0; round < 2; round++) {
        fit_jacobian(multistart->space, unit, round ? sums : NULL, true, jacobian);
        jacobians->count = 0;
        jacobians->sampled = false;
        fitting_add(&multistart->fitting, jacobian);
        TRY(problem_sum_jacobians_aside(problem, jacobians, error));
        fitting_read(&multistart->fitting, 0, sums);
    }
    return 0;
}

int standard_errors(Problem *problem, Multistart *multistart, const double *point, double *errors,
                    starling_error *error)
{
    const Transform *transform = &multistart->transform;
    const int n = transform->dimension;
    double *unit = calloc(n + fit_jacobian_length(n) + fit_sums_length(n), sizeof *unit);
    if (!unit)
        return NO_MEMORY(error);
    double *jacobian = unit + n, *sums = jacobian + fit_jacobian_length(n);
    transform_locate(transform, point, unit);
    const int status = sum_around(problem, multistart, unit, jacobian, sums, error);
    fit_standard_errors(n, sums, problem_rows(problem), unit);
    for (int d = 0; d < problem->layout.dimension; d++)
        errors[d] = NAN;
    for (int axis = 0; !status && axis < n; axis++) {
        const int d = transform_coordinate(transform, axis);
        errors[d] = unit[axis] * transform_slope(transform, axis, point[d]);
    }
    free(unit);
    return status;
}
