#include "model/transform.h"

#include "model/points.h"

#include <string.h>

/* A position resolves 1e-16 of the range. That is too coarse for a range that is this wide and
 * comes this near to zero, so such a one is linear near zero and logarithmic far from it. */
static const double WIDE[] = {1e12, 1e7 /* for a search by magnitudes */}, NEAR_ZERO = 1e-6;

/* A range that is this wide and comes this near to zero may be a guess at any magnitude. */
static const double GUESSED = 100, GUESSED_NEAR_ZERO = 1e-2;

enum { NARROW_HALVINGS = 12 };

static double onto_scale(const Axis *axis, double value)
{
    return axis->scale == SCALE_LOG    ? log(value)
           : axis->scale == SCALE_WIDE ? asinh(value / axis->unit)
                                       : value;
}

static Scale scale_of(const Variable *variable, double lower, double upper, bool by_magnitudes)
{
    if (variable->kind == VARIABLE_PERMUTATION)
        return SCALE_ORDER;
    if (!variable_has_slope(variable) || lower == upper)
        return SCALE_LEVELS;
    const double width = upper - lower;
    const bool is_wide = variable->kind == VARIABLE_REAL &&
                         (variable->is_open ||
                          (width > WIDE[by_magnitudes] && fmax(lower, -upper) < NEAR_ZERO * width));
    return variable->kind == VARIABLE_LOG ? SCALE_LOG : is_wide ? SCALE_WIDE : SCALE_LINEAR;
}

static Axis axis_of(const Transform *transform, const Variable *variable, int d, bool by_magnitudes)
{
    const Precision precision = transform->layout->precision;
    const Cost *cost = transform->cost;
    const double lower = cost->lower[d], upper = cost->upper[d];
    Axis axis = {variable,
                 d,
                 .lower = bound_inward(precision, lower, upper),
                 .upper = bound_inward(precision, upper, lower),
                 .unit =
                     variable->is_open && cost->start[d] ? fmax(fabs(cost->start[d]), 1e-100) : 1,
                 .values = variable->values};
    axis.scale = scale_of(variable, axis.lower, axis.upper, by_magnitudes);
    axis.start = onto_scale(&axis, axis.lower);
    axis.span = onto_scale(&axis, axis.upper) - axis.start;
    if (axis.scale == SCALE_LEVELS || axis.scale == SCALE_ORDER)
        axis.span = variable->kind == VARIABLE_LISTED ? variable->value_count : axis.span + 1;
    return axis;
}

static Coordinate coordinate_of(const Axis *axis, Precision precision)
{
    const double rounding = precision_epsilon(precision);
    if (axis->scale == SCALE_LEVELS || axis->scale == SCALE_ORDER)
        return (Coordinate){.levels = (int64_t)axis->span,
                            .is_permuted = axis->scale == SCALE_ORDER};
    if (axis->scale != SCALE_LINEAR)
        return (Coordinate){.resolution = (rounding + DBL_EPSILON * fabs(axis->start)) / axis->span,
                            .origin = -1};
    const bool is_full_turn = axis->variable->kind == VARIABLE_REAL &&
                              (fabs(axis->span / (2 * M_PI) - 1) < 1e-5 || axis->span == 360);
    return (Coordinate){.relative = rounding,
                        .origin = -axis->start / axis->span,
                        .periodic = axis->variable->kind == VARIABLE_PERIODIC,
                        .period_tests = is_full_turn ? PERIOD_TESTS : 0};
}

/* The answer is likely near the start of a variable without bounds. It may be near zero in a wide
 * range, or in any range of a fit. */
static void set_focus(const Axis *axis, const Cost *cost, Coordinate *coordinate)
{
    const Variable *variable = axis->variable;
    const double width = axis->upper - axis->lower;
    const bool is_wide = width >= GUESSED || variable->is_open;
    const bool comes_near_zero = variable->kind == VARIABLE_REAL && !coordinate->levels &&
                                 fmax(axis->lower, -axis->upper) <= GUESSED_NEAR_ZERO * width;
    if (!variable->is_open && !(comes_near_zero && (is_wide || cost->least_squares)))
        return;
    const double focus = onto_scale(axis, variable->is_open ? cost->start[axis->coordinate] : 0);
    coordinate->focus = clamp((focus - axis->start) / axis->span, 0, 1);
    coordinate->halvings =
        !is_wide ? NARROW_HALVINGS
                 : ilogb(fmax(axis->span, 1)) + (coordinate->levels ? 0 : FINE_HALVINGS);
}

/* A fixed coordinate has no axis, unless it is the last and there have been none. */
static bool is_searched(const Cost *cost, const Axis *axis, int axes_before)
{
    return axis->lower != axis->upper || (!axes_before && axis->coordinate + 1 == cost->dimension);
}

PsoLayout transform_pso_layout(const Cost *cost, const Layout *layout, const Readers *readers)
{
    const Transform transform = {.cost = cost, .layout = layout};
    PsoLayout pso = {.is_linear = true};
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++) {
        for (int d = v->offset; d < v->offset + v->count; d++) {
            const Axis axis = axis_of(&transform, v, d, false);
            if (!is_searched(cost, &axis, pso.axes))
                continue;
            pso.axes++;
            pso.moved_axes += readers && readers[d] & READ_BY_EQUALITY &&
                              !coordinate_of(&axis, layout->precision).levels;
            pso.is_linear &= axis.scale == SCALE_LINEAR;
        }
    }
    return pso;
}

int transform_open(Transform *transform, const Cost *cost, const Layout *layout, bool by_magnitudes,
                   Allocations *memory, starling_error *error)
{
    const size_t most = (size_t)cost->dimension;
    *transform = (Transform){cost,
                             layout,
                             0,
                             calloc_in(memory, most, sizeof(Axis)),
                             calloc_in(memory, most, sizeof(Coordinate)),
                             calloc_in(memory, 1, (size_t)point_bytes(layout)),
                             .is_linear = true};
    TRY(allocations_status(memory, error));
    point_pack(layout, cost, NULL, transform->blank);
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++) {
        for (int d = v->offset; d < v->offset + v->count; d++) {
            const Axis axis = axis_of(transform, v, d, by_magnitudes);
            if (!is_searched(cost, &axis, transform->dimension))
                continue;
            transform->coordinates[transform->dimension] = coordinate_of(&axis, layout->precision);
            set_focus(&axis, cost, &transform->coordinates[transform->dimension]);
            transform->is_linear &= axis.scale == SCALE_LINEAR;
            transform->axes[transform->dimension++] = axis;
        }
    }
    return 0;
}

double transform_set_axis(const Transform *transform, int axis, double position, void *point)
{
    const BoxMap map = transform_map(transform);
    return box_map_set_axis(&map, &transform->axes[axis], position, point);
}

void transform_from_box(const Transform *transform, const double *unit, void *point)
{
    memcpy(point, transform->blank, (size_t)point_bytes(transform->layout));
    const BoxMap map = transform_map(transform);
    box_map_place(&map, unit, point);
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
         axis++, unit++) {
        const double value = values[axis->coordinate];
        const int place = axis->coordinate - axis->variable->offset;
        if (axis->scale == SCALE_ORDER) {
            unit[(int)value - place] = (place + 0.5) / axis->span;
            continue;
        }
        const double along = axis->scale == SCALE_LEVELS ? level_of(axis, value) + 0.5
                                                         : onto_scale(axis, value) - axis->start;
        *unit = clamp(along / axis->span, 0, 1);
    }
}

int transform_coordinate(const Transform *transform, int axis)
{
    return transform->axes[axis].coordinate;
}

double transform_slope(const Transform *transform, int axis, double value)
{
    return axis_slope(&transform->axes[axis], value);
}
