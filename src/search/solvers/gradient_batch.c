#include "search/solvers/gradient_batch.h"

#include "methods/method.h"
#include "model/points.h"

int gradient_batch_evaluations(const Evaluator *evaluator, int axes)
{
    const DerivativeLayout *derivatives = &evaluator->layout->derivatives;
    const int evaluations = derivatives->evaluations * (1 + evaluator->relation_count);
    if (!evaluator->relation_count)
        return evaluations;
    const bool differences_are_poor =
        evaluator->layout->precision == FLOAT32 || cost_extremes(evaluator->cost);
    return derivatives->has_constraint_gradients && (evaluations < axes || differences_are_poor)
               ? evaluations
               : 0;
}

int gradient_batch_open(GradientBatch *batch, const Transform *transform, const UnitBox *box,
                        int capacity, Allocations *memory, starling_error *error)
{
    const Layout *layout = transform->layout;
    const size_t count = (size_t)capacity, n = (size_t)layout->dimension;
    const int functions = 1 + box->constraint_count;
    *batch = (GradientBatch){
        transform,
        box,
        {0, OF_THE_COST, functions, calloc_in(memory, count, (size_t)point_bytes(layout)),
         .gradients = calloc_in(memory, count * functions, n * sizeof(double))},
        calloc_in(memory, n, sizeof(double))};
    if (box->extreme_count) {
        batch->gradients.values = calloc_in(memory, count, functions * sizeof(double));
        batch->gradients.widths = calloc_in(memory, count, box->extreme_count * sizeof(double));
        batch->gradients.ranges = calloc_in(memory, count, box->extreme_count * sizeof(double));
        batch->gradients.blurs = calloc_in(memory, count, functions * sizeof(double));
    }
    return allocations_status(memory, error);
}

static void *point_at(const GradientBatch *batch, int index)
{
    return (char *)batch->gradients.points + index * point_bytes(batch->transform->layout);
}

void gradient_batch_add(GradientBatch *batch, const double *point)
{
    const int index = batch->gradients.count++, extremes = batch->box->extreme_count;
    transform_from_box(batch->transform, point, point_at(batch, index));
    for (int i = 0; i < extremes; i++)
        ((double *)batch->gradients.widths)[index * extremes + i] =
            point[batch->box->dimension + i];
}

static void read_soft_values(const GradientBatch *batch, ptrdiff_t index, SoftValues soft)
{
    const Gradients *found = &batch->gradients;
    const size_t bytes = found->functions * sizeof(double);
    const int extremes = batch->box->extreme_count;
    memcpy(soft.values, found->values + index * found->functions, bytes);
    memcpy(soft.blurs, found->blurs + index * found->functions, bytes);
    memcpy(soft.ranges, found->ranges + index * extremes, extremes * sizeof(double));
    *soft.values *= cost_sign(batch->transform->cost);
}

void gradient_batch_read(const GradientBatch *batch, int index, double *gradients)
{
    const Transform *transform = batch->transform;
    const int64_t functions = batch->gradients.functions;
    point_unpack(transform->layout, point_at(batch, index), batch->values);
    if (batch->box->extreme_count)
        read_soft_values(batch, index, soft_values(batch->box, gradients));
    for (int function = 0; function < functions; function++) {
        const double sign = function ? 1 : cost_sign(transform->cost);
        const double *found = batch->gradients.gradients +
                              (index * functions + function) * transform->layout->dimension;
        for (int axis = 0; axis < transform->dimension; axis++) {
            const int d = transform_coordinate(transform, axis);
            *gradients++ =
                transform->coordinates[axis].levels
                    ? 0
                    : sign * found[d] * transform_slope(transform, axis, batch->values[d]);
        }
    }
}
