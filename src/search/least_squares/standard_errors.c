#include "search/least_squares/standard_errors.h"

#include "search/least_squares/difference_steps.h"
#include "search/least_squares/inflation.h"
#include "tasks/finite_differences.h"

#include <stdlib.h>

/* A variance that correlations inflate this much is at the noise of float32's differences. */
static const double LARGEST_INFLATION = 1e8;

/* Of a variable that the data determines. Very wide bounds say nothing of its scale. */
static double largest_error(const Cost *cost, int d, double value)
{
    const double width = cost->upper[d] - cost->lower[d];
    const double size = fmax(fmax(fabs(value), fabs(cost->start[d])), 1);
    return width > 1e7 ? fmin(width, 100 * size) : width;
}

int standard_errors(Evaluator *evaluator, JacobianBatch *batch, const UnitBox *box,
                    const double *point, double *errors, bool *is_undetermined,
                    starling_error *error)
{
    const Transform *transform = batch->transform;
    const int n = transform->dimension;
    double *unit =
        calloc(2 * (size_t)n + normal_equations_length(n) + inflation_length(n), sizeof *unit);
    if (!unit)
        return NO_MEMORY(error);
    double *slopes = unit + n, *sums = slopes + n;
    double *inflation = sums + normal_equations_length(n);
    transform_to_box(transform, point, unit);
    /* A kink may lie on a bound, as in max(a, 0), and then only the slope within counts. */
    for (int axis = 0; evaluator->layout->derivatives.has_jacobian && axis < n; axis++) {
        const double margin =
            fmin(4 * unit_resolution(&box->coordinates[axis], unit[axis]) + DBL_EPSILON, 0.5);
        unit[axis] = clamp(unit[axis], margin, 1 - margin);
    }
    const int status = difference_steps_sum(evaluator, batch, box, unit, sums, slopes, error);
    variance_inflation(n, sums, inflation);
    normal_equations_errors(n, sums, evaluator_rows(evaluator), unit);
    for (int d = 0; d < evaluator->layout->dimension; d++)
        errors[d] = NAN;
    for (int axis = 0; !status && axis < n; axis++) {
        const int d = transform_coordinate(transform, axis);
        errors[d] = unit[axis] * slopes[axis];
        const bool may_be_noise = isnan(unit[axis]) || evaluator->layout->precision == FLOAT32;
        is_undetermined[d] = errors[d] > largest_error(evaluator->cost, d, point[d]) ||
                             (may_be_noise && inflation[axis] > LARGEST_INFLATION);
    }
    free(unit);
    return status;
}
