/* `auto` as a Method. */
#include "methods/method.h"

#include <stdlib.h>

/* Far from the next run's seed, which is one more. */
static const uint64_t NEXT_SEED = 0x9E3779B97F4A7C15U;

typedef struct State {
    AutoOptions options;
    Auto *search;
    int64_t renewals;
} State;

static int open_state(const AutoOptions *box, const SearchOptions *options, void **opened,
                      starling_error *error)
{
    (void)options;
    State *state = *opened = calloc(1, sizeof *state);
    if (!state)
        return NO_MEMORY(error);
    state->options = *box;
    return auto_open(box, &state->search, error);
}

static void close_state(void *state)
{
    if (state)
        auto_close(((State *)state)->search);
    free(state);
}

static int ask(void *state, int64_t most, AutoBatch *batch, starling_error *error)
{
    return auto_ask(((State *)state)->search, most, batch, error);
}

static void tell(void *state, const AutoBatch *batch)
{
    auto_tell(((State *)state)->search, batch);
}

static int renew(State *state, const double *start, starling_error *error)
{
    AutoOptions options = state->options;
    options.seed += NEXT_SEED * (uint64_t)state->renewals;
    options.starts = start;
    options.start_count = 1;
    auto_close(state->search);
    return auto_open(&options, &state->search, error);
}

/* A new search polishes its start at once, and explores afresh beside that. */
static int forget(void *state, const double *best, starling_error *error)
{
    ((State *)state)->renewals++;
    return renew(state, best, error);
}

static int serialize(void *opened, Codec *codec, starling_error *error)
{
    State *state = opened;
    codec_count(codec, &state->renewals, MOST_COUNTED);
    if (codec->is_reading && state->renewals)
        TRY(renew(state, NULL, error));
    return auto_serialize(state->search, codec, error);
}

static const char *settled(const void *state)
{
    return auto_settled(((const State *)state)->search) ? "settled" : NULL;
}

const Method AUTO_METHOD = {open_state, close_state, ask, tell, forget, settled, serialize};
