/* The `auto` method: swarms, other populations and local polishes, which share the evaluations by
 * what they gain. Its points depend on its setup and on the costs that it is told, and never on a
 * budget.
 *
 *   schedule.c    fills a batch from the attempts (attempt.h), each of which runs a task (task.h)
 *   lookahead.c   makes that batch a queue, for slow calls
 *   shares.c      says whose turn it is
 *   starts.c      begins new attempts
 *   incumbent.c   keeps the best point, and says when the search has settled */
#include "base/number.h"
#include "methods/auto/lookahead.h"
#include "methods/auto/old_format.h"
#include "methods/auto/schedule.h"
#include "methods/auto/starts.h"
#include "tasks/polish/sqp.h"

#include <stdlib.h>
#include <string.h>

/* Added to the seed at each restart. It is large because the next run's seed is only one more. */
static const uint64_t NEXT_SEED = 0x9E3779B97F4A7C15U;

/* Levenberg-Marquardt's work grows with the square of the coordinates, and beyond these L-BFGS is
 * the quicker polish. */
enum { MOST_FITTED_BY_DIFFERENCES = 64, MOST_FITTED_EXACTLY = 256 };

enum { MOST_WRAPPED = 1024 /* coordinates */ };

/* Independent attempts that must have ended before it means anything that none agrees. */
enum { SEARCHES_TO_JUDGE = 8 };

/* A batch has room for one more evaluation after so many have been made. Those on a sample of the
 * rows take less time than a batch's round trip. */
enum { EVALUATIONS_A_PLACE = 1024, EVALUATIONS_A_PLACE_ON_A_SAMPLE = 16 };

/* A polish needs many small batches, and devices need large ones. So batches grow with the search.
 */
int auto_breadth(const Auto *search)
{
    const int each = search->space.box->accuracy.fidelity == FIDELITY_COARSE
                         ? EVALUATIONS_A_PLACE_ON_A_SAMPLE
                         : EVALUATIONS_A_PLACE;
    return (int)smaller(larger(search->evaluations / each, larger(search->setup.least_batch, 1)),
                        search->setup.size);
}

static void free_state(void *opened)
{
    Auto *search = opened;
    for (int i = 0; i < search->attempt_count; i++)
        attempt_free(search->attempts[i]);
    free(search->attempts);
    visited_free(&search->visited);
    allocations_free(&search->memory);
    *search = (Auto){search->setup, search->space, search->only_polishes, search->restarts,
                     .left = search->left};
}

static Batch new_batch(const Space *space, const MethodSetup *setup, Allocations *memory)
{
    const UnitBox *box = space->box;
    const int size = setup->lookahead ? LONGEST_QUEUE : setup->size;
    const size_t n = (size_t)box->dimension, count = (size_t)size;
    Batch batch = {.most = {size, space->fits ? most_jacobians(size, box->dimension) : 0,
                            space->gradient_evaluations
                                ? most_gradients(size, space->gradient_evaluations)
                                : 0}};
    const size_t jacobians = (size_t)batch.most.jacobians, gradients = (size_t)batch.most.gradients;
    batch.claims =
        calloc_in(memory, count * (setup->lookahead ? CLAIMS_A_QUEUED_POINT : 1), sizeof(Claim));
    batch.points = calloc_in(memory, count, n * sizeof(double));
    batch.to_beat = calloc_in(memory, count, sizeof(double));
    batch.costs = calloc_in(memory, count, sizeof(double));
    batch.violations = calloc_in(memory, count, sizeof(double));
    batch.constraints =
        calloc_in(memory, count * (size_t)box->constraint_count + 1, sizeof(double));
    batch.is_repaired = calloc_in(memory, count, sizeof(bool));
    batch.repair_calls = calloc_in(memory, count, sizeof(int));
    batch.jacobian_owners = calloc_in(memory, jacobians + 1, sizeof(Attempt *));
    batch.differences =
        calloc_in(memory, jacobians * differences_length(box->dimension) + 1, sizeof(double));
    batch.sums =
        calloc_in(memory, jacobians * normal_equations_length(box->dimension) + 1, sizeof(double));
    batch.gradient_owners = calloc_in(memory, gradients + 1, sizeof(Attempt *));
    batch.gradient_points =
        calloc_in(memory, gradients * gradient_point_length(box) + 1, sizeof(double));
    batch.gradients = calloc_in(memory, gradients * gradients_length(box) + 1, sizeof(double));
    return batch;
}

/* Discards any earlier state, and begins with the job's starts. A restart begins with `best`, and
 * with those too if its costs are estimates. `best` is NULL if it is about to be read from a
 * checkpoint. */
static int begin(Auto *search, const double *best, starling_error *error)
{
    const int own_starts = search->restarts > 0;
    const int start_count =
        own_starts + (search->space.box->accuracy.fidelity == FIDELITY_COARSE || !own_starts) *
                         search->setup.start_count;
    UnitBox *box = search->space.box;
    const size_t n = (size_t)box->dimension;
    free_state(search);
    Allocations *memory = &search->memory;
    box->keys = starling_philox_keys(search->setup.seed + NEXT_SEED * (uint64_t)search->restarts);
    search->shares = shares_begin(box, search->space.fits, space_favours_polishes(&search->space));
    search->incumbent = incumbent_begin(box, memory);
    search->visited = visited_begin(box);
    search->batch = new_batch(&search->space, &search->setup, memory);
    search->starts = (Starts){
        start_count, calloc_in(memory, (size_t)start_count * n + 1, sizeof(double)),
        .groups = calloc_in(memory, n, sizeof(int)), .point = calloc_in(memory, n, sizeof(double)),
        .reach = calloc_in(memory, n, sizeof(double))};
    TRY(allocations_status(memory, error));
    for (size_t i = 0, first = own_starts * n; i < (size_t)start_count * n; i++)
        search->starts.given[i] =
            unit_confine(&box->coordinates[i % n], i >= first ? search->setup.starts[i - first]
                                                   : best     ? best[i]
                                                              : 0);
    return 0;
}

static int open_search(const MethodSetup *setup, void **opened, starling_error *error)
{
    UnitBox *box = method_new_box(setup);
    Auto *search = *opened = calloc_owner_in(setup->memory, sizeof *search, free_state);
    TRY(allocations_status(setup->memory, error));
    /* Only a compiled cost is sure to be cheap enough for the test. */
    for (int i = 0; i < box->dimension; i++)
        box->coordinates[i].period_tests *=
            setup->gradient_evaluations && box->dimension <= MOST_WRAPPED;
    const int most_fitted =
        setup->are_equations_exact ? MOST_FITTED_EXACTLY : MOST_FITTED_BY_DIFFERENCES;
    *search = (Auto){
        *setup,
        {box, setup->least_squares && setup->dimension <= most_fitted, setup->gradient_evaluations},
        .left = setup->size};
    return begin(search, NULL, error);
}

/* The new search polishes the best point at once. A soft maximum's polish is long, and is not
 * upset by a few more rows, so those of independent attempts go on. */
static int forget(void *opened, const double *best, bool is_own, starling_error *error)
{
    (void)is_own;
    Auto *search = opened;
    Attempt **attempts = search->attempts;
    const uint64_t serials = search->starts.serials;
    int kept = 0;
    for (int i = 0; i < search->attempt_count; i++)
        if (attempts[i]->is_independent && attempts[i]->task->kind == TASK_SOFT_MAXIMUM &&
            attempt_resume(attempts[i]))
            attempts[kept++] = attempts[i];
        else
            attempt_free(attempts[i]);
    search->attempts = NULL;
    search->attempt_count = 0;
    search->restarts++;
    const int status = begin(search, best, error);
    search->attempts = attempts;
    search->attempt_count = kept;
    search->starts.serials = kept ? serials : 0;
    return status;
}

/* It counts as the gain of a hop. */
static int offer(void *opened, const double *point, Score score, starling_error *error)
{
    Auto *search = opened;
    Attempt *attempt = attempt_new(&search->space, point);
    if (!attempt)
        return NO_MEMORY(error);
    attempt->origin = (Origin){ACTIVITY_HOPS, ++search->starts.serials};
    attempt->best = score;
    unit_snap_point(search->space.box, attempt->best_point);
    incumbent_offer(&search->incumbent, search->space.box, attempt);
    incumbent_review(&search->incumbent, search->space.box, search->evaluations);
    attempt_free(attempt);
    return 0;
}

static void set_accuracy(void *opened, Accuracy accuracy)
{
    Auto *search = opened;
    search->space.box->accuracy = accuracy;
    for (int i = 0; i < search->attempt_count; i++)
        attempt_follow_box(search->attempts[i], &search->space);
}

static void set_noise(void *opened, double noise)
{
    Auto *search = opened;
    search->space.box->noise = noise;
    for (int i = 0; i < search->attempt_count; i++)
        attempt_follow_box(search->attempts[i], &search->space);
}

static bool are_equal(BatchCounts a, BatchCounts b)
{
    return a.points == b.points && a.jacobians == b.jacobians && a.gradients == b.gradients;
}

/* The part of the batch that has not been told, without its derivatives. */
static MethodBatch untold_points(const Auto *search, int64_t most)
{
    const Batch *own = &search->batch;
    const UnitBox *box = search->space.box;
    const size_t n = (size_t)box->dimension, first = (size_t)own->told.points;
    const size_t jacobian = (size_t)own->told.jacobians, gradient = (size_t)own->told.gradients;
    const int count = (int)smaller(own->counts.points - own->told.points, larger(most, 0));
    return (MethodBatch){
        .count = count,
        .points = own->points + first * n,
        .to_beat = own->to_beat + first,
        .costs = own->costs + first,
        .violations = own->violations + first,
        .constraints = own->constraints + first * (size_t)box->constraint_count,
        .is_repaired = own->is_repaired + first,
        .repaired_points = own->points + first * n,
        .repair_calls = own->repair_calls + first,
        .differences = own->differences + jacobian * differences_length(box->dimension),
        .sums = own->sums + jacobian * normal_equations_length(box->dimension),
        .gradient_points = own->gradient_points + gradient * gradient_point_length(box),
        .gradients = own->gradients + gradient * gradients_length(box),
        .evaluations = count};
}

static int ask_for_first(Auto *search, int64_t most, MethodBatch *batch, starling_error *error)
{
    TRY(schedule_fill(search, error));
    *batch = untold_points(search, smaller(most, 1));
    *batch->violations = *batch->repair_calls = 0;
    batch->to_beat = NULL;
    batch->is_partial = batch->evaluations < search->left;
    lookahead_announce(search, most, batch);
    return 0;
}

/* If `most` cuts a batch short, the next batch is the rest of it. */
static int ask(void *opened, int64_t most, MethodBatch *batch, starling_error *error)
{
    Auto *search = opened;
    const Batch *own = &search->batch;
    const int n = search->space.box->dimension;
    if (search->setup.lookahead)
        return ask_for_first(search, most, batch, error);
    if (are_equal(own->told, own->counts))
        TRY(schedule_fill(search, error));
    *batch = untold_points(search, most);
    while (own->told.jacobians + batch->jacobian_count < own->counts.jacobians) {
        const int evaluations = differences_evaluations(
            n, batch->differences + (size_t)batch->jacobian_count * differences_length(n));
        if (batch->evaluations + evaluations > most)
            break;
        batch->evaluations += evaluations;
        batch->jacobian_count++;
    }
    for (const int each = search->space.gradient_evaluations;
         own->told.gradients + batch->gradient_count < own->counts.gradients &&
         batch->evaluations + each <= most;
         batch->evaluations += each)
        batch->gradient_count++;
    const BatchCounts given = {own->told.points + batch->count,
                               own->told.jacobians + batch->jacobian_count,
                               own->told.gradients + batch->gradient_count};
    batch->is_cut = !are_equal(given, own->counts);
    batch->is_partial = batch->evaluations < search->left;
    return 0;
}

static int tell(void *opened, const MethodBatch *batch, starling_error *error)
{
    Auto *search = opened;
    Batch *own = &search->batch;
    own->told.points += batch->count;
    own->told.jacobians += batch->jacobian_count;
    own->told.gradients += batch->gradient_count;
    search->evaluations += batch->evaluations;
    search->left = batch->is_partial ? search->left - batch->evaluations : search->setup.size;
    return search->setup.lookahead || are_equal(own->told, own->counts)
               ? schedule_advance(search, error)
               : 0;
}

static const char *settled(const void *opened)
{
    const Auto *search = opened;
    return incumbent_has_settled(&search->incumbent, &search->space, search->evaluations)
               ? "settled"
               : NULL;
}

static MethodFindings findings(const void *opened)
{
    const Auto *search = opened;
    const Incumbent *incumbent = &search->incumbent;
    const bool is_exhausted = visited_is_complete(&search->visited) &&
                              are_equal(search->batch.told, search->batch.counts);
    const bool is_on_plateau = incumbent_is_on_plateau(incumbent, search->space.box);
    return (MethodFindings){.is_exhausted = is_exhausted,
                            .was_found_once =
                                !is_exhausted && !is_on_plateau && !incumbent->agreeing &&
                                incumbent->searches >= SEARCHES_TO_JUDGE && incumbent->is_tested,
                            .is_flat = is_on_plateau ? incumbent->is_flat : NULL,
                            .is_unpolished = !incumbent->is_polished,
                            .is_confirmed = incumbent_do_most_agree(incumbent),
                            .optimum_count = incumbent->optimum_count,
                            .optima = incumbent->optima,
                            .awaits_agreement = incumbent->is_polished && incumbent->is_tested &&
                                                !incumbent_is_doubtful(incumbent, &search->space)};
}

/* What the search has changed in its box. Before format 4 that was nothing. */
static void serialize_box(const MethodSetup *setup, UnitBox *box, Codec *codec)
{
    const bool is_stored = codec_has_format(codec, 4);
    int fidelity = is_stored ? (int)box->accuracy.fidelity : FIDELITY_WHOLE;
    if (is_stored) {
        codec_int(codec, &fidelity, FIDELITY_FINAL);
        codec_doubles(codec, &box->accuracy.resolution, 1);
        codec_require(codec, box->accuracy.resolution >= 0);
    }
    box->accuracy.fidelity = (Fidelity)fidelity;
    for (int i = 0; setup->coordinates && i < box->dimension; i++) {
        Coordinate *coordinate = &box->coordinates[i];
        coordinate->period_tests *= is_stored;
        if (!is_stored || !setup->coordinates[i].period_tests)
            continue;
        codec_int(codec, &coordinate->period_tests, PERIOD_TESTS);
        codec_flag(codec, &coordinate->periodic);
    }
}

static int serialize_state(Auto *search, Codec *codec, starling_error *error)
{
    UnitBox *box = search->space.box;
    serialize_box(&search->setup, box, codec);
    codec_require(codec, search->only_polishes || box->accuracy.fidelity < FIDELITY_FINE);
    codec_count(codec, &search->restarts, MOST_COUNTED);
    if (codec->is_reading && search->restarts)
        TRY(begin(search, NULL, error));
    codec_count(codec, &search->evaluations, MOST_COUNTED);
    codec_count(codec, &search->left, search->setup.size);
    codec_require(codec, search->left > 0);
    shares_serialize(&search->shares, codec);
    incumbent_serialize(&search->incumbent, box, codec);
    starts_serialize(&search->starts, box, codec);
    TRY(visited_serialize(&search->visited, codec, error));
    return schedule_serialize(search, codec, error);
}

/* The latest batch was not cut short. A caller may resume with another number of constraints, and a
 * job without the gradients that make extremes soft, so the state is a section that a reader can
 * pass over. */
static int serialize(void *opened, Codec *codec, starling_error *error)
{
    Auto *search = opened;
    if (!codec_has_format(codec, 3)) {
        old_format_skip(&search->setup, codec);
        codec->has_lost_search = true;
        return codec_status(codec, error);
    }
    int constraints = search->setup.constraint_count, extremes = search->setup.extreme_count;
    codec_int(codec, &constraints, INT32_MAX);
    if (codec_has_format(codec, 4))
        codec_int(codec, &extremes, INT32_MAX);
    const size_t section = codec_begin_section(codec);
    if ((codec->has_lost_search = constraints != search->setup.constraint_count ||
                                  extremes != search->setup.extreme_count))
        codec->at = section;
    else
        TRY(serialize_state(search, codec, error));
    codec_end_section(codec, section);
    return codec_status(codec, error);
}

const Method AUTO_METHOD = {
    .name = "auto",
    .keys = "",
    .defaults = {128, .iterations_a_coordinate = 2000, .fewest_iterations = 1000},
    .splits_batches = true,
    .uses_derivatives = true,
    .repairs_inequalities = true,
    .samples_rows = true,
    .searches_magnitudes = true,
    .fewest_particles = starts_usual_particles,
    .meets_equalities = sqp_suits,
    .open = open_search,
    .ask = ask,
    .tell = tell,
    .forget = forget,
    .offer = offer,
    .set_accuracy = set_accuracy,
    .set_noise = set_noise,
    .settled = settled,
    .findings = findings,
    .serialize = serialize};

/* ---- The same search with only its first polish ---- */

static int open_polish(const MethodSetup *setup, void **opened, starling_error *error)
{
    TRY(open_search(setup, opened, error));
    ((Auto *)*opened)->only_polishes = true;
    return 0;
}

/* It has no iterations, whose ends would cut its steps in two. */
static int tell_polish(void *opened, const MethodBatch *batch, starling_error *error)
{
    MethodBatch whole = *batch;
    whole.is_partial = false;
    return tell(opened, &whole, error);
}

static int forget_polish(void *opened, const double *best, bool is_own, starling_error *error)
{
    Auto *search = opened;
    if (!is_own || !search->attempt_count || !attempt_resume(search->attempts[0]))
        return forget(search, best, is_own, error);
    search->incumbent.score = search->incumbent.reference = NO_SCORE;
    return 0;
}

static const char *polish_settled(const void *opened)
{
    const Auto *search = opened;
    const bool is_at_work = search->attempt_count ? !search->attempts[0]->task->ended
                                                  : !search->starts.begun[ACTIVITY_FINISH];
    return is_at_work ? NULL : "settled";
}

const Method POLISH_METHOD = {.splits_batches = true,
                              .uses_derivatives = true,
                              .repairs_inequalities = true,
                              .searches_magnitudes = true,
                              .open = open_polish,
                              .ask = ask,
                              .tell = tell_polish,
                              .forget = forget_polish,
                              .set_accuracy = set_accuracy,
                              .set_noise = set_noise,
                              .settled = polish_settled,
                              .findings = findings,
                              .serialize = serialize};
