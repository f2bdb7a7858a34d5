#include "methods/auto/auto.h"

#include "base/number.h"
#include "methods/auto/schedule.h"

#include <stdlib.h>
#include <string.h>

/* A search has settled once it has gone without progress for as many evaluations as it took to get
 * there, for IDLE_EVALUATIONS a coordinate (up to IDLE_COORDINATES of them), and for IDLE_BATCHES. */
enum { IDLE_EVALUATIONS = 5000, IDLE_COORDINATES = 50, IDLE_BATCHES = 50 };

static size_t lay_out_arrays(const AutoState *sizes, int dimension, AutoState *state, AutoArrays *arrays)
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
    return packer.bytes;
}

int auto_open(const MethodSetup *setup, Auto **opened, starling_error *error)
{
    const int n = setup->dimension;
    Auto *search = *opened = calloc(1, sizeof *search);
    if (n < 1)
        return BAD_INPUT(error, "a search needs at least 1 free variable, and has %d", n);
    if (!search || !(search->box = method_new_box(setup)))
        return NO_MEMORY(error);
    AutoState state = {.size = setup->size > 0 ? setup->size : AUTO_DEFAULT_SIZE,
                     .start_count = setup->start_count,
                     .least_squares = setup->least_squares && n <= STARLING_MOST_FITTED,
                     .is_constrained = setup->is_constrained,
                     .incumbent = NO_SCORE,
                     .candidate = NO_SCORE,
                     .reference = NO_SCORE};
    state.most_jacobians = state.least_squares ? most_jacobians(state.size, n) : 0;
    if (!(search->state = calloc(1, lay_out_arrays(&state, n, NULL, &search->arrays))))
        return NO_MEMORY(error);
    *search->state = state;
    lay_out_arrays(&state, n, search->state, &search->arrays);
    for (ptrdiff_t i = 0; setup->starts && i < (ptrdiff_t)state.start_count * n; i++)
        search->arrays.starts[i] =
            unit_confine(&search->box->coordinates[i % n], setup->starts[i]);
    return 0;
}

void auto_close(Auto *search)
{
    if (!search)
        return;
    for (int i = 0; search->state && i < search->state->task_count; i++)
        free(search->tasks[i]);
    free(search->tasks);
    free(search->state);
    free(search->box);
    free(search);
}

static bool all_told(const AutoState *state)
{
    return state->count_told == state->count && state->jacobians_told == state->jacobian_count;
}

int auto_ask(Auto *search, int64_t most, MethodBatch *batch, starling_error *error)
{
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
                         .evaluations = count};
    while (state->jacobians_told + batch->jacobian_count < state->jacobian_count) {
        const int evaluations = differences_evaluations(
            n, batch->differences + (size_t)batch->jacobian_count * differences_length(n));
        if (batch->evaluations + evaluations > most)
            break;
        batch->evaluations += evaluations;
        batch->jacobian_count++;
    }
    return 0;
}

void auto_tell(Auto *search, const MethodBatch *batch)
{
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

bool auto_settled(const Auto *search)
{
    const AutoState *state = search->state;
    const int64_t idle = state->evaluations - state->reference_evaluations;
    return idle >= larger(state->reference_evaluations,
                          IDLE_EVALUATIONS * smaller(search->box->dimension, IDLE_COORDINATES)) &&
           state->batches - state->reference_batches >= IDLE_BATCHES;
}

int auto_serialize(Auto *search, Codec *codec, starling_error *error)
{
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
