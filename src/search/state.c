#include "search/state.h"

#include "model/points.h"

#include <string.h>

/* With several runs, each applies the target and the stall rule to its own best point. */
int state_open(SearchState *state, const Layout *layout, const SearchOptions *options,
               Outcome *outcome, starling_error *error)
{
    StopRules rules = options->stop;
    if (options->runs > 1)
        rules.target = -INFINITY, rules.stall_iterations = 0;
    Allocations *memory = &outcome->memory;
    *outcome = (Outcome){NO_SCORE, .assessment = NO_ASSESSMENT, .resumed_at = -1};
    *state = (SearchState){layout, outcome, .is_assessed = options->method->assess,
                           .stall = stall_detector(&rules)};
    state->leader = calloc_in(memory, 1, (size_t)point_bytes(layout));
    outcome->point = calloc_in(memory, (size_t)layout->dimension, sizeof(double));
    outcome->trace.entries = calloc_in(memory, MOST_TRACE_ENTRIES, sizeof(TraceEntry));
    return allocations_status(memory, error);
}

Score state_progress(const SearchState *state)
{
    return state->is_assessed ? state->outcome->assessment.progress : state->outcome->best;
}

/* Whether the stall rule would see progress if the iteration ended here. */
static bool is_progress(const SearchState *state)
{
    StallDetector stall = state->stall;
    stall_observe(&stall, state_progress(state), state->outcome->iteration, false);
    return stall.stop_rules.reference_iteration == state->outcome->iteration;
}

static void take_step(SearchState *state, const Burst *burst, int step, bool is_provisional)
{
    const int64_t bytes = point_bytes(state->layout);
    const Score score = score_of(burst->costs[step], burst->violation);
    Outcome *outcome = state->outcome;
    const Assessment *assessment = burst->assessment;
    const bool has_gained =
        score_better(assessment ? assessment->progress : score, state_progress(state));
    if (has_gained)
        state->improved_at = outcome->iteration;
    if (assessment)
        outcome->assessment = *assessment;
    if (assessment ? score.cost < INFINITY : has_gained) {
        outcome->best = score;
        memcpy(state->leader, (const char *)burst->points + step * bytes, (size_t)bytes);
        point_unpack(state->layout, state->leader, outcome->point);
        TraceEntry *entry = trace_next(&outcome->trace, outcome->iteration);
        if (entry)
            *entry = outcome_as_entry(outcome, state->layout->dimension);
    }
    /* What has been gained on a subset may yet be progress. */
    if (is_provisional)
        state->stall.stop_rules.reference_iteration = outcome->iteration;
    state->stall_verdict = stall_observe(&state->stall, state_progress(state), outcome->iteration,
                                         outcome->is_partial);
    if (state->stall.stop_rules.reference_iteration == outcome->iteration ||
        (has_gained && is_progress(state)))
        state->progress_seconds = outcome->seconds;
    if (!outcome->is_partial)
        history_add(&state->history, outcome);
}

void state_take(SearchState *state, const Burst *burst, double seconds, bool is_provisional)
{
    Outcome *outcome = state->outcome;
    const double began = outcome->seconds;
    for (int step = 0; step < burst->steps; step++) {
        outcome->iteration = burst->iteration + step;
        outcome->is_partial = burst->is_partial;
        outcome->evaluations += burst->evaluations / burst->steps;
        outcome->seconds = began + (seconds - began) * (step + 1) / burst->steps;
        take_step(state, burst, step, is_provisional);
    }
    outcome->nonfinite += burst->nonfinite;
    history_flush(&state->history, &outcome->warnings);
}

void state_serialize(SearchState *state, Codec *codec)
{
    Outcome *outcome = state->outcome;
    codec_count(codec, &outcome->iteration, MOST_COUNTED);
    if (codec_has_format(codec, 3))
        codec_flag(codec, &outcome->is_partial);
    codec_count(codec, &outcome->evaluations, MOST_COUNTED);
    codec_count(codec, &outcome->nonfinite, MOST_COUNTED);
    codec_doubles(codec, &outcome->seconds, 1);
    codec_doubles(codec, &state->progress_seconds, 1);
    codec_require(codec, outcome->evaluations && outcome->seconds >= 0 && outcome->seconds < 1e12);
    codec_scores(codec, &outcome->best, 1);
    codec_point(codec, state->layout, state->leader, outcome->best.cost < INFINITY);
    stall_serialize(&state->stall, codec);
    trace_serialize(&outcome->trace, state->layout->dimension, codec);
    if (state->is_assessed)
        assessment_serialize(&outcome->assessment, codec);
    if (!codec->is_reading)
        return;
    point_unpack(state->layout, state->leader, outcome->point);
    outcome->resumed_at = state->improved_at = outcome->iteration;
    outcome->earlier_evaluations = outcome->evaluations;
    outcome->earlier_seconds = outcome->seconds;
    state->stall_verdict = stall_observe(&state->stall, state_progress(state), outcome->iteration,
                                         outcome->is_partial);
}
