#include "search/least_squares/standard_errors.h"

#include "methods/finite_differences.h"
#include "search/least_squares/inflation.h"

#include <stdlib.h>

/* A variance that correlations inflate this much is at the noise of float32's differences. */
static const double LARGEST_INFLATION = 1e8;

/* The first Jacobian shows each coordinate's scale, which sets the differences of the second. */
static int sum_around(Evaluator *evaluator, JacobianBatch *batch, const UnitBox *box,
                      const double *unit, double *differences, double *sums, starling_error *error)
{
    const Request request = {.is_uncounted = true, .normal_equations = &batch->jacobians};
    for (int round = 0; round < 2; round++) {
        differences_around(box, unit, round ? sums : NULL, true, differences);
        batch->jacobians.count = 0;
        jacobian_batch_add(batch, differences);
        TRY(evaluator_evaluate(evaluator, &request, error));
        jacobian_batch_read(batch, 0, sums);
    }
    return 0;
}

int standard_errors(Evaluator *evaluator, JacobianBatch *batch, const UnitBox *box,
                    const double *point, double *errors, bool *is_undetermined,
                    starling_error *error)
{
    const Transform *transform = batch->transform;
    const int n = transform->dimension;
    double *unit = calloc(
        n + differences_length(n) + normal_equations_length(n) + inflation_length(n), sizeof *unit);
    if (!unit)
        return NO_MEMORY(error);
    double *differences = unit + n, *sums = differences + differences_length(n);
    double *inflation = sums + normal_equations_length(n);
    transform_to_box(transform, point, unit);
    const int status = sum_around(evaluator, batch, box, unit, differences, sums, error);
    variance_inflation(n, sums, inflation);
    normal_equations_errors(n, sums, evaluator_rows(evaluator), unit);
    for (int d = 0; d < evaluator->layout->dimension; d++)
        errors[d] = NAN;
    for (int axis = 0; !status && axis < n; axis++) {
        const int d = transform_coordinate(transform, axis);
        errors[d] = unit[axis] * transform_slope(transform, axis, point[d]);
        /* In the box, an error above 1 is wider than the bounds. */
        const bool may_be_noise = isnan(unit[axis]) || evaluator->layout->precision == FLOAT32;
        is_undetermined[d] =
            unit[axis] > 1 || (may_be_noise && inflation[axis] > LARGEST_INFLATION);
    }
    free(unit);
    return status;
}
