#include "search/checkpoint/later_best.h"

#include "model/points.h"

#include <string.h>

LaterBest later_best_of(const SearchState *state)
{
    const Outcome *outcome = state->outcome;
    return (LaterBest){outcome->best, outcome->best.cost < INFINITY ? state->leader : NULL,
                       outcome->seconds, state->progress_seconds};
}

static void serialize(LaterBest *later, const Layout *layout, Codec *codec, size_t section)
{
    codec_scores(codec, &later->score, 1);
    codec_point(codec, layout, later->point, true);
    codec_doubles(codec, &later->seconds, 1);
    codec_doubles(codec, &later->progress_seconds, 1);
    codec_require(codec, later->seconds < 1e12);
    codec_end_section(codec, section);
}

void later_best_write(LaterBest later, const SearchState *state, Codec *codec)
{
    if (later.point)
        serialize(&later, state->layout, codec, codec_begin_appendix(codec, APPENDIX_LATER_BEST));
}

/* Each is at least as good as the one before it. */
int later_best_read(LaterBest *later, SearchState *state, Codec *codec, starling_error *error)
{
    Outcome *outcome = state->outcome;
    for (size_t section; (section = codec_begin_appendix(codec, APPENDIX_LATER_BEST));) {
        if (!later->point &&
            !(later->point = calloc_in(&outcome->memory, 1, (size_t)point_bytes(state->layout))))
            return NO_MEMORY(error);
        serialize(later, state->layout, codec, section);
        outcome->earlier_seconds = outcome->seconds = fmax(outcome->seconds, later->seconds);
        state->progress_seconds = fmax(state->progress_seconds, later->progress_seconds);
    }
    return 0;
}

void later_best_apply(LaterBest later, SearchState *state)
{
    Outcome *outcome = state->outcome;
    if (!later.point || !score_better(later.score, outcome->best))
        return;
    outcome->best = later.score;
    memcpy(state->leader, later.point, (size_t)point_bytes(state->layout));
    point_unpack(state->layout, state->leader, outcome->point);
    state->stall_verdict = stall_observe(&state->stall, outcome->best, outcome->iteration, true);
}
