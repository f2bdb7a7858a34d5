/* What a search has found. Costs are those that it lowers: see cost_sign. */
#ifndef STARLING_SEARCH_OUTCOME_H
#define STARLING_SEARCH_OUTCOME_H

#include "search/multistart.h"
#include "search/trace.h"

typedef struct RunOutcome {
    Score score;
    double *point;
    const char *stop;
    int64_t evaluations;
    bool agrees; /* with the best run */
} RunOutcome;

/* The state after an iteration. */
typedef struct Outcome {
    Score best; /* infinite while no cost has been finite */
    double *point;
    const char *stop; /* the reason, once there is one */
    int64_t iteration, evaluations, nonfinite;
    double seconds;
    Trace trace;                 /* may end before the best point */
    int64_t resumed_at;          /* the iteration of the checkpoint that it went on from, or -1 */
    int64_t earlier_evaluations; /* up to that checkpoint, as is the next */
    double earlier_seconds;
    Text warnings; /* a line each */

    /* At the end, where they apply; else NULL. */
    double *standard_errors;
    RunOutcome *runs;
    int run_count;
} Outcome;

/* Adds the multistart's runs, if it has several. The outcome has its `stop`. */
int outcome_add_runs(Outcome *outcome, const Multistart *multistart, starling_error *error);

void outcome_free(Outcome *outcome);

#endif
