#include "search/solvers/agreement.h"

#include "model/points.h"

/* Runs agree if their costs are this close, relatively, or their points are, as a share of each
 * scale. */
static const double SAME_COST[] = {[FLOAT64] = 1e-9, [FLOAT32] = 1e-6}, SAME_PLACE = 1e-4;

enum { MOST_TESTED = 64 };

/* `best` is the best point's position. */
static bool is_near_along(const Transform *transform, const double *best, int axis,
                          const RunOutcome *run, const Outcome *outcome)
{
    const Coordinate *coordinate = &transform->coordinates[axis];
    const int d = transform_coordinate(transform, axis);
    const double scale =
        unit_scale(coordinate, best[axis]) * transform_slope(transform, axis, outcome->point[d]);
    return fabs(run->point[d] - outcome->point[d]) <= (coordinate->levels ? 0 : SAME_PLACE * scale);
}

static bool has_same_cost(const Transform *transform, Score score, Score best)
{
    return score_gap(score, best) <= SAME_COST[transform->layout->precision] * score_size(best);
}

/* Moves the best point a little towards where a run with the same cost has ended, along one
 * axis at a time. Between two separate optima that would raise the cost. */
static int test_plateau(Evaluator *evaluator, const Transform *transform, const double *best,
                        const RunOutcome *run, Outcome *outcome, starling_error *error)
{
    void *point = calloc_in(&outcome->memory, 1, (size_t)point_bytes(transform->layout));
    double *other = calloc_in(&outcome->memory, (size_t)transform->dimension, sizeof *other);
    TRY(allocations_status(&outcome->memory, error));
    transform_to_box(transform, run->point, other);
    for (int axis = 0, tested = 0; axis < transform->dimension && tested < MOST_TESTED; axis++) {
        if (transform->coordinates[axis].levels || fabs(other[axis] - best[axis]) < 0.01)
            continue;
        double cost = NAN;
        point_pack(transform->layout, transform->cost, outcome->point, point);
        transform_set_axis(transform, axis, best[axis] + copysign(0.005, other[axis] - best[axis]),
                           point);
        TRY(evaluator_evaluate(evaluator,
                               &(Request){.count = 1,
                                          .points = point,
                                          .is_uncounted = true,
                                          .is_untimed = true,
                                          .costs = &cost},
                               error));
        outcome->is_flat[transform_coordinate(transform, axis)] =
            cost_sign(transform->cost) * cost == outcome->best.cost;
        tested++;
    }
    return 0;
}

static bool is_on_plateau(const Transform *transform, const Outcome *outcome)
{
    return memchr(outcome->is_flat, true, (size_t)transform->layout->dimension);
}

int agreement_judge(Evaluator *evaluator, const Transform *transform, bool tests_plateau,
                    Outcome *outcome, starling_error *error)
{
    double *best = calloc_in(&outcome->memory, (size_t)transform->dimension, sizeof *best);
    TRY(allocations_status(&outcome->memory, error));
    if (outcome->best.cost < INFINITY)
        transform_to_box(transform, outcome->point, best);
    tests_plateau &= !evaluator->cost->is_external && !evaluator->relation_count;
    for (RunOutcome *run = outcome->runs; run < outcome->runs + outcome->run_count; run++) {
        if (run->score.cost == INFINITY ||
            (run->score.violation > 0) != (outcome->best.violation > 0))
            continue;
        run->agrees = true;
        for (int axis = 0; axis < transform->dimension; axis++)
            run->agrees &= is_near_along(transform, best, axis, run, outcome);
        if (run->agrees || !has_same_cost(transform, run->score, outcome->best))
            continue;
        if (tests_plateau)
            TRY(test_plateau(evaluator, transform, best, run, outcome, error));
        tests_plateau = false;
        run->agrees = !is_on_plateau(transform, outcome);
    }
    return 0;
}
