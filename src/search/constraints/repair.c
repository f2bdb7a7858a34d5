/* Sequential linearisation. Each step projects the original point onto the constraints as their
 * Jacobian predicts them. The Jacobian starts from forward differences and is kept up by Broyden's
 * rank-one update, so a step costs one evaluation. Points step together in groups.
 *
 * That need not converge for a point far from a curved constraint. So with a caller's equalities
 * the steps are Gauss-Newton ones: each projects the latest point, on a fresh Jacobian until it is
 * feasible. */
#include "search/constraints/repair.h"

#include "search/constraints/projection.h"
#include "search/constraints/violation.h"
#include "tasks/linear_algebra.h"

#include <string.h>

enum { MOST_STEPS = 30, MOST_FAILURES = 6, GROUP_NUMBERS = 1 << 18, LAST_STEP_GRAINS = 16 };

/* Inequalities take no part if a projection onto them all would be more work than this. */
enum { MOST_WORK_OF_INEQUALITIES = 1 << 17, MOST_COUNTED_AXES = 256 };

/* Work is counted in multiplications, roughly. Ranks poll after equal work, and so together. */
enum { WORK_BETWEEN_POLLS = 1 << 22, WORK_OF_A_REQUEST = 1 << 14 };

/* The state of the polls for an interruption. */
typedef struct Polling {
    int64_t work; /* since the latest */
    bool must_stop;
} Polling;

/* One point on its way to the constraints. */
typedef struct Iterate {
    const double *origin; /* where it began, in the box */
    void *point;          /* in the batch: the nearest to feasible so far */
    double *repaired;     /* the same in the box */
    int *calls;
    double *unit, *trial; /* where it is, and where it tries next; periodic ones are not wrapped */
    double *values;       /* by relation, at `unit` */
    double *scales;       /* by relation: from a value to a distance in the box */
    double *jacobian;     /* by relation and axis */
    double first, distance, least; /* from being feasible: of `origin`, of `unit` and of `point` */
    double margin;                 /* how many roundings inside an inequality it aims */
    int failures;                  /* in a row; it ends at MOST_FAILURES */
} Iterate;

typedef struct Repair {
    const RepairBatch *batch;
    int *relations; /* those that take part */
    bool *is_equality;
    int m, n, group; /* those relations, the axes, and the points that step together */
    Iterate *iterates;
    double *values, *targets, *step, *work; /* scratch */
    char *points;                           /* the probes: one point for each iterate */
    bool is_gauss_newton;
    Polling *polling;
} Repair;

/* Counts `work` that has been done, and polls if there has been enough. */
static int count_work(const Repair *repair, int64_t work, starling_error *error)
{
    Polling *polling = repair->polling;
    const Interruption *interruption = &repair->batch->interruption;
    if (polling->must_stop || (polling->work += work) < WORK_BETWEEN_POLLS)
        return 0;
    polling->work = 0;
    return interruption->poll(interruption->context, &polling->must_stop, error);
}

/* Evaluates the constraints at the first `count` probes. */
static int constrain(const Repair *repair, int count, starling_error *error)
{
    for (int i = 0; repair->is_gauss_newton && i < count; i++)
        ++*repair->iterates[i].calls;
    /* A caller's function may take any time. */
    TRY(count_work(repair,
                   (repair->is_gauss_newton ? WORK_BETWEEN_POLLS : WORK_OF_A_REQUEST) +
                       (int64_t)count * (repair->m + repair->n),
                   error));
    return evaluator_evaluate(
        repair->batch->evaluator,
        &(Request){.count = count, .points = repair->points, .constraints = repair->values}, error);
}

static char *probe_point(const Repair *repair, int probe)
{
    return repair->points + probe * point_bytes(repair->batch->evaluator->layout);
}

static void copy_point(const Repair *repair, void *to, const void *from)
{
    memcpy(to, from, (size_t)point_bytes(repair->batch->evaluator->layout));
}

static const double *values_of(const Repair *repair, int probe)
{
    return repair->values + probe * 2 * (int64_t)repair->batch->evaluator->relation_count;
}

static double value_of(const Repair *repair, int probe, int k)
{
    return values_of(repair, probe)[repair->relations[k]];
}

static double excess_of(const Repair *repair, int probe, int k)
{
    return relation_excess(repair->batch->evaluator, repair->batch->options->equality_tolerance,
                           values_of(repair, probe), repair->relations[k]);
}

/* The sum of the distances by which a probe misses the relations. It is 0 only if the probe is
 * feasible, and NaN if one of its values is. */
static double weighted_excess(const Repair *repair, const Iterate *iterate, int probe)
{
    double distance = 0;
    for (int k = 0; k < repair->m; k++) {
        const double excess = excess_of(repair, probe, k);
        distance += excess ? DBL_MIN + excess * iterate->scales[k] : 0;
    }
    return distance;
}

/* Takes an iterate out of the first `*count`, by moving it behind them. */
static void deactivate(const Repair *repair, int index, int *count)
{
    const Iterate iterate = repair->iterates[index];
    repair->iterates[index] = repair->iterates[--*count];
    repair->iterates[*count] = iterate;
}

/* How far relation `k` is from holding exactly. An equality's tolerance plays no part here, or the
 * search would settle at its edge. */
static double distance_of(const Repair *repair, const double *values, int k)
{
    return repair->is_equality[k] || !(values[k] <= 0) ? fabs(values[k]) : 0;
}

/* Keeps the iterates whose points break a constraint. */
static int keep_infeasible(const Repair *repair, int *count, starling_error *error)
{
    for (int i = 0; i < *count; i++)
        copy_point(repair, probe_point(repair, i), repair->iterates[i].point);
    TRY(constrain(repair, *count, error));
    for (int i = *count - 1; i >= 0; i--) {
        double *values = repair->iterates[i].values, distance = 0;
        for (int k = 0; k < repair->m; k++) {
            values[k] = value_of(repair, i, k);
            distance += distance_of(repair, values, k);
        }
        if (!(distance > 0 && distance < INFINITY))
            deactivate(repair, i, count);
    }
    return 0;
}

static double probe_step(const UnitBox *box, int axis, double position)
{
    const Coordinate *coordinate = &box->coordinates[axis];
    const double step =
        fmin(fmax(sqrt(box->noise), 16 * unit_resolution(coordinate, position)), 0.5);
    return position + step <= 1 ? step : -step;
}

/* Fills the Jacobians at the iterates' origins. The column of an axis with levels stays zero, so
 * such an axis is never moved. */
static int differentiate(const Repair *repair, int count, starling_error *error)
{
    const UnitBox *box = repair->batch->box;
    for (int axis = 0; count && axis < repair->n && !repair->polling->must_stop; axis++) {
        if (box->coordinates[axis].levels)
            continue;
        for (int i = 0; i < count; i++) {
            const double position = repair->iterates[i].origin[axis];
            copy_point(repair, probe_point(repair, i), repair->iterates[i].point);
            transform_set_axis(repair->batch->transform, axis,
                               position + probe_step(box, axis, position), probe_point(repair, i));
        }
        TRY(constrain(repair, count, error));
        for (int i = 0; i < count; i++) {
            const Iterate *iterate = &repair->iterates[i];
            const double step = probe_step(box, axis, iterate->origin[axis]);
            for (int k = 0; k < repair->m; k++) {
                const double slope = (value_of(repair, i, k) - iterate->values[k]) / step;
                iterate->jacobian[k * repair->n + axis] = isfinite(slope) ? slope : 0;
            }
        }
    }
    return 0;
}

static void start_iterate(const Repair *repair, Iterate *iterate)
{
    memcpy(iterate->unit, iterate->origin, repair->n * sizeof *iterate->unit);
    for (int k = 0; k < repair->m; k++) {
        const double *row = iterate->jacobian + (int64_t)k * repair->n;
        const double length = sqrt(algebra_dot(repair->n, row, row));
        iterate->scales[k] = length > 0 ? 1 / length : 0;
        iterate->first += DBL_MIN + distance_of(repair, iterate->values, k) * iterate->scales[k];
    }
    iterate->distance = iterate->least = iterate->first;
    iterate->margin = 1;
}

/* Writes the next point to try, and says whether it is worth trying. After a failure the step is
 * halved. */
static bool propose(const Repair *repair, Iterate *iterate, void *point)
{
    const UnitBox *box = repair->batch->box;
    if (iterate->failures == MOST_FAILURES)
        return false;
    for (int k = 0; k < repair->m; k++) {
        repair->targets[k] = iterate->values[k];
        for (int axis = 0; !repair->is_equality[k] && axis < repair->n; axis++)
            repair->targets[k] += iterate->margin * fabs(iterate->jacobian[k * repair->n + axis]) *
                                  unit_resolution(box->coordinates + axis, iterate->unit[axis]);
    }
    project_onto_constraints(&(LinearConstraints){box, repair->m, repair->is_equality,
                                                  iterate->unit, repair->targets,
                                                  iterate->jacobian},
                             iterate->origin, repair->work, iterate->trial);
    bool is_far = false, moves = false;
    for (int axis = 0; axis < repair->n; axis++) {
        const double step = iterate->trial[axis] - iterate->unit[axis];
        is_far |= fabs(step) > LAST_STEP_GRAINS * iterate->margin *
                                   unit_resolution(box->coordinates + axis, iterate->unit[axis]);
        moves |= step != 0;
        if (iterate->failures)
            iterate->trial[axis] = iterate->unit[axis] + ldexp(step, -iterate->failures);
        repair->step[axis] = unit_confine(box->coordinates + axis, iterate->trial[axis]);
    }
    iterate->margin *= is_far ? 1 : 2;
    transform_from_box(repair->batch->transform, repair->step, point);
    return is_far || (moves && iterate->distance > 0);
}

/* Updates the Jacobian from a probe, and moves there. A step may break the constraints more than
 * the last did, but not more than the origin. */
static void take_step(const Repair *repair, Iterate *iterate, int probe)
{
    const int n = repair->n;
    double *step = repair->step, *values = repair->targets;
    for (int axis = 0; axis < n; axis++)
        step[axis] = iterate->trial[axis] - iterate->unit[axis];
    const double square = algebra_dot(n, step, step);
    for (int k = 0; k < repair->m; k++) {
        double *row = iterate->jacobian + (int64_t)k * n;
        values[k] = value_of(repair, probe, k);
        const double correction =
            (values[k] - iterate->values[k] - algebra_dot(n, row, step)) / square;
        if (isfinite(correction) && square > repair->batch->box->noise)
            algebra_add(n, row, correction, step);
    }
    const double distance = weighted_excess(repair, iterate, probe);
    iterate->failures = distance <= iterate->first ? 0 : iterate->failures + 1;
    if (iterate->failures)
        return;
    for (int axis = 0; axis < n; axis++)
        iterate->unit[axis] =
            repair->is_gauss_newton
                ? unit_confine(repair->batch->box->coordinates + axis, iterate->trial[axis])
                : iterate->trial[axis];
    memcpy(iterate->values, values, repair->m * sizeof(double));
    iterate->distance = distance;
    iterate->origin = repair->is_gauss_newton ? iterate->unit : iterate->origin;
    if (distance <= iterate->least || repair->is_gauss_newton) {
        iterate->least = distance;
        copy_point(repair, iterate->point, probe_point(repair, probe));
        for (int axis = 0; axis < n; axis++)
            iterate->repaired[axis] =
                unit_confine(repair->batch->box->coordinates + axis, iterate->unit[axis]);
    }
}

static int repair_group(const Repair *repair, int count, starling_error *error)
{
    TRY(keep_infeasible(repair, &count, error));
    TRY(differentiate(repair, count, error));
    for (int i = 0; i < count; i++)
        start_iterate(repair, &repair->iterates[i]);
    for (int step = 0; count && step < MOST_STEPS; step++) {
        for (int i = 0; i < count;) {
            TRY(count_work(repair, (int64_t)repair->m * repair->m * repair->n, error));
            if (repair->polling->must_stop)
                return 0;
            if (propose(repair, &repair->iterates[i], probe_point(repair, i)))
                i++;
            else
                deactivate(repair, i, &count);
        }
        TRY(constrain(repair, count, error));
        for (int i = 0; i < count; i++)
            take_step(repair, &repair->iterates[i], i);
        int infeasible = repair->is_gauss_newton ? count : 0;
        for (int i = infeasible - 1; i >= 0; i--)
            if (!(repair->iterates[i].distance > 0) || repair->iterates[i].failures)
                deactivate(repair, i, &infeasible);
        TRY(differentiate(repair, infeasible, error));
    }
    return 0;
}

static int64_t iterate_numbers(const Repair *repair)
{
    return 2 * ((int64_t)repair->n + repair->m) + (int64_t)repair->m * repair->n;
}

static int repair_all(const Repair *repair, double *numbers, starling_error *error)
{
    const RepairBatch *batch = repair->batch;
    const int64_t m = repair->m, n = repair->n;
    for (int64_t next = 0; next < batch->count && !repair->polling->must_stop;) {
        int count = 0;
        for (; next < batch->count && count < repair->group; next++) {
            if (!batch->is_repaired[next])
                continue;
            double *own = numbers + count * iterate_numbers(repair);
            repair->iterates[count++] =
                (Iterate){batch->positions + next * n,
                          batch->points + next * point_bytes(batch->evaluator->layout),
                          batch->repaired + next * n,
                          batch->calls + next,
                          own,
                          own + n,
                          own + 2 * n,
                          own + 2 * n + m,
                          .jacobian = own + 2 * (n + m)};
        }
        if (count)
            TRY(repair_group(repair, count, error));
    }
    return 0;
}

static void choose_relations(Repair *repair, bool takes_inequalities)
{
    const Evaluator *evaluator = repair->batch->evaluator;
    repair->m = 0;
    for (int i = 0; i < evaluator->relation_count; i++) {
        const Relation relation = evaluator->relations[i];
        if (relation.reads_totals ||
            !(relation.is_equality || (takes_inequalities && !relation.is_external)))
            continue;
        repair->is_gauss_newton |= relation.is_external;
        repair->is_equality[repair->m] = relation.is_equality;
        repair->relations[repair->m++] = i;
    }
}

static int allocate_and_repair(Repair *repair, Allocations *memory, starling_error *error)
{
    const Evaluator *evaluator = repair->batch->evaluator;
    const size_t relations = (size_t)evaluator->relation_count;
    repair->relations = calloc_in(memory, relations, sizeof(int));
    repair->is_equality = calloc_in(memory, relations, sizeof(bool));
    TRY(allocations_status(memory, error));
    choose_relations(repair, repair->batch->options->method->repairs_inequalities);
    if ((int64_t)repair->m * repair->m * smaller(repair->n, MOST_COUNTED_AXES) >
        MOST_WORK_OF_INEQUALITIES)
        choose_relations(repair, false);
    if (!repair->m)
        return 0;
    const size_t group = repair->group =
        (int)smaller(GROUP_NUMBERS / iterate_numbers(repair) + 1, repair->batch->count);
    repair->iterates = calloc_in(memory, group, sizeof *repair->iterates);
    repair->points = calloc_in(memory, group, (size_t)point_bytes(evaluator->layout));
    repair->values = calloc_in(memory, group, 2 * relations * sizeof(double));
    repair->targets = calloc_in(memory, (size_t)repair->m, sizeof(double));
    repair->step = calloc_in(memory, (size_t)repair->n, sizeof(double));
    repair->work = calloc_in(memory, projection_work_length(repair->m, repair->n), sizeof(double));
    double *numbers = calloc_in(memory, group, iterate_numbers(repair) * sizeof(double));
    TRY(allocations_status(memory, error));
    return repair_all(repair, numbers, error);
}

static bool has_work(const RepairBatch *batch)
{
    bool can_move = false;
    for (int axis = 0; axis < batch->box->dimension; axis++)
        can_move |= !batch->box->coordinates[axis].levels;
    return can_move && memchr(batch->is_repaired, true, (size_t)batch->count);
}

int repair_batch(const RepairBatch *batch, starling_error *error)
{
    if (!has_work(batch))
        return 0;
    Allocations memory = {0};
    const int status = allocate_and_repair(
        &(Repair){batch, .n = batch->transform->dimension, .polling = &(Polling){0}}, &memory,
        error);
    allocations_free(&memory);
    return status;
}
