/* The steps of `each` that work on a whole problem: its beginning, the judgement after each round
 * of attempts, and its result. */
#ifndef STARLING_TASKS_EACH_JUDGE_H
#define STARLING_TASKS_EACH_JUDGE_H

#include "base/number.h"
#include "tasks/each/explore.h"

/* Two attempts with one cost are at one point within the first of these shares of each variable's
 * scale. Within the second they are so whatever their costs, which may be all rounding. */
static const double NEAR = 0.01, VERY_NEAR = 1e-4;

/* A variable is moved by this share of its scale, to see whether the cost depends on it. */
static const double FLAT_STEP = 0.01;

enum { ISOLATED = 3 /* attempts at one point show that it is on no plateau */, AXES_A_ROUND = 4 };

SEARCHER_INLINE void write_result(const Searcher *searcher, int problem, const EachBest *best,
                                  EachStatus status, const double *errors)
{
    const StarlingEachShape shape = searcher->shape;
    EachResult *result =
        (EachResult *)(searcher->launch->results + problem * each_result_bytes(shape));
    char *point = (char *)(result + 1), *point_errors = point + each_point_bytes(shape);
    const bool has_point = best->score.cost < INFINITY;
    result->cost = has_point ? searcher->plan->sign * best->score.cost + 0.0 : (double)NAN;
    result->evaluations = (uint32_t)smaller(best->evaluations, UINT32_MAX);
    result->status = status;
    ATOMIC_ADD(searcher->launch->evaluations, (unsigned long long)result->evaluations);
    for (int d = 0; d < shape.pitch; d++) {
        each_set_value(shape, point, d,
                       has_point ? each_value(shape, searcher->at.points, d) : (double)NAN);
        if (shape.fits)
            each_set_value(shape, point_errors, d, NAN);
    }
    for (int i = 0; errors && i < shape.real_axes; i++)
        each_set_value(shape, point_errors, searcher_coordinate(searcher, i),
                       errors[i] * searcher_slope(searcher, i));
}

SEARCHER_INLINE void list_for_next_round(const EachLaunch *launch, int problem)
{
    launch->next[1 + ATOMIC_ADD(launch->next, 1)] = problem;
}

/* Starts that all the problems shared would fail many of them together. So a problem's random
 * numbers follow from its cost at one point. */
SEARCHER_INLINE uint32_t name_after(double cost)
{
    union {
        double cost;
        uint64_t bits;
    } own = {cost};
    return (uint32_t)(own.bits * 0x9E3779B97F4A7C15U >> 32);
}

SEARCHER_INLINE void each_begin(const EachLaunch *launch, int problem, EachMemory memory)
{
    const EachPlan *plan = &launch->plan;
    EachBest *best = each_best_at(launch, launch->bests, problem);
    *best = LITERAL(EachBest){.score = NO_SCORE};
    Searcher searcher = searcher_open(launch, problem, memory);
    if (!searcher.group.rows) {
        write_result(&searcher, problem, best, EACH_NO_ROWS, NULL);
        return;
    }
    for (int i = 0; i < searcher.shape.axes; i++)
        each_positions(best)[i] = searcher.at.position[i] =
            plan->start_count ? plan->starts[i] : 0.6;
    best->name = name_after(searcher_evaluate(&searcher).score.cost);
    best->has_slopes = GROUP_FUNCTION(&searcher, has_slopes)(&searcher.group, searcher.at.points);
    list_for_next_round(launch, problem);
}

/* ---- Agreement ---- */

/* The greatest distance along any axis, as a share of its scale. */
SEARCHER_INLINE double distance_between(const EachPlan *plan, const EachBest *a, const EachBest *b)
{
    double distance = 0;
    for (int i = 0; i < each_shape(plan).axes; i++) {
        const Coordinate *coordinate = &plan->box.coordinates[i];
        const double from = each_positions(a)[i];
        const double way = fabs(unit_offset(coordinate, from, each_positions(b)[i]));
        distance = fmax(distance, coordinate->levels ? (double)(way > 0)
                                  : plan->is_wide    ? way / unit_scale(coordinate, from)
                                                     : way);
    }
    return distance;
}

SEARCHER_INLINE bool has_same_cost(const EachPlan *plan, const EachBest *best,
                                   const EachBest *other)
{
    const double tolerance = each_shape(plan).is_single ? 1e-4 : 1e-7;
    return other->score.cost < INFINITY &&
           (best->score.violation > 0) == (other->score.violation > 0) &&
           score_gap(other->score, best->score) <= tolerance * score_size(best->score);
}

/* Takes the `count` attempts of a round, from `first` among the launch's. */
SEARCHER_INLINE void take_attempts(const EachLaunch *launch, EachBest *best, int64_t first,
                                   int count)
{
    const EachPlan *plan = &launch->plan;
    const EachBest *winner = best;
    for (int i = 0; i < count; i++) {
        const EachBest *attempt = each_best_at(launch, launch->attempts, first + i);
        best->evaluations += attempt->evaluations;
        winner = score_better(attempt->score, winner->score) ? attempt : winner;
    }
    const double moved = distance_between(plan, winner, best);
    if (!has_same_cost(plan, winner, best) && moved > VERY_NEAR)
        best->same_cost = best->same_point = 0;
    best->same_point = moved > NEAR ? 0 : best->same_point;
    best->score = winner->score;
    each_copy_positions(each_shape(plan), each_positions(best), each_positions(winner));
    for (int i = 0; i < count; i++) {
        const EachBest *attempt = each_best_at(launch, launch->attempts, first + i);
        if (each_start(plan, best, launch->round, i) >= START_BEST ||
            attempt->score.cost == INFINITY)
            continue;
        const double distance = distance_between(plan, best, attempt);
        const bool agrees = distance <= VERY_NEAR || has_same_cost(plan, best, attempt);
        best->independent++;
        best->same_cost += agrees;
        best->same_point += agrees && distance <= NEAR;
    }
}

SEARCHER_INLINE int count_on_bounds(const EachPlan *plan, const EachBest *best)
{
    int count = 0;
    for (int i = 0; i < each_shape(plan).real_axes; i++)
        count += !plan->box.coordinates[i].periodic &&
                 (each_positions(best)[i] == 0 || each_positions(best)[i] == 1);
    return count;
}

/* The less that the attempts agree, the more rounds it takes. Those on a plateau have one cost, and
 * prove nothing. Nor do those that have run into the same bounds. */
SEARCHER_INLINE bool has_settled(const EachPlan *plan, const EachBest *best, int round)
{
    const bool is_isolated = best->same_point >= ISOLATED && count_on_bounds(plan, best) <= round;
    if (best->score.violation > 0)
        return false;
    return round == 0   ? is_isolated && best->same_cost == best->independent
           : round == 1 ? is_isolated && 2 * best->same_cost >= best->independent
                        : best->same_cost >= 3 * plan->effort;
}

/* ---- The end ---- */

/* Writes the standard errors in units of the box, and returns the residuals that count. `sums` is
 * scratch for the normal equations. The pass that counts also tells each variable's scale, for the
 * later differences. */
SEARCHER_INLINE double find_errors(Searcher *searcher, double cost, double *sums, double *errors)
{
    const UnitBox box = each_box(searcher->plan, 0, searcher->shape.real_axes);
    ResidualNoise noise = {(bool)searcher->shape.has_loss, searcher->plan->is_noise_known, {0}};
    for (int measure = STARLING_PRESENCE; measure < STARLING_MEASURES;
         measure = noise_next_measure(&noise, measure)) {
        if (!searcher->has_slopes)
            differences_around(&box, searcher->at.position,
                               measure == STARLING_PRESENCE ? NULL : sums, true,
                               searcher->at.request);
        searcher_normal_equations(searcher, (StarlingMeasure)measure, sums);
        double *squares = sums + normal_equations_length(box.dimension) - 1;
        noise.sums[measure] = *squares;
        *squares = cost;
    }
    normal_equations_errors(box.dimension, sums, &noise, errors);
    return noise.sums[STARLING_PRESENCE];
}

/* Whether some real variable can move one way with no change of the cost. In an exact fit the
 * change may be rounding, which shows beside those of the other variables. */
SEARCHER_INLINE bool is_on_plateau(Searcher *searcher, const EachBest *best)
{
    const UnitBox box = each_box(searcher->plan, 0, searcher->shape.real_axes);
    double least = INFINITY, most = 0;
    for (int probe = 0; probe < 2 * box.dimension; probe++) {
        const Coordinate *coordinate = &box.coordinates[probe / 2];
        const double from = each_positions(best)[probe / 2];
        const double step = (probe % 2 ? FLAT_STEP : -FLAT_STEP) * unit_scale(coordinate, from);
        if (!coordinate->periodic && (from + step < 0 || from + step > 1))
            continue;
        for (int i = 0; i < searcher->shape.axes; i++)
            searcher->at.position[i] =
                i == probe / 2 ? unit_confine(coordinate, from + step) : each_positions(best)[i];
        const Score score = searcher_evaluate(searcher).score;
        if (score.violation == 0 && score.cost == best->score.cost)
            return true;
        if (score.violation == 0 && score.cost < INFINITY) {
            least = fmin(least, score.cost);
            most = fmax(most, score.cost);
        }
    }
    const double rounding = 10 * box.noise / FLAT_STEP;
    return searcher->shape.fits && least <= rounding * rounding * most;
}

/* Whether some eighth of a fit's rows has more of the squares than even noise would give it once in
 * a few thousand times. The fit may then have missed a narrow feature there. */
SEARCHER_INLINE bool has_local_misfit(const Searcher *searcher, double cost)
{
    enum { PARTS = 8, FEWEST_ROWS = 4 * PARTS };
    const int64_t rows = searcher->group.rows;
    if (rows < FEWEST_ROWS)
        return false;
    const double each = (double)rows / PARTS,
                 most = cost / PARTS * (1 + 4.7 / sqrt(each) + 7 / each);
    StarlingGroup leading = searcher->group;
    double before = 0;
    for (int part = 1; part <= PARTS; part++) {
        leading.rows = (int)(rows * part / PARTS);
        const double squares =
            GROUP_FUNCTION(searcher, cost)(&leading, searcher->at.points, searcher->at.relations);
        if (squares - before > most)
            return true;
        before = squares;
    }
    return false;
}

/* Whether an error is wider than its bounds or, if those are far too wide, than its variable. */
SEARCHER_INLINE bool has_wide_error(const EachPlan *plan, const EachBest *best,
                                    const double *errors)
{
    enum { MOST_SCALES = 100 };
    bool found = false;
    for (int i = 0; i < each_shape(plan).real_axes; i++) {
        const double scale = unit_scale(&plan->box.coordinates[i], each_positions(best)[i]);
        found |= errors[i] > (plan->is_wide ? fmin(1, MOST_SCALES * scale) : 1);
    }
    return found;
}

SEARCHER_INLINE bool has_equality(const Searcher *searcher)
{
    bool found = false;
    for (int k = 0; k < searcher->shape.relation_count; k++)
        found |= searcher->plan->box.is_equality[k];
    return found;
}

/* Writes the result and returns true, unless the problem `may_go_on` and its best point is not
 * determined or fits some rows badly. That is often a trap, such as a peak with no height. */
SEARCHER_INLINE bool conclude(const EachLaunch *launch, int problem, bool is_settled,
                              bool may_go_on, EachMemory memory)
{
    const EachBest *best = each_best_at(launch, launch->bests, problem);
    Searcher searcher = searcher_open(launch, problem, memory);
    const StarlingEachShape shape = searcher.shape;
    if (best->score.cost == INFINITY) {
        write_result(&searcher, problem, best, EACH_NO_FINITE_COST, NULL);
        return true;
    }
    const bool is_feasible = best->score.violation == 0;
    /* At a cost of 0 only a few attempts agree, by the luck of their rounding. */
    const bool is_zero = best->score.cost == 0;
    const bool is_isolated = !is_zero && best->same_point >= ISOLATED &&
                             best->same_point == best->same_cost &&
                             !count_on_bounds(searcher.plan, best);
    const bool has_errors = shape.fits && is_feasible && !has_equality(&searcher);
    const bool has_few_rows =
        (int64_t)searcher.group.rows * shape.row_residuals < shape.real_axes &&
        !shape.relation_count;
    bool is_undetermined =
        is_feasible && !is_isolated && (has_few_rows || is_on_plateau(&searcher, best));
    double *sums = (double *)memory.fit, *errors = searcher.at.best;
    each_copy_positions(shape, searcher.at.position, each_positions(best));
    searcher_set_point(&searcher);
    const bool has_no_freedom =
        has_errors && find_errors(&searcher, best->score.cost, sums, errors) == shape.real_axes;
    /* Such a fit has no standard errors that could tell, so the spread of the attempts does. */
    is_undetermined |= has_no_freedom && 2 * best->same_point < best->same_cost;
    for (int i = 0; has_errors && i < shape.real_axes; i++)
        is_undetermined |= errors[i] != errors[i] && !has_no_freedom;
    const bool is_early = launch->round < 2;
    const bool has_other_basins = 8 * best->same_cost < 7 * best->independent;
    if (may_go_on && is_early && is_undetermined)
        return false;
    if (may_go_on && (is_early || has_other_basins) && shape.fits &&
        has_local_misfit(&searcher, best->score.cost))
        return false;
    const bool is_confirmed = is_settled || best->same_cost >= 2;
    is_undetermined |= is_confirmed && has_errors && has_wide_error(searcher.plan, best, errors);
    write_result(&searcher, problem, best,
                 !is_feasible      ? EACH_INFEASIBLE
                 : is_undetermined ? EACH_UNDETERMINED
                 : is_confirmed    ? EACH_SETTLED
                                   : EACH_UNCONFIRMED,
                 has_errors && !(is_undetermined && is_zero) ? errors : NULL);
    return true;
}

/* A problem with no finite cost after two rounds likely has a NaN in its rows. */
SEARCHER_INLINE void each_judge(const EachLaunch *launch, int item, EachMemory memory)
{
    const EachPlan *plan = &launch->plan;
    const int problem = launch->active[item], round = launch->round;
    const int count = each_round_attempts(plan->effort, round);
    EachBest *best = each_best_at(launch, launch->bests, problem);
    take_attempts(launch, best, (int64_t)item * count, count);
    const int last_round = best->score.cost == INFINITY
                               ? 1
                               : LAST_GROWING_ROUND + 1 + each_shape(plan).axes / AXES_A_ROUND;
    const bool is_at_target = best->score.violation == 0 && best->score.cost <= plan->target;
    const bool must_end =
        is_at_target || round >= last_round || best->evaluations >= plan->most_evaluations;
    const bool is_settled = is_at_target || has_settled(plan, best, round);
    if (!(must_end || is_settled) || !conclude(launch, problem, is_settled, !must_end, memory))
        list_for_next_round(launch, problem);
}

#endif
