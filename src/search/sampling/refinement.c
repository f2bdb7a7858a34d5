/* Takes one point from the small subset to all the rows. The polisher first works on the large
 * subset, and keeps the curvature that it learns there for its few steps on all the rows.
 *
 * If the cost has tails, a pass over all the rows after each polish pins those that the point has
 * raised, and the polish goes on, until there are none. Each polish is only as accurate as the last
 * pass has shown the subset to be. A subset that is then exact leaves nothing to polish. */
#include "search/sampling/state.h"

enum { MOST_SEARCHES = 16, EARLY_SEARCHES = 6 }; /* for rows in tails */

/* Shares of the cost: a change that is not worth a restart, and the resolution of a first polish
 * with tails. */
static const double SMALL_CHANGE = 0.004, FIRST_RESOLUTION = 0.01;

/* The share of the cost that the small subset's resolution is at most, once it has new pins. */
static const double AFTER_PINS = 5e-4;

/* A polish's resolution is that many times finer than the error that it answers. */
static const double FINER = 4;

/* A point is polished on all the rows if its cost there is within so many times the last such
 * polish's gain of the best. */
static const double GAINS_TO_HOPE = 4;

/* Polishes on the large subset that end within this share of the resolution have one optimum. */
static const double SAME_OPTIMUM = 0.02;

/* Those with tails end within so many roundings of each other. */
enum { SAME_ORDERED_OPTIMUM = 32 };

static RunState polished(const RowSampling *sampling)
{
    return sampling->polisher->functions->inspect(sampling->polisher, 0);
}

/* From `start`, or with NULL from where the polisher is. */
static int polish(RowSampling *sampling, RowSet rows, double resolution, const void *start,
                  Burst *burst, starling_error *error)
{
    Solver *polisher = sampling->polisher;
    polisher->rows = rows;
    sampling->refinement.accuracy =
        (Accuracy){rows == ALL_ROWS ? FIDELITY_FINAL : FIDELITY_FINE, resolution};
    solver_set_accuracy(polisher, sampling->refinement.accuracy);
    return polisher->functions->forget(polisher, start ? &start : NULL, burst, error);
}

/* Pins the tails at the first scratch point, whose `*score` on the large subset that may change.
 * Gives the change of its cost, or of its violation. */
static int pin_tails(RowSampling *sampling, SampledRun *run, Score *score, double *change,
                     Burst *burst, starling_error *error)
{
    const Score before = *score;
    bool is_new = false;
    TRY(sampling_pin(sampling, run, IN_TAILS, &is_new, burst, error));
    if (is_new)
        TRY(sampling_evaluate(sampling, run, LARGE_SUBSET, 1, score, burst, error));
    *change =
        score->cost == INFINITY || before.cost == INFINITY
            ? 0
            : fmax(fabs(score->cost - before.cost), fabs(score->violation - before.violation));
    return 0;
}

int refinement_begin(RowSampling *sampling, SampledRun *run, const void *point, Score score,
                     Burst *burst, starling_error *error)
{
    Refinement *refinement = &sampling->refinement;
    *refinement =
        (Refinement){run, refinement->start, .start_score = score, .first_on_large = NO_SCORE};
    memcpy(refinement->start, point, (size_t)point_bytes(sampling->solver.evaluator->layout));
    sampling->lacks_tails = false;
    if (sampling->set.has_focus)
        TRY(working_set_focus(&sampling->set, NULL, error));
    const double roughest =
        run->is_refined || score.cost == INFINITY ? 0 : FIRST_RESOLUTION * fabs(score.cost);
    return polish(sampling, LARGE_SUBSET,
                  sampling->set.facts[LARGE_SUBSET].has_tails ? fmax(sampling->resolution, roughest)
                                                              : 0,
                  refinement->start, burst, error);
}

int refinement_pin_early(RowSampling *sampling, SampledRun *run, Burst *burst,
                         starling_error *error)
{
    bool is_new = false;
    sampling_point(sampling, 0, explored(sampling, run).point);
    TRY(sampling_pin(sampling, run, IN_TAILS, &is_new, burst, error));
    sampling->lacks_tails = is_new && sampling->set.searches < EARLY_SEARCHES;
    return sampling_restart(sampling, SMALL_SUBSET, burst, error);
}

/* What the small subset wrongly finds better about the start than about the polished point is its
 * error, and half of that is its resolution. If that error `is_small`, it is not
 * worth a restart to give the subset the latest tails. */
static int measure_error(RowSampling *sampling, bool *is_small, Burst *burst, starling_error *error)
{
    const Refinement *refinement = &sampling->refinement;
    Score end = NO_SCORE;
    if (sampling->closing_end || refinement->start_score.violation > 0)
        return 0;
    sampling_point(sampling, 0, polished(sampling).point);
    TRY(sampling_evaluate(sampling, refinement->run, SMALL_SUBSET, 1, &end, burst, error));
    const double gap = fabs(end.cost - refinement->start_score.cost);
    *is_small = gap < SMALL_CHANGE * fabs(end.cost);
    if (end.cost == INFINITY || sampling->has_exact_axis)
        return 0;
    const bool has_tails = sampling->set.facts[LARGE_SUBSET].has_tails;
    sampling->resolution = !*is_small && working_set_is_behind(&sampling->set)
                               ? fmin(gap / 2, AFTER_PINS * fabs(end.cost))
                               : fmax(gap / 2, has_tails ? sampling->resolution / 2 : 0);
    solver_set_accuracy(sampling->explorer, (Accuracy){FIDELITY_COARSE, sampling->resolution});
    return 0;
}

static int finish(RowSampling *sampling, bool has_outlying, Burst *burst, starling_error *error)
{
    Refinement *refinement = &sampling->refinement;
    SampledRun *run = refinement->run;
    bool is_error_small = !refinement->searches;
    if (!has_outlying)
        TRY(measure_error(sampling, &is_error_small, burst, error));
    const size_t bytes = (size_t)point_bytes(sampling->solver.evaluator->layout);
    run->is_refined |= memcmp(run->point, refinement->start, bytes) == 0;
    run->refined_at = burst->iteration;
    refinement->run = NULL;
    const bool restarts =
        has_outlying || (!is_error_small && working_set_is_behind(&sampling->set));
    return restarts && !sampling->closing_end
               ? sampling_restart(sampling, SMALL_SUBSET, burst, error)
               : 0;
}

/* Rows that are far out at the polished point, or that have moved it from the start, are pinned. So
 * are those that give no finite value. */
static int pin_outlying(RowSampling *sampling, Burst *burst, starling_error *error)
{
    bool is_new = false;
    sampling_point(sampling, 0, polished(sampling).point);
    sampling_point(sampling, 1, sampling->refinement.start);
    if (!sampling->closing_end)
        TRY(sampling_pin(sampling, sampling->refinement.run, OUTLYING, &is_new, burst, error));
    return finish(sampling, is_new, burst, error);
}

static int end_on_all_rows(RowSampling *sampling, Score score, Burst *burst, starling_error *error)
{
    const Refinement *refinement = &sampling->refinement;
    SampledRun *run = refinement->run;
    run->is_refined |= !score_better(run->best, score);
    if (score.cost < INFINITY)
        sampling->last_gain = fabs(refinement->first_cost - score.cost);
    return pin_outlying(sampling, burst, error);
}

/* `on_large` is the score of the first scratch point, which has been polished there. */
static int check_on_all_rows(RowSampling *sampling, Score on_large, Burst *burst,
                             starling_error *error)
{
    Refinement *refinement = &sampling->refinement;
    SampledRun *run = refinement->run;
    const Score best = run->best;
    const bool is_first = !run->is_refined;
    Score score = NO_SCORE;
    TRY(sampling_evaluate(sampling, run, ALL_ROWS, 1, &score, burst, error));
    if (score.cost == INFINITY)
        return pin_outlying(sampling, burst, error);
    const double rounding = sampling_rounding(sampling, score);
    if (sampling->set.facts[LARGE_SUBSET].is_exact && refinement->searches < MOST_SEARCHES &&
        score.violation <= on_large.violation && fabs(score.cost - on_large.cost) <= rounding) {
        run->is_refined |= !score_better(best, score);
        return finish(sampling, false, burst, error);
    }
    if (!is_first && best.violation == 0 &&
        score.cost > best.cost + GAINS_TO_HOPE * sampling->last_gain + rounding)
        return finish(sampling, false, burst, error);
    run->on_large = refinement->first_on_large;
    refinement->first_cost = score.cost;
    return polish(sampling, ALL_ROWS, 0, NULL, burst, error);
}

/* Whether the large subset shows that the point is no better than the run's best, which is refined.
 * It cannot overstate a cost if it is exact, and otherwise the point must be that same optimum. */
static bool is_no_better(const RowSampling *sampling, Score score)
{
    const SampledRun *run = sampling->refinement.run;
    const double rounding = sampling_rounding(sampling, score);
    if (!run->is_refined || score.violation > 0 || run->best.violation > 0)
        return false;
    return sampling->set.facts[LARGE_SUBSET].is_exact
               ? score.cost - sampling->refinement.accuracy.resolution >=
                     run->best.cost - SAME_ORDERED_OPTIMUM * rounding
               : fabs(score.cost - run->on_large.cost) <=
                     fmax(rounding, SAME_OPTIMUM * sampling->resolution);
}

static int end_on_large(RowSampling *sampling, Score score, Burst *burst, starling_error *error)
{
    Refinement *refinement = &sampling->refinement;
    const Score best = refinement->run->best;
    const double rounding = sampling_rounding(sampling, score);
    const double resolution = refinement->accuracy.resolution;
    if (score.cost == INFINITY || (!refinement->has_focused && is_no_better(sampling, score)))
        return finish(sampling, false, burst, error);
    if (!refinement->has_focused && !sampling->set.facts[LARGE_SUBSET].has_tails) {
        refinement->first_on_large = score;
        TRY(measure_error(sampling, &(bool){false}, burst, error));
    }
    sampling_point(sampling, 0, polished(sampling).point);
    if (sampling->set.facts[LARGE_SUBSET].can_focus && !refinement->has_focused) {
        refinement->has_focused = true;
        TRY(working_set_focus(&sampling->set, sampling->points, error));
        return polish(sampling, LARGE_SUBSET, resolution, NULL, burst, error);
    }
    if (!sampling->set.facts[LARGE_SUBSET].has_tails || refinement->searches >= MOST_SEARCHES)
        return check_on_all_rows(sampling, score, burst, error);
    const bool is_finest = resolution != 0 && resolution <= rounding + DBL_MIN;
    const bool is_undecided = refinement->run->is_refined && score.cost >= best.cost - 4 * rounding;
    double change = resolution / FINER;
    if (is_finest || !is_undecided)
        TRY(pin_tails(sampling, refinement->run, &score, &change, burst, error));
    refinement->searches += is_finest || !is_undecided;
    if (is_finest && change <= 4 * rounding)
        return check_on_all_rows(sampling, score, burst, error);
    const double next = change / FINER;
    return polish(sampling, LARGE_SUBSET, next > 16 * rounding ? next : rounding / 2 + DBL_MIN,
                  NULL, burst, error);
}

int refinement_advance(RowSampling *sampling, Burst *burst, starling_error *error)
{
    const RunState state = polished(sampling);
    const bool is_on_all_rows = sampling->polisher->rows == ALL_ROWS;
    if (is_on_all_rows) {
        sampling_offer(sampling, sampling->refinement.run, state.score, state.point);
    }
    if (!state.has_settled)
        return 0;
    return (is_on_all_rows ? end_on_all_rows : end_on_large)(sampling, state.score, burst, error);
}
