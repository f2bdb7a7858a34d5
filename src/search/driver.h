/* The one search loop, behind `run`, `bench` and ask and tell.
 *
 * Each turn of it is a burst: search_submit has the solver ask for points and hands them to the
 * evaluator, and search_collect waits for the reply, tells the solver, and then applies the stop
 * rules, writes the history and the checkpoint, and reports progress. search_run repeats the two
 * until the search stops. Ask and tell returns to its caller between them. With several ranks,
 * every rank makes the same calls. */
#ifndef STARLING_SEARCH_DRIVER_H
#define STARLING_SEARCH_DRIVER_H

#include "search/checkpoint/checkpoint.h"
#include "search/limits.h"

/* Who hears of a search's progress. Either function may be NULL. */
typedef struct Observer {
    starling_progress_function progress;
    void *progress_context;
    /* Called after each burst of `steps` iterations that took `seconds`, with the best cost after
     * each of them, infinite if that point was not feasible. */
    void (*burst)(void *context, const Outcome *outcome, const double *costs, int steps,
                  double seconds);
    void *context;
} Observer;

typedef struct Search {
    Evaluator *evaluator;
    SearchOptions *options;
    Observer observer;
    SearchState state;
    Allocations memory;
    Solver *solver;
    Checkpoint checkpoint;
    LimitTracker limits;

    Burst burst; /* the one under way, or else the next */
    Request request;
    double start;                /* on the clock, as if there had been no break */
    double pace;                 /* seconds an iteration, lately */
    double partial_seconds;      /* of the iteration under way, in its earlier bursts */
    size_t announced;            /* bytes of the outcome's warnings */
    bool is_told_to_stop;        /* in answer to one of those */
    double asked_at, noticed_at; /* on the clock: the start of the burst, and its latest notice */
    const char *cut_short;       /* the result's `stop`, if the burst was interrupted; else NULL */
    const char *held_stop;       /* the same, while the search makes its last bursts */
    int last_bursts;             /* so far */
    int64_t abandoned;           /* the calls that the counts have been corrected for */
} Search;

/* Takes the evaluator's devices, opens the solver and the outputs, and resumes from the checkpoint
 * if there is one, whose seed the options then take. The search has stopped when `outcome->stop` is
 * set, which may be at once. Even if this fails, close the search and free the outcome. */
int search_open(Search *search, Evaluator *evaluator, SearchOptions *options, Observer observer,
                Outcome *outcome, starling_error *error);
void search_close(Search *search);

/* The two halves of a burst, for a search that has not stopped. After a failure of either, call
 * only search_finish and search_close. */
int search_submit(Search *search, starling_error *error);
int search_collect(Search *search, starling_error *error);

/* Ends a search that has stopped, or has failed with `status`: evaluates its best point on all the
 * rows if it was on a sample, saves the checkpoint and closes the history. Returns the first
 * failure, and makes warnings of later ones. */
int search_finish(Search *search, int status, starling_error *error);

/* Makes all the bursts of a search that was opened with this `status`, and finishes it. */
int search_complete(Search *search, int status, starling_error *error);

/* Adds the runs and the standard errors to `outcome`, which is the search's own or a copy of it. */
int search_summarize(const Search *search, Outcome *outcome, starling_error *error);

/* The state after the latest burst, as a progress function gets it. */
starling_progress search_progress(const Search *search);

/* A whole search. Free the outcome in any case. It has no evaluations if the search could not
 * begin. */
int search_run(Evaluator *evaluator, SearchOptions *options, Observer observer, Outcome *outcome,
               starling_error *error);

/* Refuses an output that would overwrite one of `inputs`, each of which ends in a NUL. */
int search_check_outputs(const SearchOptions *options, const Text *inputs, starling_error *error);

#endif
