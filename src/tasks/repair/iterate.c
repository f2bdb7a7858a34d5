#include "tasks/repair/iterate.h"

#include "model/portable.h"
#include "tasks/linear_algebra.h"

#include <string.h>

enum { MOST_FAILURES = 6, LAST_STEP_GRAINS = 16 };

Iterate iterate_open(const RepairRules *rules, const double *origin, void *point, double *numbers)
{
    const ptrdiff_t m = rules->count, n = rules->map.dimension;
    Iterate iterate = {0};
    iterate.origin = origin;
    iterate.point = point;
    iterate.unit = numbers;
    iterate.trial = numbers + n;
    iterate.values = numbers + 2 * n;
    iterate.scales = iterate.values + m;
    iterate.jacobian = iterate.scales + m;
    memset(iterate.jacobian, 0, m * n * sizeof(double));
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

static double probe_step(const UnitBox *box, int axis, double position)
{
    const Coordinate *coordinate = &box->coordinates[axis];
    const double step =
        fmin(fmax(sqrt(box->noise), 16 * unit_resolution(coordinate, position)), 0.5);
    return position + step <= 1 ? step : -step;
}

void iterate_probe(const RepairRules *rules, const Iterate *iterate, int axis, void *probe)
{
    const double position = iterate->origin[axis];
    box_map_set_axis(&rules->map, &rules->map.axes[axis],
                     position + probe_step(&rules->box, axis, position), probe);
}

void iterate_take_slopes(const RepairRules *rules, const Iterate *iterate, int axis,
                         const double *values)
{
    const double step = probe_step(&rules->box, axis, iterate->origin[axis]);
    for (int k = 0; k < rules->count; k++) {
        const double slope = (values[rules->relations[k]] - iterate->values[k]) / step;
        iterate->jacobian[k * rules->map.dimension + axis] = isfinite(slope) ? slope : 0;
    }
}

void iterate_start(const RepairRules *rules, Iterate *iterate)
{
    const int n = rules->map.dimension;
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

/* After a failure the step is halved. */
bool iterate_propose(const RepairRules *rules, Iterate *iterate, void *probe, double *work)
{
    const UnitBox *box = &rules->box;
    const int m = rules->count, n = rules->map.dimension;
    double *targets = work, *confined = work + m;
    if (iterate->failures == MOST_FAILURES)
        return false;
    for (int k = 0; k < m; k++) {
        targets[k] = iterate->values[k];
        for (int axis = 0; !rules->is_equality[k] && axis < n; axis++)
            targets[k] += iterate->margin * fabs(iterate->jacobian[k * n + axis]) *
                          unit_resolution(box->coordinates + axis, iterate->unit[axis]);
    }
    const LinearConstraints linear = {box,           m,       rules->is_equality,
                                      iterate->unit, targets, iterate->jacobian};
    project_onto_constraints(&linear, iterate->origin, confined + n, iterate->trial);
    bool is_far = false, moves = false;
    for (int axis = 0; axis < n; axis++) {
        const double step = iterate->trial[axis] - iterate->unit[axis];
        is_far |= fabs(step) > LAST_STEP_GRAINS * iterate->margin *
                                   unit_resolution(box->coordinates + axis, iterate->unit[axis]);
        moves |= step != 0;
        if (iterate->failures)
            iterate->trial[axis] = iterate->unit[axis] + ldexp(step, -iterate->failures);
        confined[axis] = unit_confine(box->coordinates + axis, iterate->trial[axis]);
    }
    iterate->margin *= is_far ? 1 : 2;
    box_map_place(&rules->map, confined, probe);
    return is_far || (moves && iterate->distance > 0);
}

/* Updates the Jacobian from the probe, and moves there. A step may break the constraints more than
 * the last did, but not more than the origin. */
void iterate_take_step(const RepairRules *rules, Iterate *iterate, const void *probe,
                       const double *values, double *work)
{
    const Coordinate *coordinates = rules->box.coordinates;
    const int m = rules->count, n = rules->map.dimension;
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
        iterate->unit[axis] = rules->is_gauss_newton
                                  ? unit_confine(coordinates + axis, iterate->trial[axis])
                                  : iterate->trial[axis];
    memcpy(iterate->values, reached, m * sizeof(double));
    iterate->distance = distance;
    iterate->origin = rules->is_gauss_newton ? iterate->unit : iterate->origin;
    if (distance <= iterate->least || rules->is_gauss_newton) {
        iterate->least = distance;
        box_map_copy(&rules->map, iterate->point, probe);
        for (int axis = 0; iterate->repaired && axis < n; axis++)
            iterate->repaired[axis] = unit_confine(coordinates + axis, iterate->unit[axis]);
    }
}
