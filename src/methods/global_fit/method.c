/* The Method of a global fit. A batch has one Jacobian, and a point whenever there is a better one.
 */
#include "methods/global_fit/state.h"

#include "base/number.h"

static void announce(GlobalFit *fit, const double *position, Score score)
{
    memcpy(fit->announced, position, (size_t)fit->box->dimension * sizeof(double));
    fit->announced_score = score;
    fit->must_announce = true;
}

static void begin(GlobalFit *fit)
{
    fit->best_score = NO_SCORE;
    fit->has_settled = false;
    attempts_begin(fit);
    announce(fit, fit->trial.position, NO_SCORE);
}

static int open_search(const MethodSetup *setup, void **opened, starling_error *error)
{
    const GroupAxes *groups = setup->groups;
    Allocations *memory = setup->memory;
    UnitBox *box = method_new_box(setup);
    GlobalFit *fit = *opened = calloc_in(memory, 1, sizeof *fit);
    if (!box || !fit)
        return NO_MEMORY(error);
    *fit = (GlobalFit){
        *setup,
        box,
        .best = iterate_new(groups, box, memory),
        .anchor = iterate_new(groups, box, memory),
        .current = iterate_new(groups, box, memory),
        .trial = iterate_new(groups, box, memory),
        .scratch = calloc_in(memory, iterate_scratch_length(groups), sizeof(double)),
        .is_group_independent = calloc_in(memory, (size_t)groups->count, sizeof(bool)),
        .group_agreements = calloc_in(memory, (size_t)groups->count, sizeof(int)),
        .announced = calloc_in(memory, (size_t)box->dimension, sizeof(double)),
        .differences = calloc_in(memory, differences_length(box->dimension), sizeof(double))};
    TRY(allocations_status(memory, error));
    begin(fit);
    return 0;
}

static int jacobian_evaluations(const GlobalFit *fit)
{
    int evaluations = 1;
    for (int i = 0; i < 2 * fit->trial.groups->width; i++)
        evaluations += group_column_moves(fit->trial.groups, fit->box->dimension, fit->differences,
                                          i / 2, i % 2);
    return evaluations;
}

/* The scales of the differences come from the latest sums, unless the descent has just begun. */
static int ask(void *opened, int64_t most, MethodBatch *batch, starling_error *error)
{
    static const double NOTHING_TO_BEAT = INFINITY;
    (void)error;
    GlobalFit *fit = opened;
    const bool is_polish = fit->attempt == ATTEMPT_POLISH,
               is_new = fit->is_step_whole && !fit->rounds;
    group_differences(fit->trial.groups, fit->box, fit->trial.position,
                      is_new ? NULL : fit->current.sums, is_polish, fit->differences);
    const int points = fit->must_announce && most > 0, wanted = jacobian_evaluations(fit);
    const bool fits = points + wanted <= most;
    *batch = (MethodBatch){points,
                           fit->announced,
                           &NOTHING_TO_BEAT,
                           &fit->cost,
                           &fit->violation,
                           .jacobian_count = fits,
                           .differences = fit->differences,
                           .sums = fit->trial.sums,
                           .evaluations = points + (fits ? wanted : 0),
                           .is_cut = !fits};
    batch->is_partial = fit->spent + batch->evaluations + wanted + 1 <= fit->setup.size;
    return 0;
}

static int tell(void *opened, const MethodBatch *batch, starling_error *error)
{
    (void)error;
    GlobalFit *fit = opened;
    fit->spent = batch->is_partial ? fit->spent + (int)batch->evaluations : 0;
    fit->must_announce &= !batch->count;
    if (!batch->jacobian_count)
        return 0;
    attempts_count_work(fit);
    const bool goes_on = descent_advance(fit);
    const Score score = fit->attempt == ATTEMPT_GROUPS ? NO_SCORE : iterate_score(&fit->current);
    if (score.violation == 0 && score_better(score, fit->announced_score))
        announce(fit, fit->current.position, score);
    if (!goes_on)
        attempts_go_on(fit);
    return 0;
}

/* Only a polish is told to go on from elsewhere. */
static int forget(void *opened, const double *best, bool is_own, starling_error *error)
{
    (void)is_own, (void)error;
    GlobalFit *fit = opened;
    memcpy(fit->trial.position, best, (size_t)fit->box->dimension * sizeof *best);
    fit->only_polishes = true;
    begin(fit);
    return 0;
}

static const char *settled(const void *opened)
{
    const GlobalFit *fit = opened;
    return fit->has_settled && !fit->must_announce ? "settled" : NULL;
}

static MethodFindings findings(const void *opened)
{
    const GlobalFit *fit = opened;
    return (MethodFindings){.was_found_once = fit->has_settled && !attempts_agreements(fit)};
}

static void serialize_evidence(GlobalFit *fit, Codec *codec)
{
    codec_count(codec, &fit->work, MOST_COUNTED);
    codec_count(codec, &fit->work_at_gain, MOST_COUNTED);
    codec_doubles(codec, &fit->lead, 1);
    codec_flag(codec, &fit->has_settled);
    codec_flag(codec, &fit->is_independent);
    codec_int(codec, &fit->agreements, INT32_MAX / 2);
    for (int group = 0; group < fit->trial.groups->count; group++) {
        codec_flag(codec, &fit->is_group_independent[group]);
        codec_int(codec, &fit->group_agreements[group], INT32_MAX / 2);
    }
}

static int serialize(void *opened, Codec *codec, starling_error *error)
{
    GlobalFit *fit = opened;
    int attempt = (int)fit->attempt;
    codec_int(codec, &attempt, FIT_ATTEMPTS - 1);
    fit->attempt = (FitAttempt)attempt;
    codec_stream(codec, &fit->stream);
    const FitIterate *const iterates[] = {&fit->best, &fit->anchor, &fit->current, &fit->trial};
    for (int i = 0; i < COUNT_OF(iterates); i++)
        iterate_serialize(iterates[i], codec);
    Score *const scores[] = {&fit->best_score, &fit->anchor_score, &fit->announced_score};
    for (int i = 0; i < COUNT_OF(scores); i++)
        codec_scores(codec, scores[i], 1);
    int *const counts[] = {&fit->group_steps, &fit->rounds, &fit->failures, &fit->starts_used,
                           &fit->spent};
    for (int i = 0; i < COUNT_OF(counts); i++)
        codec_int(codec, counts[i], INT32_MAX / 2);
    codec_doubles(codec, &fit->damping, 1);
    codec_flag(codec, &fit->is_step_whole);
    codec_flag(codec, &fit->must_announce);
    codec_positions(codec, fit->announced, (size_t)fit->box->dimension);
    serialize_evidence(fit, codec);
    return codec_status(codec, error);
}

const Method GLOBAL_FIT_METHOD = {.splits_batches = true,
                                  .uses_derivatives = true,
                                  .searches_magnitudes = true,
                                  .open = open_search,
                                  .ask = ask,
                                  .tell = tell,
                                  .forget = forget,
                                  .settled = settled,
                                  .findings = findings,
                                  .serialize = serialize};
