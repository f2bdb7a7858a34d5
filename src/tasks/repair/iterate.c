#include "tasks/repair/iterate.h"

#include "model/portable.h"
#include "tasks/linear_algebra.h"

#include <string.h>

enum { MOST_FAILURES = 6, LAST_STEP_GRAINS = 16, RELATION_GRAINS = 2 };

static const Coordinate *moved_coordinate(const RepairRules *rules, int axis)
{
    return &rules->box.coordinates[rules->moved[axis]];
}

static void set_moved_axis(const RepairRules *rules, int axis, double position, void *point)
{
    box_map_set_axis(&rules->map, &rules->map.axes[rules->moved[axis]], position, point);
}

Iterate iterate_open(const RepairRules *rules, const double *position, void *point, double *numbers)
{
    const ptrdiff_t m = rules->count, n = rules->moved_count;
    Iterate iterate = {0};
    iterate.origin = numbers;
    iterate.point = point;
    iterate.unit = numbers + n;
    iterate.trial = numbers + 2 * n;
    iterate.values = numbers + 3 * n;
    iterate.scales = iterate.values + m;
    iterate.jacobian = iterate.scales + m;
    memset(iterate.jacobian, 0, m * n * sizeof(double));
    for (int axis = 0; axis < n; axis++)
        iterate.origin[axis] = position[rules->moved[axis]];
    return iterate;
}

/* The sum of the distances by which a probe misses the relations. It is 0 only if the probe is
 * feasible, and NaN if one of its values is. */
static double weighted_excess(const RepairRules *rules, const Iterate *iterate,
                              const double *values)
{
    double distance = 0;
    for (int k = 0; k < rules->count; k++) {
        const int relation = rules->relations[k];
        const double excess =
            relation_miss(rules->equality, rules->is_equality[k], values[relation],
                          values[rules->box.constraint_count + relation]);
        distance += excess ? DBL_MIN + excess * iterate->scales[k] : 0;
    }
    return distance;
}

/* How far relation `k` is from holding exactly. An equality's tolerance plays no part here, or the
 * search would settle at its edge. */
static double distance_of(const RepairRules *rules, const double *values, int k)
{
    return rules->is_equality[k] || !(values[k] <= 0) ? fabs(values[k]) : 0;
}

bool iterate_is_broken(const RepairRules *rules, Iterate *iterate, const double *values)
{
    double distance = 0;
    for (int k = 0; k < rules->count; k++) {
        iterate->values[k] = values[rules->relations[k]];
        distance += distance_of(rules, iterate->values, k);
    }
    return distance > 0 && distance < INFINITY;
}

static double probe_step(const RepairRules *rules, int axis, double position)
{
    const Coordinate *coordinate = moved_coordinate(rules, axis);
    const double step =
        fmin(fmax(sqrt(rules->box.noise), 16 * unit_resolution(coordinate, position)), 0.5);
    return position + step <= 1 ? step : -step;
}

void iterate_probe(const RepairRules *rules, const Iterate *iterate, int axis, void *probe)
{
    const double position = iterate->origin[axis];
    set_moved_axis(rules, axis, position + probe_step(rules, axis, position), probe);
}

void iterate_take_slopes(const RepairRules *rules, const Iterate *iterate, int axis,
                         const double *values)
{
    const double step = probe_step(rules, axis, iterate->origin[axis]);
    for (int k = 0; k < rules->count; k++) {
        const double slope = (values[rules->relations[k]] - iterate->values[k]) / step;
        iterate->jacobian[k * rules->moved_count + axis] = isfinite(slope) ? slope : 0;
    }
}

void iterate_start(const RepairRules *rules, Iterate *iterate)
{
    const int n = rules->moved_count;
    memcpy(iterate->unit, iterate->origin, n * sizeof *iterate->unit);
    for (int k = 0; k < rules->count; k++) {
        const double *row = iterate->jacobian + (int64_t)k * n;
        const double length = sqrt(algebra_dot(n, row, row));
        iterate->scales[k] = length > 0 ? 1 / length : 0;
        iterate->first += DBL_MIN + distance_of(rules, iterate->values, k) * iterate->scales[k];
    }
    iterate->distance = iterate->least = iterate->first;
    iterate->margin = 1;
}

/* By how much relation `k` changes if every axis moves by its resolution. */
static double rounding_of(const RepairRules *rules, const Iterate *iterate, int k)
{
    const int n = rules->moved_count;
    double rounding = 0;
    for (int axis = 0; axis < n; axis++)
        rounding += fabs(iterate->jacobian[k * n + axis]) *
                    unit_resolution(moved_coordinate(rules, axis), iterate->unit[axis]);
    return rounding;
}

/* Writes the values that a step must take away, and by axis the longest step that may be all
 * rounding. A fine axis takes its part of what the rounding of coarse ones does to a relation. */
static void plan_step(const RepairRules *rules, const Iterate *iterate, double *targets,
                      double *roundings)
{
    const int n = rules->moved_count;
    for (int axis = 0; axis < n; axis++)
        roundings[axis] = LAST_STEP_GRAINS * iterate->margin *
                          unit_resolution(moved_coordinate(rules, axis), iterate->unit[axis]);
    for (int k = 0; k < rules->count; k++) {
        const double rounding = iterate->margin * rounding_of(rules, iterate, k);
        const double part = RELATION_GRAINS * rounding * iterate->scales[k] * iterate->scales[k];
        targets[k] = iterate->values[k] + (rules->is_equality[k] ? 0 : rounding);
        for (int axis = 0; (rules->is_equality[k] || targets[k] > -rounding) && axis < n; axis++)
            roundings[axis] += part * fabs(iterate->jacobian[k * n + axis]);
    }
}

/* After a failure the step is halved. */
bool iterate_propose(const RepairRules *rules, Iterate *iterate, void *probe, double *work)
{
    const int m = rules->count, n = rules->moved_count;
    double *targets = work, *roundings = work + m;
    if (iterate->failures == MOST_FAILURES)
        return false;
    plan_step(rules, iterate, targets, roundings);
    const LinearConstraints linear = {
        rules->box.coordinates, rules->moved,  n,       m,
        rules->is_equality,     iterate->unit, targets, iterate->jacobian};
    project_onto_constraints(&linear, iterate->origin, roundings + n, iterate->trial);
    bool is_far = false, moves = false;
    for (int axis = 0; axis < n; axis++) {
        const double step = iterate->trial[axis] - iterate->unit[axis];
        is_far |= fabs(step) > roundings[axis];
        moves |= step != 0;
        if (iterate->failures)
            iterate->trial[axis] = iterate->unit[axis] + ldexp(step, -iterate->failures);
        set_moved_axis(rules, axis,
                       unit_confine(moved_coordinate(rules, axis), iterate->trial[axis]), probe);
    }
    iterate->margin *= is_far ? 1 : 2;
    return is_far || (moves && iterate->distance > 0);
}

static void keep_probe(const RepairRules *rules, const Iterate *iterate, const void *probe)
{
    for (int axis = 0; axis < rules->moved_count; axis++) {
        const int coordinate = rules->map.axes[rules->moved[axis]].coordinate;
        box_map_set(&rules->map, iterate->point, coordinate,
                    box_map_get(&rules->map, probe, coordinate));
        if (iterate->repaired)
            iterate->repaired[rules->moved[axis]] =
                unit_confine(moved_coordinate(rules, axis), iterate->unit[axis]);
    }
}

/* Updates the Jacobian from the probe, and moves there. A step may break the constraints more than
 * the last did, but not more than the origin. */
void iterate_take_step(const RepairRules *rules, Iterate *iterate, const void *probe,
                       const double *values, double *work)
{
    const int m = rules->count, n = rules->moved_count;
    double *reached = work, *step = work + m;
    for (int axis = 0; axis < n; axis++)
        step[axis] = iterate->trial[axis] - iterate->unit[axis];
    const double square = algebra_dot(n, step, step);
    for (int k = 0; k < m; k++) {
        double *row = iterate->jacobian + (int64_t)k * n;
        reached[k] = values[rules->relations[k]];
        const double correction =
            (reached[k] - iterate->values[k] - algebra_dot(n, row, step)) / square;
        if (isfinite(correction) && square > rules->box.noise)
            algebra_add(n, row, correction, step);
    }
    const double distance = weighted_excess(rules, iterate, values);
    iterate->failures = distance <= iterate->first ? 0 : iterate->failures + 1;
    if (iterate->failures)
        return;
    for (int axis = 0; axis < n; axis++)
        iterate->unit[axis] = rules->is_gauss_newton ? unit_confine(moved_coordinate(rules, axis),
                                                                    iterate->trial[axis])
                                                     : iterate->trial[axis];
    memcpy(iterate->values, reached, m * sizeof(double));
    iterate->distance = distance;
    iterate->origin = rules->is_gauss_newton ? iterate->unit : iterate->origin;
    if (distance <= iterate->least || rules->is_gauss_newton) {
        iterate->least = distance;
        keep_probe(rules, iterate, probe);
    }
}
