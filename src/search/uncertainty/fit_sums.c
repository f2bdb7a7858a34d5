#include "search/uncertainty/fit_sums.h"

#include "search/least_squares/difference_steps.h"
#include "search/uncertainty/probes.h"

static double sum_squares(const FitSums *fit)
{
    const GroupAxes *groups = &fit->batch->groups;
    double sum = groups->count ? 0 : fit->sums[fit->batch->sums_length - 1];
    for (int group = 1; group <= groups->count; group++)
        sum += fit->sums[group * group_sums_length(groups) - 1];
    return sum;
}

int fit_sums_measure(Multistart *multistart, const double *point, FitSums *fit, Allocations *memory,
                     starling_error *error)
{
    Evaluator *evaluator = multistart->solver.evaluator;
    JacobianBatch *batch = &multistart->jacobians;
    const UnitBox *box = multistart->box;
    *fit = (FitSums){
        batch,
        calloc_in(memory, batch->sums_length, sizeof(double)),
        {evaluator->cost->loss != STARLING_LINEAR, .is_known = evaluator->cost->absolute_sigma}};
    double *unit = calloc_in(memory, (size_t)box->dimension + differences_length(box->dimension),
                             sizeof *unit);
    if (!unit || !fit->sums)
        return NO_MEMORY(error);
    double *differences = unit + box->dimension;
    transform_to_box(&multistart->transform, point, unit);
    /* A kink may lie on a bound, as in max(a, 0), and then only the slope within counts. */
    for (int axis = 0; evaluator->layout->derivatives.has_jacobian && axis < box->dimension;
         axis++) {
        const double margin =
            fmin(4 * unit_resolution(&box->coordinates[axis], unit[axis]) + DBL_EPSILON, 0.5);
        unit[axis] = clamp(unit[axis], margin, 1 - margin);
    }
    TRY(difference_steps_choose(evaluator, batch, box, unit, fit->sums, differences, error));
    for (int measure = STARLING_PRESENCE; measure < STARLING_MEASURES;
         measure = noise_next_measure(&fit->noise, measure)) {
        TRY(jacobian_batch_evaluate(batch, evaluator, differences, (StarlingMeasure)measure,
                                    fit->sums, error));
        fit->noise.sums[measure] = sum_squares(fit);
    }
    return 0;
}

static int differentiate_equalities(Evaluator *evaluator, const double *point,
                                    const Curvature *curvature, Allocations *memory,
                                    starling_error *error)
{
    const double epsilon = precision_epsilon(evaluator->layout->precision);
    double *steps = calloc_in(memory, (size_t)curvature->count + 1, sizeof(double));
    Probes probes;
    TRY(probes_open(&probes, evaluator, curvature, point, 2 * (int64_t)curvature->count, memory,
                    error));
    for (int i = 0; i < curvature->count; i++)
        steps[i] = cbrt(epsilon) * fmax(fabs(point[curvature->coordinates[i]]),
                                        1e-2 * fmin(curvature->scales[i], 1));
    return probes_differentiate(&probes, steps, error);
}

int fit_sums_to_curvature(const FitSums *fit, Evaluator *evaluator, const double *point,
                          const Curvature *curvature, Allocations *memory, starling_error *error)
{
    const Transform *transform = fit->batch->transform;
    const ptrdiff_t n = transform->dimension;
    int *axes = calloc_in(memory, (size_t)n, sizeof *axes);
    if (!axes)
        return NO_MEMORY(error);
    for (ptrdiff_t i = 0, axis = 0; i < curvature->count; i++) {
        while (axis + 1 < n &&
               transform_coordinate(transform, (int)axis) < curvature->coordinates[i])
            axis++;
        axes[i] = (int)axis;
        curvature->scales[i] = fit->batch->slopes[axis];
        for (ptrdiff_t j = 0; j <= i; j++)
            curvature->matrix[i * curvature->count + j] = fit->sums[axis * n + axes[j]];
    }
    return curvature->equality_count
               ? differentiate_equalities(evaluator, point, curvature, memory, error)
               : 0;
}
