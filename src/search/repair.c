/* Each step goes to the nearest point that keeps the constraints as their Jacobian foretells them.
 * That starts from differences and is kept up by Broyden's rule, so a step costs one evaluation.
 * Points step together in groups. */
#include "search/repair.h"

#include "methods/auto/algebra.h"
#include "search/feasibility.h"
#include "search/projection.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_STEPS = 30, MOST_FAILURES = 6, GROUP_NUMBERS = 1 << 18, LAST_STEP_GRAINS = 16 };

typedef struct Walker {
    const double *origin;
    void *point;               /* in the batch: the best so far */
    double *unit, *trial;      /* periodic coordinates are not wrapped */
    double *values;            /* by relation, as is the next */
    double *scales;            /* from a value to a distance in the box */
    double *jacobian;          /* by relation and axis */
    double first, miss, least; /* misses: of the origin, of `unit` and of `point` */
    double caution;            /* how many roundings inside an inequality it aims */
    int failures;              /* in a row; MOST_FAILURES once it has ended */
} Walker;

typedef struct Repair {
    Problem *problem;
    const Multistart *multistart;
    int relations[MOST_CONSTRAINTS];
    bool is_equality[MOST_CONSTRAINTS];
    int m, n, group;
    Walker *walkers;
    double *values, *aims, *way, *work; /* one allocation, with the walkers' numbers */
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

static void copy_point(const Repair *repair, void *to, const void *from)
{
    memcpy(to, from, (size_t)point_bytes(&repair->problem->layout));
}

static const double *values_of(const Repair *repair, int probe)
{
    return repair->values + probe * constraint_numbers(&repair->problem->layout);
}

static double value_of(const Repair *repair, int probe, int k)
{
    return values_of(repair, probe)[repair->relations[k]];
}

static double excess_of(const Repair *repair, int probe, int k)
{
    return feasibility_excess(repair->problem, repair->multistart->options->equality_tolerance,
                              values_of(repair, probe), repair->relations[k]);
}

/* 0 only if the probe is feasible, and NaN if one of its values is. */
static double miss_of(const Repair *repair, const Walker *walker, int probe)
{
    double miss = 0;
    for (int k = 0; k < repair->m; k++) {
        const double excess = excess_of(repair, probe, k);
        miss += excess ? DBL_MIN + excess * walker->scales[k] : 0;
    }
    return miss;
}

/* Moves a walker that has ended to the back. */
static void retire(const Repair *repair, int index, int *count)
{
    const Walker walker = repair->walkers[index];
    repair->walkers[index] = repair->walkers[--*count];
    repair->walkers[*count] = walker;
}

/* An equality's tolerance plays no part here, or the search would use it up. */
static double distance_of(const Repair *repair, const double *values, int k)
{
    return repair->is_equality[k] || !(values[k] <= 0) ? fabs(values[k]) : 0;
}

/* Keeps the walkers whose points break a constraint. */
static int screen(const Repair *repair, int *count, starling_error *error)
{
    for (int i = 0; i < *count; i++)
        copy_point(repair, probe_point(repair, i), repair->walkers[i].point);
    TRY(constrain(repair, *count, error));
    for (int i = *count - 1; i >= 0; i--) {
        double *values = repair->walkers[i].values, distance = 0;
        for (int k = 0; k < repair->m; k++) {
            values[k] = value_of(repair, i, k);
            distance += distance_of(repair, values, k);
        }
        if (!(distance > 0 && distance < INFINITY))
            retire(repair, i, count);
    }
    return 0;
}

static double probe_step(const Space *space, int axis, double position)
{
    const Coordinate *coordinate = &space->coordinates[axis];
    const double step = fmin(fmax(sqrt(space->noise), 16 * space_grain(coordinate, position)), 0.5);
    return coordinate->levels ? 0 : position + step <= 1 ? step : -step;
}

static int differentiate(const Repair *repair, int count, int axis, starling_error *error)
{
    const Multistart *multistart = repair->multistart;
    for (int i = 0; i < count; i++) {
        const double position = repair->walkers[i].origin[axis];
        copy_point(repair, probe_point(repair, i), repair->walkers[i].point);
        transform_move(&multistart->transform, axis,
                       position + probe_step(multistart->space, axis, position),
                       probe_point(repair, i));
    }
    TRY(constrain(repair, count, error));
    for (int i = 0; i < count; i++) {
        const Walker *walker = &repair->walkers[i];
        for (int k = 0; k < repair->m; k++) {
            const double slope = (value_of(repair, i, k) - walker->values[k]) /
                                 probe_step(multistart->space, axis, walker->origin[axis]);
            walker->jacobian[k * repair->n + axis] = isfinite(slope) ? slope : 0;
        }
    }
    return 0;
}

static void set_out(const Repair *repair, Walker *walker)
{
    memcpy(walker->unit, walker->origin, repair->n * sizeof *walker->unit);
    for (int k = 0; k < repair->m; k++) {
        const double *row = walker->jacobian + (int64_t)k * repair->n;
        const double length = sqrt(algebra_dot(repair->n, row, row));
        walker->scales[k] = length > 0 ? 1 / length : 0;
        walker->first += DBL_MIN + distance_of(repair, walker->values, k) * walker->scales[k];
    }
    walker->miss = walker->least = walker->first;
    walker->caution = 1;
}

/* Says whether there is a point to try. */
static bool propose(const Repair *repair, Walker *walker, void *point)
{
    const Space *space = repair->multistart->space;
    if (walker->failures == MOST_FAILURES)
        return false;
    for (int k = 0; k < repair->m; k++) {
        repair->aims[k] = walker->values[k];
        for (int axis = 0; !repair->is_equality[k] && axis < repair->n; axis++)
            repair->aims[k] += walker->caution * fabs(walker->jacobian[k * repair->n + axis]) *
                               space_grain(space->coordinates + axis, walker->unit[axis]);
    }
    nearest_point(&(Linear){space, repair->m, repair->is_equality, walker->unit, repair->aims,
                            walker->jacobian},
                  walker->origin, repair->work, walker->trial);
    bool is_far = false, moves = false;
    for (int axis = 0; axis < repair->n; axis++) {
        const double way = walker->trial[axis] - walker->unit[axis];
        is_far |= fabs(way) > LAST_STEP_GRAINS * walker->caution *
                                  space_grain(space->coordinates + axis, walker->unit[axis]);
        moves |= way != 0;
        if (walker->failures)
            walker->trial[axis] = walker->unit[axis] + ldexp(way, -walker->failures);
        repair->way[axis] = space_confine(space->coordinates + axis, walker->trial[axis]);
    }
    walker->caution *= is_far ? 1 : 2;
    transform_place(&repair->multistart->transform, repair->way, point);
    return is_far || (moves && walker->miss > 0);
}

/* A step may break the constraints more than the last did, but not more than the origin. */
static void learn(const Repair *repair, Walker *walker, int probe)
{
    const int n = repair->n;
    double *way = repair->way, *values = repair->aims;
    for (int axis = 0; axis < n; axis++)
        way[axis] = walker->trial[axis] - walker->unit[axis];
    const double square = algebra_dot(n, way, way);
    for (int k = 0; k < repair->m; k++) {
        double *row = walker->jacobian + (int64_t)k * n;
        values[k] = value_of(repair, probe, k);
        const double surprise = (values[k] - walker->values[k] - algebra_dot(n, row, way)) / square;
        if (isfinite(surprise) && square > repair->multistart->space->noise)
            algebra_add(n, row, surprise, way);
    }
    const double miss = miss_of(repair, walker, probe);
    walker->failures = miss <= walker->first ? 0 : walker->failures + 1;
    if (walker->failures)
        return;
    memcpy(walker->unit, walker->trial, n * sizeof(double));
    memcpy(walker->values, values, repair->m * sizeof(double));
    walker->miss = miss;
    if (miss <= walker->least) {
        walker->least = miss;
        copy_point(repair, walker->point, probe_point(repair, probe));
    }
}

static int repair_group(const Repair *repair, int count, starling_error *error)
{
    TRY(screen(repair, &count, error));
    for (int axis = 0; axis < repair->n; axis++)
        TRY(differentiate(repair, count, axis, error));
    for (int i = 0; i < count; i++)
        set_out(repair, &repair->walkers[i]);
    for (int step = 0; count && step < MOST_STEPS; step++) {
        for (int i = 0; i < count;) {
            if (propose(repair, &repair->walkers[i], probe_point(repair, i)))
                i++;
            else
                retire(repair, i, &count);
        }
        TRY(constrain(repair, count, error));
        for (int i = 0; i < count; i++)
            learn(repair, &repair->walkers[i], i);
    }
    return 0;
}

static int64_t walker_numbers(const Repair *repair)
{
    return 2 * ((int64_t)repair->n + repair->m) + (int64_t)repair->m * repair->n;
}

static int repair_all(const Repair *repair, double *numbers, starling_error *error)
{
    const Multistart *multistart = repair->multistart;
    const int64_t m = repair->m, n = repair->n;
    for (int64_t first = 0; first < multistart->batch.count; first += repair->group) {
        const int count = (int)smaller(repair->group, multistart->batch.count - first);
        for (int i = 0; i < count; i++) {
            double *own = numbers + i * walker_numbers(repair);
            repair->walkers[i] =
                (Walker){multistart->units + (first + i) * n,
                         (char *)multistart->batch.points +
                             (first + i) * point_bytes(multistart->transform.layout),
                         own,
                         own + n,
                         own + 2 * n,
                         own + 2 * n + m,
                         .jacobian = own + 2 * (n + m)};
        }
        TRY(repair_group(repair, count, error));
    }
    return 0;
}

static void choose_relations(Repair *repair)
{
    const SearchOptions *options = repair->multistart->options;
    for (int i = 0; i < repair->problem->layout.relation_count; i++) {
        const Relation relation = repair->problem->generated.relations[i];
        if (relation.reads_totals ||
            (!relation.is_equality && options->algorithm != ALGORITHM_AUTO))
            continue;
        repair->is_equality[repair->m] = relation.is_equality;
        repair->relations[repair->m++] = i;
    }
}

int repair_batch(Problem *problem, Multistart *multistart, starling_error *error)
{
    if (!problem->layout.relation_count || !multistart->batch.count)
        return 0;
    Repair repair = {problem, multistart, .n = multistart->transform.dimension};
    choose_relations(&repair);
    if (!repair.m)
        return 0;
    const int64_t group = repair.group =
        (int)smaller(GROUP_NUMBERS / walker_numbers(&repair) + 1, multistart->batch.count);
    const int64_t values = group * constraint_numbers(&problem->layout),
                  work = (int64_t)nearest_work_length(repair.m, repair.n);
    repair.walkers = calloc((size_t)group, sizeof *repair.walkers);
    repair.points = calloc((size_t)group, (size_t)point_bytes(&problem->layout));
    repair.values =
        calloc((size_t)(values + repair.m + repair.n + work + group * walker_numbers(&repair)),
               sizeof(double));
    int status = repair.walkers && repair.points && repair.values ? 0 : NO_MEMORY(error);
    if (!status) {
        repair.aims = repair.values + values;
        repair.way = repair.aims + repair.m;
        repair.work = repair.way + repair.n;
        status = repair_all(&repair, repair.work + work, error);
    }
    free(repair.walkers);
    free(repair.points);
    free(repair.values);
    return status;
}
