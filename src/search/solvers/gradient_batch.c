#include "search/solvers/gradient_batch.h"

#include "model/points.h"

int gradient_batch_evaluations(const Evaluator *evaluator, int axes)
{
    const DerivativeLayout *derivatives = &evaluator->layout->derivatives;
    const int evaluations = derivatives->evaluations * (1 + evaluator->relation_count);
    if (!evaluator->relation_count)
        return evaluations;
    const bool differences_are_poor = evaluator->layout->precision == FLOAT32;
    return derivatives->has_constraint_gradients && (evaluations < axes || differences_are_poor)
               ? evaluations
               : 0;
}

int gradient_batch_open(GradientBatch *batch, const Transform *transform, int capacity,
                        Allocations *memory, starling_error *error)
{
    const Layout *layout = transform->layout;
    const size_t count = (size_t)capacity, n = (size_t)layout->dimension;
    *batch = (GradientBatch){
        transform,
        capacity,
        layout->relation_count,
        {0, OF_THE_COST, calloc_in(memory, count, (size_t)point_bytes(layout)),
         .gradients =
             calloc_in(memory, count * (1 + (size_t)layout->relation_count), n * sizeof(double))},
        calloc_in(memory, n, sizeof(double))};
    return allocations_status(memory, error);
}

static void *point_at(const GradientBatch *batch, int index)
{
    return (char *)batch->gradients.points + index * point_bytes(batch->transform->layout);
}

static double *gradient_at(const GradientBatch *batch, int64_t of, int index)
{
    return batch->gradients.gradients +
           ((of - OF_THE_COST) * batch->capacity + index) * batch->transform->layout->dimension;
}

void gradient_batch_add(GradientBatch *batch, const double *position)
{
    transform_from_box(batch->transform, position, point_at(batch, batch->gradients.count++));
}

int gradient_batch_evaluate_constraints(const GradientBatch *batch, Evaluator *evaluator,
                                        RowSet rows, starling_error *error)
{
    for (int of = 0; batch->gradients.count && of < batch->relation_count; of++) {
        const Gradients own = {batch->gradients.count, of, batch->gradients.points,
                               .gradients = gradient_at(batch, of, 0)};
        TRY(evaluator_evaluate(
            evaluator, &(Request){.rows = rows, .is_untimed = true, .gradients = &own}, error));
    }
    return 0;
}

void gradient_batch_read(const GradientBatch *batch, int index, double *gradients)
{
    const Transform *transform = batch->transform;
    point_unpack(transform->layout, point_at(batch, index), batch->values);
    for (int of = OF_THE_COST; of < batch->relation_count; of++) {
        const double sign = of == OF_THE_COST ? cost_sign(transform->cost) : 1;
        const double *found = gradient_at(batch, of, index);
        for (int axis = 0; axis < transform->dimension; axis++) {
            const int d = transform_coordinate(transform, axis);
            *gradients++ =
                transform->coordinates[axis].levels
                    ? 0
                    : sign * found[d] * transform_slope(transform, axis, batch->values[d]);
        }
    }
}
