/* The `auto` method: a portfolio of rotated PSO with growing restarts, coordinate search, and local
 * polishes by L-BFGS or Levenberg-Marquardt, which share each batch in fixed proportions. Its
 * points depend on its setup and on the costs that it is told, and never on a budget. */
#include "base/number.h"
#include "methods/auto/state.h"

#include <stdlib.h>
#include <string.h>

/* A search has settled once it has gone without progress for as many evaluations as it took to get
 * there, for IDLE_EVALUATIONS a coordinate (up to IDLE_COORDINATES of them), and for IDLE_BATCHES.
 */
enum { IDLE_EVALUATIONS = 5000, IDLE_COORDINATES = 50, IDLE_BATCHES = 50 };

/* Levenberg-Marquardt's work grows with the square of the coordinates, and beyond these L-BFGS is
 * the quicker polish. */
enum { MOST_FITTED_BY_DIFFERENCES = 64, MOST_FITTED_EXACTLY = 256 };

/* Added to the seed at each restart. It is large because the next run's seed is only one more. */
static const uint64_t NEXT_SEED = 0x9E3779B97F4A7C15U;

static size_t lay_out_arrays(const AutoState *sizes, int dimension, AutoState *state,
                             AutoArrays *arrays)
{
    const size_t n = (size_t)dimension, size = (size_t)sizes->size;
    const size_t differences = (size_t)sizes->most_jacobians;
    ArrayPacker packer = {state, sizeof(AutoState)};
    arrays->incumbent = PACK_ARRAY(&packer, n, double);
    arrays->candidate = PACK_ARRAY(&packer, n, double);
    arrays->scratch = PACK_ARRAY(&packer, n, double);
    arrays->starts = PACK_ARRAY(&packer, (size_t)sizes->start_count * n, double);
    arrays->points = PACK_ARRAY(&packer, size * n, double);
    arrays->to_beat = PACK_ARRAY(&packer, size, double);
    arrays->costs = PACK_ARRAY(&packer, size, double);
    arrays->violations = PACK_ARRAY(&packer, size, double);
    arrays->differences = PACK_ARRAY(&packer, differences * differences_length(dimension), double);
    arrays->sums = PACK_ARRAY(&packer, differences * normal_equations_length(dimension), double);
    arrays->point_provenance = PACK_ARRAY(&packer, size, Provenance);
    arrays->jacobian_provenance = PACK_ARRAY(&packer, differences, Provenance);
    const size_t gradients = (size_t)sizes->most_gradients;
    arrays->gradient_points = PACK_ARRAY(&packer, gradients * n, double);
    arrays->gradients = PACK_ARRAY(&packer, gradients * n, double);
    arrays->gradient_provenance = PACK_ARRAY(&packer, gradients, Provenance);
    return packer.bytes;
}

static void free_state(void *opened)
{
    Auto *search = opened;
    for (int i = 0; search->state && i < search->state->task_count; i++)
        free(search->tasks[i]);
    free(search->tasks);
    free(search->state);
    search->tasks = NULL;
    search->state = NULL;
}

/* Discards any earlier state, and begins with the `start_count` points of `starts`. That is NULL if
 * they are about to be read from a checkpoint. */
static int begin(Auto *search, const double *starts, int start_count, starling_error *error)
{
    const MethodSetup *setup = &search->setup;
    const int n = setup->dimension;
    free_state(search);
    search->box->keys = starling_philox_keys(setup->seed + NEXT_SEED * (uint64_t)search->restarts);
    AutoState state = {
        .size = setup->size,
        .start_count = start_count,
        .least_squares =
            setup->least_squares &&
            n <= (setup->are_equations_exact ? MOST_FITTED_EXACTLY : MOST_FITTED_BY_DIFFERENCES),
        .is_constrained = setup->is_constrained,
        .incumbent = NO_SCORE,
        .candidate = NO_SCORE,
        .reference = NO_SCORE};
    /* A checkpoint may bring polishes that this search would not begin. */
    state.most_jacobians =
        setup->least_squares && n <= MOST_FITTED_EXACTLY ? most_jacobians(state.size, n) : 0;
    state.most_gradients =
        setup->gradient_evaluations ? most_gradients(state.size, setup->gradient_evaluations) : 0;
    if (!(search->state = calloc(1, lay_out_arrays(&state, n, NULL, &search->arrays))))
        return NO_MEMORY(error);
    *search->state = state;
    lay_out_arrays(&state, n, search->state, &search->arrays);
    for (ptrdiff_t i = 0; starts && i < (ptrdiff_t)state.start_count * n; i++)
        search->arrays.starts[i] = unit_confine(&search->box->coordinates[i % n], starts[i]);
    return 0;
}

static int open_search(const MethodSetup *setup, void **opened, starling_error *error)
{
    UnitBox *box = method_new_box(setup);
    Auto *search = *opened = calloc_owner_in(setup->memory, sizeof *search, free_state);
    TRY(allocations_status(setup->memory, error));
    *search = (Auto){*setup, .box = box};
    return begin(search, setup->starts, setup->start_count, error);
}

/* Restarts with the best point as the only start, which the new search polishes at once. */
static int forget(void *search, const double *best, starling_error *error)
{
    ((Auto *)search)->restarts++;
    return begin(search, best, 1, error);
}

static bool all_told(const AutoState *state)
{
    return state->count_told == state->count && state->jacobians_told == state->jacobian_count &&
           state->gradients_told == state->gradient_count;
}

/* If `most` cuts a batch short, the next batch is the rest of it. */
static int ask(void *opened, int64_t most, MethodBatch *batch, starling_error *error)
{
    Auto *search = opened;
    const AutoState *state = search->state;
    const AutoArrays *arrays = &search->arrays;
    const int n = search->box->dimension;
    if (all_told(state))
        TRY(schedule_fill(search, error));
    const ptrdiff_t first = state->count_told;
    const size_t jacobian = (size_t)state->jacobians_told;
    const int count = (int)smaller(state->count - first, larger(most, 0));
    *batch = (MethodBatch){.count = count,
                           .points = arrays->points + first * n,
                           .to_beat = arrays->to_beat + first,
                           .costs = arrays->costs + first,
                           .violations = arrays->violations + first,
                           .differences = arrays->differences + jacobian * differences_length(n),
                           .sums = arrays->sums + jacobian * normal_equations_length(n),
                           .gradient_points =
                               arrays->gradient_points + (ptrdiff_t)state->gradients_told * n,
                           .gradients = arrays->gradients + (ptrdiff_t)state->gradients_told * n,
                           .evaluations = count};
    while (state->jacobians_told + batch->jacobian_count < state->jacobian_count) {
        const int evaluations = differences_evaluations(
            n, batch->differences + (size_t)batch->jacobian_count * differences_length(n));
        if (batch->evaluations + evaluations > most)
            break;
        batch->evaluations += evaluations;
        batch->jacobian_count++;
    }
    for (const int each = search->setup.gradient_evaluations;
         state->gradients_told + batch->gradient_count < state->gradient_count &&
         batch->evaluations + each <= most;
         batch->evaluations += each)
        batch->gradient_count++;
    return 0;
}

static void tell(void *opened, const MethodBatch *batch)
{
    Auto *search = opened;
    AutoState *state = search->state;
    const size_t n = (size_t)search->box->dimension;
    for (int i = 0; i < batch->count; i++) {
        const Score score = schedule_score(search, state->count_told + i);
        if (score_better(score, state->incumbent)) {
            state->incumbent = score;
            memcpy(search->arrays.incumbent, batch->points + (size_t)i * n, n * sizeof(double));
        }
    }
    state->count_told += batch->count;
    state->jacobians_told += batch->jacobian_count;
    state->gradients_told += batch->gradient_count;
    state->evaluations += batch->evaluations;
    if (!all_told(state))
        return;
    schedule_advance(search);
    const double noise = fmax(1e-9, 16 * search->box->noise) * score_size(state->incumbent);
    if (score_gap(state->reference, state->incumbent) > noise) {
        state->reference = state->incumbent;
        state->reference_evaluations = state->evaluations;
        state->reference_batches = state->batches;
    }
}

static const char *settled(const void *opened)
{
    const Auto *search = opened;
    const AutoState *state = search->state;
    const int64_t idle = state->evaluations - state->reference_evaluations;
    return idle >= larger(state->reference_evaluations,
                          IDLE_EVALUATIONS * smaller(search->box->dimension, IDLE_COORDINATES)) &&
                   state->batches - state->reference_batches >= IDLE_BATCHES
               ? "settled"
               : NULL;
}

/* The latest batch was not cut short. */
static int serialize(void *opened, Codec *codec, starling_error *error)
{
    Auto *search = opened;
    codec_count(codec, &search->restarts, MOST_COUNTED);
    if (codec->is_reading && search->restarts)
        TRY(begin(search, NULL, 1, error));
    AutoState *state = search->state;
    const size_t n = (size_t)search->box->dimension;
    int64_t *const counts[] = {&state->polishes,
                               &state->spent[ACTIVITY_PSO],
                               &state->spent[ACTIVITY_COORDINATES],
                               &state->spent[ACTIVITY_POLISH],
                               &state->evaluations,
                               &state->batches,
                               &state->reference_evaluations,
                               &state->reference_batches};
    for (int i = 0; i < COUNT_OF(counts); i++)
        codec_count(codec, counts[i], MOST_COUNTED);
    codec_word(codec, &state->streams);
    codec_stream(codec, &state->stream);
    codec_scores(codec, &state->incumbent, 1);
    codec_scores(codec, &state->candidate, 1);
    codec_scores(codec, &state->reference, 1);
    codec_positions(codec, search->arrays.incumbent, n);
    codec_positions(codec, search->arrays.candidate, n);
    codec_int(codec, &state->starts_used, state->start_count);
    codec_positions(codec, search->arrays.starts, (size_t)state->start_count * n);
    return schedule_serialize(search, codec, error);
}

const Method AUTO_METHOD = {
    .name = "auto",
    .keys = "",
    .defaults = {128, .iterations_a_coordinate = 2000, .fewest_iterations = 1000},
    .splits_batches = true,
    .uses_derivatives = true,
    .repairs_inequalities = true,
    .fewest_particles = auto_first_swarm_size,
    .open = open_search,
    .ask = ask,
    .tell = tell,
    .forget = forget,
    .settled = settled,
    .serialize = serialize};
