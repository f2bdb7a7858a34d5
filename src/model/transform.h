/* The variable transform: the map between a cost's variables and the unit box. The box has an axis
 * for each coordinate that is not fixed, on a linear, logarithmic or stepped scale. */
#ifndef STARLING_MODEL_TRANSFORM_H
#define STARLING_MODEL_TRANSFORM_H

#include "base/allocations.h"
#include "model/box_map.h"
#include "model/layout.h"

typedef struct Transform {
    const Cost *cost;
    const Layout *layout;
    int dimension; /* of the box: at least 1, even if every variable is fixed */
    Axis *axes;
    Coordinate *coordinates; /* by axis */
    void *blank;             /* a point with the fixed values, and the others at mid-range */
    bool is_linear;          /* every axis is */
} Transform;

/* Borrows the cost and the layout, and takes its arrays from `memory`. With `by_magnitudes` more
 * ranges count as wide. A method's checkpoints hold positions, so it must keep to its choice. */
int transform_open(Transform *transform, const Cost *cost, const Layout *layout, bool by_magnitudes,
                   Allocations *memory, starling_error *error);

/* What a cost's variables decide of the layout's `pso`. `readers` are by coordinate, or NULL
 * without constraints. */
PsoLayout transform_pso_layout(const Cost *cost, const Layout *layout, const Readers *readers);

/* The part of the transform that a device can have. */
static inline BoxMap transform_map(const Transform *transform)
{
    return (BoxMap){transform->axes, transform->dimension, transform->layout->pitch,
                    transform->layout->precision == FLOAT32, transform->is_linear};
}

/* Writes the `point` that the positions in `unit` stand for, in the layout's precision and pitch.
 */
void transform_from_box(const Transform *transform, const double *unit, void *point);

/* The reverse: writes the positions of `values`, which has every coordinate, within its bounds. */
void transform_to_box(const Transform *transform, const double *values, double *unit);

/* Moves `point` to `position` along one axis, and returns the value that the coordinate then has.
 * An axis of a permutation cannot move alone, and gives 0. */
double transform_set_axis(const Transform *transform, int axis, double position, void *point);

/* The coordinate of a point that an axis stands for. */
int transform_coordinate(const Transform *transform, int axis);

/* The derivative of an axis's value by its position, where it has `value`. */
double transform_slope(const Transform *transform, int axis, double value);

#endif
