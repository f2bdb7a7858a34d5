/* `auto` as a Method. */
#include "methods/auto/auto.h"

#include <stdlib.h>

/* Added to the seed at each restart. It is large because the next run's seed is only one more. */
static const uint64_t NEXT_SEED = 0x9E3779B97F4A7C15U;

typedef struct State {
    MethodSetup setup;
    Auto *search;
    int64_t restarts;
} State;

static int open_state(const MethodSetup *setup, void **opened,
                      starling_error *error)
{
    State *state = *opened = calloc(1, sizeof *state);
    if (!state)
        return NO_MEMORY(error);
    state->setup = *setup;
    return auto_open(setup, &state->search, error);
}

static void close_state(void *state)
{
    if (state)
        auto_close(((State *)state)->search);
    free(state);
}

static int ask(void *state, int64_t most, MethodBatch *batch, starling_error *error)
{
    return auto_ask(((State *)state)->search, most, batch, error);
}

static void tell(void *state, const MethodBatch *batch)
{
    auto_tell(((State *)state)->search, batch);
}

static int restart(State *state, const double *start, starling_error *error)
{
    MethodSetup setup = state->setup;
    setup.seed += NEXT_SEED * (uint64_t)state->restarts;
    setup.starts = start;
    setup.start_count = 1;
    auto_close(state->search);
    return auto_open(&setup, &state->search, error);
}

/* Restarts with the best point as the only start, which the new search polishes at once. */
static int forget(void *state, const double *best, starling_error *error)
{
    ((State *)state)->restarts++;
    return restart(state, best, error);
}

static int serialize(void *opened, Codec *codec, starling_error *error)
{
    State *state = opened;
    codec_count(codec, &state->restarts, MOST_COUNTED);
    if (codec->is_reading && state->restarts)
        TRY(restart(state, NULL, error));
    return auto_serialize(state->search, codec, error);
}

static const char *settled(const void *state)
{
    return auto_settled(((const State *)state)->search) ? "settled" : NULL;
}

const Method AUTO_METHOD = {
    .name = "auto",
    .keys = "",
    .defaults = {AUTO_DEFAULT_SIZE, .iterations_a_coordinate = 2000, .fewest_iterations = 1000},
    .splits_batches = true,
    .uses_least_squares = true,
    .repairs_inequalities = true,
    .fewest_particles = auto_first_swarm_size,
    .open = open_state,
    .close = close_state,
    .ask = ask,
    .tell = tell,
    .forget = forget,
    .settled = settled,
    .serialize = serialize};
