/* Each point takes the shortest steps that its Jacobian foretells. That starts from differences and
 * is kept up by Broyden's rule, so a step costs one evaluation. Points step together in groups. */
#include "search/repair.h"

#include "search/auto/algebra.h"
#include "search/feasibility.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_STEPS = 40, MOST_FAILURES = 6, GROUP_NUMBERS = 1 << 18, WALL_ROUNDS = 3 };

/* Misses are in units of each equality's allowance. */
static const double NEAR_ENOUGH = 1e-8, RIDGE = 1e-12;

typedef struct Walker {
    double *unit, *trial, *misses, *jacobian; /* the last by equality and axis */
    void *point;
    int failures; /* in a row; MOST_FAILURES once it has ended */
} Walker;

typedef struct Repair {
    Problem *problem;
    const Troupe *troupe;
    int equalities[MOST_CONSTRAINTS], m, n, group;
    Walker *walkers;
    double *values, *normal, *weights, *allowed; /* one allocation, with the walkers' numbers */
    char *points;
} Repair;

static int constrain(const Repair *repair, int count, starling_error *error)
{
    return problem_constrain(
        repair->problem, &(StarlingConstraintLaunch){repair->points, NULL, repair->values, count},
        error);
}

static char *probe_point(const Repair *repair, int probe)
{
    return repair->points + probe * point_bytes(&repair->problem->layout);
}

static double miss_of(const Repair *repair, int probe, int k)
{
    const int relation = repair->equalities[k];
    return repair->values[(int64_t)probe * repair->problem->layout.relation_count + relation] /
           equality_allowance(repair->problem, repair->troupe->options->equality_tolerance,
                              relation);
}

static double probe_step(const Space *space, int axis, double position)
{
    const Coordinate *coordinate = &space->coordinates[axis];
    const double step = fmin(fmax(sqrt(space->noise), 16 * space_grain(coordinate, position)), 0.5);
    return coordinate->levels ? 0 : position + step <= 1 ? step : -step;
}

/* Axis n is the point itself. */
static int differentiate(const Repair *repair, int count, starling_error *error)
{
    const Troupe *troupe = repair->troupe;
    const int n = repair->n;
    for (int axis = n; axis >= 0; axis--) {
        for (int i = 0; i < count; i++) {
            const Walker *walker = &repair->walkers[i];
            memcpy(probe_point(repair, i), walker->point,
                   (size_t)point_bytes(troupe->chart.layout));
            if (axis < n)
                chart_move(&troupe->chart, axis,
                           walker->unit[axis] + probe_step(troupe->space, axis, walker->unit[axis]),
                           probe_point(repair, i));
        }
        TRY(constrain(repair, count, error));
        for (int i = 0; i < count * repair->m; i++) {
            const Walker *walker = &repair->walkers[i / repair->m];
            const int k = i % repair->m;
            const double miss = miss_of(repair, i / repair->m, k);
            if (axis == n) {
                walker->misses[k] = miss;
                continue;
            }
            const double slope =
                (miss - walker->misses[k]) / probe_step(troupe->space, axis, walker->unit[axis]);
            walker->jacobian[k * n + axis] = isfinite(slope) ? slope : 0;
        }
    }
    return 0;
}

/* Leaves the shortest step along the allowed axes in `trial`. */
static bool solve(const Repair *repair, const Walker *walker)
{
    const int m = repair->m, n = repair->n;
    for (int k = 0; k < m; k++) {
        for (int axis = 0; axis < n; axis++)
            walker->trial[axis] = walker->jacobian[k * n + axis] * repair->allowed[axis];
        for (int j = 0; j <= k; j++)
            repair->normal[k * m + j] =
                algebra_dot(n, walker->trial, walker->jacobian + (int64_t)j * n);
        double *diagonal = &repair->normal[k * m + k];
        *diagonal = *diagonal > 0 ? *diagonal * (1 + RIDGE) : 1;
        repair->weights[k] = -walker->misses[k];
    }
    if (!algebra_factor(m, repair->normal))
        return false;
    algebra_solve(m, repair->normal, repair->weights);
    memset(walker->trial, 0, n * sizeof *walker->trial);
    for (int k = 0; k < m; k++)
        algebra_add(n, walker->trial, repair->weights[k], walker->jacobian + (int64_t)k * n);
    return true;
}

/* Says whether there is a point to try. An axis that a wall blocks is left out. */
static bool propose(const Repair *repair, const Walker *walker)
{
    const Coordinate *coordinates = repair->troupe->space->coordinates;
    const double size = algebra_dot(repair->m, walker->misses, walker->misses);
    if (walker->failures == MOST_FAILURES || !(size > NEAR_ENOUGH * NEAR_ENOUGH && size < INFINITY))
        return false;
    for (int axis = 0; axis < repair->n; axis++)
        repair->allowed[axis] = 1;
    for (int round = 0, blocked = 1; blocked && round < WALL_ROUNDS; round++) {
        if (!solve(repair, walker))
            return false;
        blocked = 0;
        for (int axis = 0; axis < repair->n; axis++)
            if (repair->allowed[axis] &&
                space_blocked(coordinates + axis, walker->unit[axis], -walker->trial[axis]))
                repair->allowed[axis] = 0, blocked++;
    }
    for (int axis = 0; axis < repair->n; axis++)
        walker->trial[axis] =
            space_confine(coordinates + axis,
                          walker->unit[axis] + repair->allowed[axis] *
                                                   ldexp(walker->trial[axis], -walker->failures));
    return true;
}

static void learn(const Repair *repair, Walker *walker, int probe)
{
    const int m = repair->m, n = repair->n;
    double *way = repair->allowed, *misses = repair->weights;
    for (int axis = 0; axis < n; axis++)
        way[axis] = space_way(repair->troupe->space->coordinates + axis, walker->unit[axis],
                              walker->trial[axis]);
    for (int k = 0; k < m; k++) {
        double *row = walker->jacobian + (int64_t)k * n;
        misses[k] = miss_of(repair, probe, k);
        const double surprise =
            (misses[k] - walker->misses[k] - algebra_dot(n, row, way)) / algebra_dot(n, way, way);
        if (isfinite(surprise))
            algebra_add(n, row, surprise, way);
    }
    const double before = algebra_dot(m, walker->misses, walker->misses);
    if (!(algebra_dot(m, misses, misses) < before)) {
        walker->failures = before <= 1 ? MOST_FAILURES : walker->failures + 1;
        return;
    }
    walker->failures = 0;
    memcpy(walker->unit, walker->trial, n * sizeof(double));
    memcpy(walker->misses, misses, m * sizeof(double));
    memcpy(walker->point, probe_point(repair, probe),
           (size_t)point_bytes(&repair->problem->layout));
}

static int repair_group(const Repair *repair, int count, starling_error *error)
{
    TRY(differentiate(repair, count, error));
    for (int step = 0; count && step < MOST_STEPS; step++) {
        for (int i = 0; i < count;) {
            const Walker walker = repair->walkers[i];
            if (propose(repair, &walker)) {
                chart_place(&repair->troupe->chart, walker.trial, probe_point(repair, i++));
                continue;
            }
            repair->walkers[i] = repair->walkers[--count];
            repair->walkers[count] = walker;
        }
        TRY(constrain(repair, count, error));
        for (int i = 0; i < count; i++)
            learn(repair, &repair->walkers[i], i);
    }
    return 0;
}

static int repair_all(Repair *repair, double *own_numbers, starling_error *error)
{
    const Troupe *troupe = repair->troupe;
    const int64_t m = repair->m, n = repair->n;
    for (int64_t first = 0; first < troupe->batch.count; first += repair->group) {
        const int count = (int)smaller(repair->group, troupe->batch.count - first);
        for (int i = 0; i < count; i++) {
            double *own = own_numbers + i * (n + m + m * n);
            repair->walkers[i] = (Walker){troupe->units + (first + i) * n,
                                          own,
                                          own + n,
                                          own + n + m,
                                          (char *)troupe->batch.points +
                                              (first + i) * point_bytes(troupe->chart.layout),
                                          0};
        }
        TRY(repair_group(repair, count, error));
    }
    return 0;
}

int repair_batch(Problem *problem, Troupe *troupe, starling_error *error)
{
    Repair repair = {problem, troupe, .n = troupe->chart.dimension};
    for (int i = 0; i < problem->layout.relation_count; i++)
        if (problem->recipe.relations[i].scale && !problem->recipe.relations[i].reads_totals)
            repair.equalities[repair.m++] = i;
    if (!repair.m || !troupe->batch.count)
        return 0;
    const int64_t m = repair.m, n = repair.n, each = n + m + m * n;
    const int64_t group = repair.group =
        (int)smaller(GROUP_NUMBERS / each + 1, troupe->batch.count);
    const int64_t values = group * problem->layout.relation_count;
    repair.walkers = calloc((size_t)group, sizeof *repair.walkers);
    repair.points = calloc((size_t)group, (size_t)point_bytes(&problem->layout));
    repair.values = calloc((size_t)(values + m * m + m + n + group * each), sizeof(double));
    int status = repair.walkers && repair.points && repair.values ? 0 : NO_MEMORY(error);
    if (!status) {
        repair.normal = repair.values + values;
        repair.weights = repair.normal + m * m;
        repair.allowed = repair.weights + m;
        status = repair_all(&repair, repair.allowed + n, error);
    }
    free(repair.walkers);
    free(repair.points);
    free(repair.values);
    return status;
}
