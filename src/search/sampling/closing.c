/* Ends a search that a stop rule has cut short, with a result on all the rows. */
#include "search/sampling/state.h"

/* The closing may take as many evaluations as the search has, or these. */
enum { LEAST_CLOSING = 256 };

/* Makes one step of a refinement, and begins one if there is none. `*has_acted` unless no run needs
 * one. */
static int close_thoroughly(RowSampling *sampling, bool *has_acted, Burst *burst,
                            starling_error *error)
{
    Solver *polisher = sampling->polisher;
    for (SampledRun *run = sampling->runs; !sampling->refinement.run && run < sampling->runs_end;
         run++) {
        if (!run->stop && run_has_news(sampling, run))
            TRY(run_refine_news(sampling, run, burst, error));
        else if (!run->stop && run_needs_refining(run))
            TRY(refinement_begin(sampling, run, run->point, NO_SCORE, burst, error));
    }
    if (!(*has_acted = sampling->refinement.run))
        return 0;
    Request request = {0};
    polisher->reserved = sampling->solver.reserved;
    TRY(polisher->functions->ask(polisher, burst, &request, error));
    request.may_reuse = true;
    TRY(evaluator_evaluate(polisher->evaluator, &request, error));
    return sampling_tell_polisher(sampling, burst, &request, error);
}

/* Evaluates on all the rows what has not been, and warns if the subset is in doubt. */
static int close_quickly(RowSampling *sampling, bool reviews, Burst *burst, starling_error *error)
{
    SampledRun *refined = sampling->refinement.run;
    const RunState state = sampling->polisher->functions->inspect(sampling->polisher, 0);
    const bool has_polished = refined && state.score.cost < INFINITY;
    Score score = NO_SCORE;
    sampling->solver.reserved = 0;
    sampling_point(sampling, 0, state.point);
    if (has_polished && sampling->polisher->rows != ALL_ROWS)
        TRY(sampling_evaluate(sampling, refined, ALL_ROWS, 1, &score, burst, error));
    for (SampledRun *run = sampling->runs; run < sampling->runs_end; run++)
        if (!run->stop && (run_has_news(sampling, run) || (run == refined && !has_polished)))
            TRY(run_check_best(sampling, run, 0, burst, error));
    SampledRun *best = (SampledRun *)sampling_best_run(sampling);
    Verdict verdict = sampling->is_doubted ? VERDICT_TOO_SMALL : VERDICT_SOUND;
    if (reviews && !best->is_reviewed)
        TRY(review_run(sampling, best, &verdict, burst, error));
    if (verdict != VERDICT_SOUND)
        text_add(&sampling->solver.state->outcome->warnings,
                 "the search was stopped while its sample of the rows was too small to show the "
                 "cost's optima, so a better one may have been missed. Let it run longer, or set "
                 "swarm.coarse_to_fine to false\n");
    return 0;
}

int sampling_close(Solver *solver, bool is_thorough, Burst *burst, bool *is_closed,
                   starling_error *error)
{
    RowSampling *sampling = (RowSampling *)solver;
    const int64_t evaluations = solver->state->outcome->evaluations;
    bool has_acted = false;
    if (!sampling->closing_end) {
        sampling->closing_end = evaluations + larger(evaluations, LEAST_CLOSING);
        sampling->is_out_of_budget = false;
    }
    if (is_thorough && !sampling->is_out_of_budget && evaluations < sampling->closing_end)
        TRY(close_thoroughly(sampling, &has_acted, burst, error));
    if ((*is_closed = !has_acted))
        TRY(close_quickly(sampling, is_thorough, burst, error));
    burst->is_partial = true;
    sampling_report_best(sampling, burst);
    return 0;
}
