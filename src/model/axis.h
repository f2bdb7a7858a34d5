/* An axis of the unit box, and the value of its variable at a position. This file is also compiled
 * for GPUs. */
#ifndef STARLING_MODEL_AXIS_H
#define STARLING_MODEL_AXIS_H

#include "model/unfused.h"
#include "model/unit_box.h"

typedef enum Scale { SCALE_LINEAR, SCALE_LOG, SCALE_WIDE, SCALE_LEVELS, SCALE_ORDER } Scale;

typedef struct Axis {
    const struct Variable *variable; /* only for the host */
    int coordinate;
    Scale scale;
    double lower, upper;  /* as the precision holds them */
    double unit;          /* up to which the wide scale is linear */
    double start, span;   /* on the scale */
    const double *values; /* of a listed variable, or NULL */
} Axis;

/* The sum may round to just below the upper bound. */
static inline double axis_linear_value(const Axis *axis, double position)
{
    return position >= 1 ? axis->upper
                         : clamp(axis->start + rounded_product(position, axis->span), axis->lower,
                                 axis->upper);
}

/* Not for an axis of a permutation. */
static inline double axis_value(const Axis *axis, double position)
{
    if (axis->scale == SCALE_LINEAR)
        return axis_linear_value(axis, position);
    if (axis->scale == SCALE_LEVELS) {
        const double level = fmin(floor(position * axis->span), axis->span - 1);
        return axis->values ? axis->values[(int)level] : axis->lower + level;
    }
    if (position <= 0 || position >= 1)
        return position <= 0 ? axis->lower : axis->upper;
    const double scaled = axis->start + position * axis->span;
    return clamp(axis->scale == SCALE_LOG ? exp(scaled) : axis->unit * sinh(scaled), axis->lower,
                 axis->upper);
}

/* The derivative of the value by the position, where it is `value`. */
static inline double axis_slope(const Axis *axis, double value)
{
    return axis->span * (axis->scale == SCALE_LOG    ? value
                         : axis->scale == SCALE_WIDE ? hypot(axis->unit, value)
                                                     : 1);
}

#endif
