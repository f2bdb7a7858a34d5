#include "model/transform.h"

#include "model/points.h"

#include <string.h>

/* A position resolves 1e-16 of the range. That is too coarse for a range that is this wide and
 * comes this near to zero, so such a one is linear near zero and logarithmic far from it. */
static const double WIDE = 1e12, NEAR_ZERO = 1e-6;

typedef enum Scale { SCALE_LINEAR, SCALE_LOG, SCALE_WIDE, SCALE_LEVELS } Scale;

struct Axis {
    const Variable *variable;
    int coordinate;
    Scale scale;
    double lower, upper; /* as the precision holds them */
    double start, span;  /* on the scale */
};

static double onto_scale(Scale scale, double value)
{
    return scale == SCALE_LOG ? log(value) : scale == SCALE_WIDE ? asinh(value) : value;
}

static Scale scale_of(VariableKind kind, double lower, double upper)
{
    if (kind == VARIABLE_INTEGER || kind == VARIABLE_LISTED || lower == upper)
        return SCALE_LEVELS;
    const double width = upper - lower;
    const bool is_wide =
        kind == VARIABLE_REAL && width > WIDE && fmax(lower, -upper) < NEAR_ZERO * width;
    return kind == VARIABLE_LOG ? SCALE_LOG : is_wide ? SCALE_WIDE : SCALE_LINEAR;
}

static Axis axis_of(const Transform *transform, const Variable *variable, int d)
{
    const Precision precision = transform->layout->precision;
    const double lower = transform->cost->lower[d], upper = transform->cost->upper[d];
    Axis axis = {variable, d, .lower = bound_inward(precision, lower, upper),
                 .upper = bound_inward(precision, upper, lower)};
    axis.scale = scale_of(variable->kind, axis.lower, axis.upper);
    axis.start = onto_scale(axis.scale, axis.lower);
    axis.span = onto_scale(axis.scale, axis.upper) - axis.start;
    if (axis.scale == SCALE_LEVELS)
        axis.span = variable->kind == VARIABLE_LISTED ? variable->value_count : axis.span + 1;
    return axis;
}

static Coordinate coordinate_of(const Axis *axis, Precision precision)
{
    const double rounding = precision == FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    if (axis->scale == SCALE_LEVELS)
        return (Coordinate){.levels = (int64_t)axis->span};
    if (axis->scale != SCALE_LINEAR)
        return (Coordinate){.resolution = (rounding + DBL_EPSILON * fabs(axis->start)) / axis->span,
                            .origin = -1};
    return (Coordinate){.relative = rounding,
                        .origin = -axis->start / axis->span,
                        .periodic = axis->variable->kind == VARIABLE_PERIODIC};
}

int transform_open(Transform *transform, const Cost *cost, const Layout *layout,
                   Allocations *memory, starling_error *error)
{
    const size_t most = (size_t)cost->dimension;
    *transform = (Transform){cost,
                             layout,
                             0,
                             calloc_in(memory, most, sizeof(Axis)),
                             calloc_in(memory, most, sizeof(Coordinate)),
                             calloc_in(memory, 1, (size_t)point_bytes(layout))};
    TRY(allocations_status(memory, error));
    point_pack(layout, cost, NULL, transform->blank);
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++) {
        for (int d = v->offset; d < v->offset + v->count; d++) {
            const Axis axis = axis_of(transform, v, d);
            if (axis.lower == axis.upper && (transform->dimension || d + 1 < cost->dimension))
                continue;
            transform->coordinates[transform->dimension] = coordinate_of(&axis, layout->precision);
            transform->axes[transform->dimension++] = axis;
        }
    }
    return 0;
}

static double value_at(const Axis *axis, double position)
{
    if (axis->scale == SCALE_LEVELS) {
        const double level = fmin(floor(position * axis->span), axis->span - 1);
        return axis->variable->values ? axis->variable->values[(int)level] : axis->lower + level;
    }
    if (position <= 0 || position >= 1)
        return position <= 0 ? axis->lower : axis->upper;
    const double scaled = axis->start + position * axis->span;
    return clamp(axis->scale == SCALE_LINEAR ? scaled
                 : axis->scale == SCALE_LOG  ? exp(scaled)
                                             : sinh(scaled),
                 axis->lower, axis->upper);
}

double transform_set_axis(const Transform *transform, int axis, double position, void *point)
{
    const Axis *own = &transform->axes[axis];
    const double value = value_at(own, position);
    return transform->layout->precision == FLOAT32
               ? (((float *)point)[own->coordinate] = (float)value)
               : (((double *)point)[own->coordinate] = value);
}

void transform_from_box(const Transform *transform, const double *unit, void *point)
{
    memcpy(point, transform->blank, (size_t)point_bytes(transform->layout));
    for (int axis = 0; axis < transform->dimension; axis++)
        transform_set_axis(transform, axis, unit[axis], point);
}

static double level_of(const Axis *axis, double value)
{
    value = variable_snap(axis->variable, value);
    int level = 0;
    while (axis->variable->values && axis->variable->values[level] < value)
        level++;
    return axis->variable->values ? level : value - axis->lower;
}

void transform_to_box(const Transform *transform, const double *values, double *unit)
{
    for (const Axis *axis = transform->axes; axis < transform->axes + transform->dimension;
         axis++) {
        const double value = values[axis->coordinate];
        const double along = axis->scale == SCALE_LEVELS
                                 ? level_of(axis, value) + 0.5
                                 : onto_scale(axis->scale, value) - axis->start;
        *unit++ = clamp(along / axis->span, 0, 1);
    }
}

int transform_coordinate(const Transform *transform, int axis)
{
    return transform->axes[axis].coordinate;
}

double transform_slope(const Transform *transform, int axis, double value)
{
    const Axis *own = &transform->axes[axis];
    return own->span * (own->scale == SCALE_LOG    ? value
                        : own->scale == SCALE_WIDE ? hypot(1, value)
                                                   : 1);
}
