/* Decides, after each of the explorer's iterations, whether to refine a point, review a run or end
 * it. */
#include "model/points.h"
#include "search/sampling/state.h"

enum { MOST_CHECKED_STARTS = 8 };

/* In iterations. A polished point is refined once it has stood for a while, since a better one
 * would make that work vain. One that keeps gaining is refined at growing intervals. */
enum {
    LEAST_WAIT = 4,
    WAITS_A_SEARCH = 4,
    FIRST_INTERVAL = 112,
    FIRST_WITH_TAILS = 160,
    LEAST_WAIT_TO_REVIEW = 32
};

/* Of the cost. Until a refinement has measured the resolution, a smaller gain does not delay it. */
static const double LIKELY_RESOLUTION = 1e-4;

/* The iterations between two pinnings of tails, while the small subset lacks most of them. */
enum { PIN_INTERVAL = 12 };

/* In the last share of stop.evaluations, up to so many evaluations and some for each coordinate,
 * new points are refined at once. */
enum { BUDGET_AN_ENDING = 4, LONGEST_ENDING = 8192, ENDING_A_COORDINATE = 4 };

int64_t sampling_ending_evaluations(const Solver *solver)
{
    const int64_t n = solver->evaluator->layout->dimension;
    return smaller(solver->options->stop.evaluations / BUDGET_AN_ENDING,
                   solver->options->runs * (LONGEST_ENDING + ENDING_A_COORDINATE * n));
}

bool run_has_news(const RowSampling *sampling, const SampledRun *run)
{
    return sampling_is_gain(sampling, run->refined, explored(sampling, run).score);
}

bool run_is_provisional(const RowSampling *sampling, const SampledRun *run)
{
    return !run->stop &&
           (sampling->refinement.run == run || run_has_news(sampling, run) || !run->is_reviewed);
}

int run_check_best(RowSampling *sampling, SampledRun *run, int starts, Burst *burst,
                   starling_error *error)
{
    const Evaluator *evaluator = sampling->solver.evaluator;
    const SearchOptions *options = sampling->solver.options;
    const RunState state = explored(sampling, run);
    Score scores[MOST_CHECKED];
    int count = 0;
    for (; count < starts; count++)
        point_pack(evaluator->layout, evaluator->cost,
                   options->starts + (ptrdiff_t)count * options->start_dimension,
                   sampling_point(sampling, count, NULL));
    if (score_better(state.score, run->checked))
        sampling_point(sampling, count++, state.point);
    run->checked = state.score;
    return count ? sampling_evaluate(sampling, run, ALL_ROWS, count, scores, burst, error) : 0;
}

int run_refine_news(RowSampling *sampling, SampledRun *run, Burst *burst, starling_error *error)
{
    const RunState state = explored(sampling, run);
    run->refined = state.score;
    run->rival = NO_SCORE;
    return refinement_begin(sampling, run, state.point, state.score, burst, error);
}

bool run_needs_refining(const SampledRun *run)
{
    return !run->is_refined && run->best.cost < INFINITY;
}

/* Polishes that reach one optimum end far closer than the resolution, so such a gain is in another.
 */
static bool has_slight_news(const RowSampling *sampling, const SampledRun *run)
{
    static const double SHARE_OF_RESOLUTION = 0.1;
    const Score score = explored(sampling, run).score;
    return !sampling->set.facts[SMALL_SUBSET].has_tails && score.violation == 0 &&
           run->refined.cost - score.cost >
               fmax(SHARE_OF_RESOLUTION * sampling->resolution, sampling_rounding(sampling, score));
}

static int review(RowSampling *sampling, SampledRun *run, Burst *burst, starling_error *error)
{
    Verdict verdict = VERDICT_SOUND;
    TRY(review_run(sampling, run, &verdict, burst, error));
    sampling->is_doubted = verdict == VERDICT_TOO_SMALL;
    if (verdict == VERDICT_RIVAL)
        return refinement_begin(sampling, run, sampling->points, NO_SCORE, burst, error);
    if (verdict == VERDICT_RESTART)
        return sampling_restart(sampling, SMALL_SUBSET, burst, error);
    if (verdict == VERDICT_TOO_SMALL) {
        sampling->resolution = 0;
        for (SampledRun *each = sampling->runs; each < sampling->runs_end; each++)
            each->on_large = NO_SCORE;
        return sampling_restart(
            sampling, working_set_grow(&sampling->set) ? SMALL_SUBSET : ALL_ROWS, burst, error);
    }
    if (has_slight_news(sampling, run))
        return run_refine_news(sampling, run, burst, error);
    if (run_needs_refining(run))
        return refinement_begin(sampling, run, run->point, NO_SCORE, burst, error);
    run->is_reviewed = true;
    run->has_settled |= explored(sampling, run).has_settled;
    return 0;
}

/* Begins a refinement or makes a review if one is due, and then sets `*has_acted`. */
static int attend_to(RowSampling *sampling, SampledRun *run, bool *has_acted, Burst *burst,
                     starling_error *error)
{
    const RunState state = explored(sampling, run);
    const int64_t searched = burst->iteration - sampling->restarted_at,
                  stood = burst->iteration - run->gained_at;
    if (sampling->lacks_tails && sampling->set.facts[SMALL_SUBSET].has_tails &&
        searched >= PIN_INTERVAL && state.score.cost < INFINITY) {
        *has_acted = true;
        return refinement_pin_early(sampling, run, burst, error);
    }
    if (run_has_news(sampling, run)) {
        const bool is_polished =
            !state.findings.is_unpolished || (!run->is_refined && state.findings.optimum_count &&
                                              !sampling->set.facts[SMALL_SUBSET].has_tails);
        *has_acted =
            state.has_settled || state.findings.is_confirmed ||
            solver_budget(&sampling->solver, burst) <
                sampling_ending_evaluations(&sampling->solver) ||
            (is_polished && stood >= larger(LEAST_WAIT, searched / WAITS_A_SEARCH)) ||
            burst->iteration >= (run->is_refined ? 2 : 1) * run->refined_at +
                                    (sampling->set.facts[SMALL_SUBSET].has_tails ? FIRST_WITH_TAILS
                                                                                 : FIRST_INTERVAL);
        return *has_acted ? run_refine_news(sampling, run, burst, error) : 0;
    }
    *has_acted = (state.has_settled && !run->has_settled) ||
                 (!run->is_reviewed && stood >= larger(LEAST_WAIT_TO_REVIEW, searched / 2));
    return *has_acted ? review(sampling, run, burst, error) : 0;
}

void run_apply_stop_rules(RowSampling *sampling, SampledRun *run, int64_t iteration)
{
    const bool may_change = run_is_provisional(sampling, run);
    if (may_change)
        run->stall.stop_rules.reference_iteration = iteration;
    run->stop = stall_observe(&run->stall, run->best, iteration, false);
    if (!run->stop && !may_change && run->has_settled && sampling->solver.options->stops_itself)
        run->stop = "settled";
    solver_end_run(sampling->explorer, (int)(run - sampling->runs), run->stop);
}

int sampling_end_iteration(RowSampling *sampling, Burst *burst, starling_error *error)
{
    const int starts = (int)smaller(sampling->solver.options->start_count, MOST_CHECKED_STARTS);
    sampling->explores_next = false;
    sampling->rows_owed = 0;
    for (SampledRun *run = sampling->runs; run < sampling->runs_end; run++) {
        const Score score = explored(sampling, run).score;
        if (!burst->iteration)
            TRY(run_check_best(sampling, run, run == sampling->runs ? starts : 0, burst, error));
        if (!sampling_is_gain(sampling, run->gained, score) ||
            (!run->is_refined && run->gained.violation == 0 &&
             run->gained.cost - score.cost < LIKELY_RESOLUTION * fabs(score.cost)))
            continue;
        run->gained = score;
        run->gained_at = burst->iteration;
    }
    bool has_acted = sampling->refinement.run;
    for (SampledRun *run = sampling->runs; !has_acted && run < sampling->runs_end; run++)
        if (!run->stop)
            TRY(attend_to(sampling, run, &has_acted, burst, error));
    for (SampledRun *run = sampling->runs; is_sampling(sampling) && run < sampling->runs_end; run++)
        if (!run->stop && sampling->refinement.run != run)
            run_apply_stop_rules(sampling, run, burst->iteration);
    return 0;
}
