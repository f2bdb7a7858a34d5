#include "search/sampling/state.h"

static void serialize_run(const RowSampling *sampling, SampledRun *run, Codec *codec)
{
    Score *const scores[] = {&run->best,    &run->gained, &run->refined,
                             &run->checked, &run->rival,  &run->on_large};
    for (int i = 0; i < COUNT_OF(scores); i++)
        codec_scores(codec, scores[i], 1);
    codec_point(codec, sampling->solver.evaluator->layout, run->point, run->best.cost < INFINITY);
    codec_count(codec, &run->evaluations, MOST_COUNTED);
    codec_count(codec, &run->gained_at, MOST_COUNTED);
    codec_count(codec, &run->refined_at, MOST_COUNTED);
    codec_flag(codec, &run->is_refined);
    codec_flag(codec, &run->is_reviewed);
    codec_flag(codec, &run->has_settled);
    stall_serialize(&run->stall, codec);
}

static int serialize_refinement(RowSampling *sampling, Codec *codec, starling_error *error)
{
    Refinement *refinement = &sampling->refinement;
    Solver *polisher = sampling->polisher;
    int after_run = refinement->run ? (int)(refinement->run - sampling->runs) + 1 : 0;
    bool is_on_all_rows = polisher->rows == ALL_ROWS;
    codec_int(codec, &after_run, sampling->solver.options->runs);
    refinement->run = after_run ? sampling->runs + after_run - 1 : NULL;
    codec_flag(codec, &is_on_all_rows);
    polisher->rows = is_on_all_rows ? ALL_ROWS : LARGE_SUBSET;
    codec_point(codec, polisher->evaluator->layout, refinement->start, after_run);
    codec_scores(codec, &refinement->start_score, 1);
    codec_doubles(codec, &refinement->accuracy.resolution, 1);
    codec_int(codec, &refinement->searches, INT32_MAX / 2);
    codec_flag(codec, &refinement->has_focused);
    codec_scores(codec, &refinement->first_on_large, 1);
    codec_doubles(codec, &refinement->first_cost, 1);
    return polisher->functions->serialize(polisher, codec, error);
}

static int serialize_sampling(RowSampling *sampling, Codec *codec, starling_error *error)
{
    working_set_serialize(&sampling->set, codec);
    codec_doubles(codec, &sampling->resolution, 1);
    codec_doubles(codec, &sampling->last_gain, 1);
    codec_require(codec, sampling->resolution >= 0);
    codec_flag(codec, &sampling->lacks_tails);
    codec_flag(codec, &sampling->has_exact_axis);
    codec_flag(codec, &sampling->is_doubted);
    codec_count(codec, &sampling->restarted_at, MOST_COUNTED);
    codec_count(codec, &sampling->rows_owed, MOST_COUNTED);
    codec_flag(codec, &sampling->explores_next);
    return serialize_refinement(sampling, codec, error);
}

/* Formats 1 to 3 have a sample's rows, which are 0 once the search has all of them, and what its
 * checks had found. Such a search goes on with all the rows, or begins anew on a subset. */
static bool read_old_sampling(Codec *codec)
{
    int64_t counts[2] = {0};
    Score scores[2];
    for (int i = 0; i < COUNT_OF(counts); i++)
        codec_count(codec, &counts[i], MOST_COUNTED);
    codec_scores(codec, scores, COUNT_OF(scores));
    return counts[0];
}

int sampling_serialize(Solver *solver, Codec *codec, starling_error *error)
{
    RowSampling *sampling = (RowSampling *)solver;
    Solver *explorer = sampling->explorer;
    const bool is_present = codec_has_format(codec, 4) && !codec->lacks_sampling;
    bool samples =
        is_present ? is_sampling(sampling) : !codec->lacks_sampling && read_old_sampling(codec);
    if (is_present)
        codec_flag(codec, &samples);
    for (SampledRun *run = sampling->runs; is_present && run < sampling->runs_end; run++)
        serialize_run(sampling, run, codec);
    if (is_present && samples)
        TRY(serialize_sampling(sampling, codec, error));
    explorer->rows = samples ? SMALL_SUBSET : ALL_ROWS;
    TRY(explorer->functions->serialize(explorer, codec, error));
    TRY(codec_status(codec, error));
    if (!codec->is_reading)
        return 0;
    if (!samples) {
        solver->reserved = 0;
        solver_set_accuracy(explorer, (Accuracy){FIDELITY_WHOLE, 0});
        return 0;
    }
    const Outcome *outcome = solver->state->outcome;
    solver->reserved = solver->options->runs;
    if (!is_present) {
        Burst burst = {.iteration = outcome->iteration};
        sampling_offer(sampling, sampling->runs, outcome->best, solver->state->leader);
        TRY(sampling_restart(sampling, sampling->set.sample ? SMALL_SUBSET : ALL_ROWS, &burst,
                             error));
        solver->state->outcome->evaluations += burst.evaluations;
    }
    if (is_sampling(sampling) && sampling->set.sample)
        TRY(working_set_draw(&sampling->set, error));
    for (SampledRun *run = sampling->runs; is_sampling(sampling) && run < sampling->runs_end; run++)
        if (sampling->refinement.run != run)
            run_apply_stop_rules(sampling, run, outcome_whole_iteration(outcome));
    return 0;
}
