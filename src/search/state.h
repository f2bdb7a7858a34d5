/* The part of a search's state that is the same for every solver: the best point, the counts, the
 * history and what the stop rules have seen. */
#ifndef STARLING_SEARCH_STATE_H
#define STARLING_SEARCH_STATE_H

#include "eval/burst.h"
#include "search/history.h"
#include "search/options.h"

typedef struct SearchState {
    const Layout *layout;
    Outcome *outcome;
    void *leader;     /* the best point, in the layout's precision and pitch */
    bool is_assessed; /* the method says which point is best; see assessment.h */
    History history;
    StallDetector stall;
    const char *stall_verdict; /* what the detector said last */
    double progress_seconds;   /* when it last saw progress */
    int64_t improved_at;       /* the iteration of the latest improvement, however small */
} SearchState;

/* Starts `outcome`, which holds the state's memory. The caller frees it even if this fails, and
 * opens and closes the history. */
int state_open(SearchState *state, const Layout *layout, const SearchOptions *options,
               Outcome *outcome, starling_error *error);

/* The score that the stop rules go by. */
Score state_progress(const SearchState *state);

/* Takes the steps of a burst that ended `seconds` after the search began. While they are
 * provisional, as in Forecast, no stall is counted. */
void state_take(SearchState *state, const Burst *burst, double seconds, bool is_provisional);

/* Writes or reads the state between two bursts. */
void state_serialize(SearchState *state, Codec *codec);

#endif
