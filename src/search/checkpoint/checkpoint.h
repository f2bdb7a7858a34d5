/* Saves a search, and resumes it.
 *
 * A snapshot is the file's bytes in memory. One is taken for each write, and in between as often as
 * a hundredth of the time allows, so that a fault in the middle of a batch leaves a recent one. The
 * last snapshot is taken before any iteration that a larger stop.evaluations would change, so that
 * a resume with a larger budget goes as an unbroken run would. */
#ifndef STARLING_SEARCH_CHECKPOINT_CHECKPOINT_H
#define STARLING_SEARCH_CHECKPOINT_CHECKPOINT_H

#include "search/checkpoint/file.h"
#include "search/checkpoint/journal.h"
#include "search/checkpoint/later_best.h"
#include "search/solvers/solver.h"

typedef struct Checkpoint {
    Evaluator *evaluator;
    SearchOptions *options;
    SearchState *state;
    Solver *solver;
    const char *path; /* NULL if nothing is to be saved, as on every rank but the first */

    CheckpointFile file;
    Text facts, snapshot; /* see identity.h for the first */
    Codec stored;         /* reads the snapshot from the file, until it is restored */
    uint64_t arithmetic;  /* see compile_arithmetic; 0 where the caller evaluates the cost */
    LaterBest later;      /* from the file */
    bool is_last, is_unsaved, has_failed;
    double saved_at, next_snapshot; /* on the search's clock */

    /* For a cost that is made of calls. */
    Journal journal;
    int64_t snapshot_evaluations;
    bool awaits_success; /* nothing is saved until a call has succeeded */
} Checkpoint;

/* Locks and reads the file, and compares it with the job. The options take its seed unless they
 * have one. Every rank takes part. Close the checkpoint even if this fails. */
int checkpoint_open(Checkpoint *checkpoint, Evaluator *evaluator, SearchOptions *options,
                    SearchState *state, starling_error *error);
void checkpoint_close(Checkpoint *checkpoint);

/* Takes the solver, which was just opened. If there is something to resume, it fills that and the
 * state. */
int checkpoint_restore(Checkpoint *checkpoint, Solver *solver, starling_error *error);

/* Call this next, for an evaluator that has calls. It gives their queue those that an earlier run
 * has made. Every rank takes part. */
int checkpoint_recall_calls(Checkpoint *checkpoint, starling_error *error);

/* Takes a call that has ended, as a CallWatcher hears of it. A write that fails gives a warning. */
void checkpoint_record_call(Checkpoint *checkpoint, const double *numbers, bool has_failed);

/* Between two bursts: takes a snapshot, unless the last has been taken. */
int checkpoint_take(Checkpoint *checkpoint, starling_error *error);

/* The same, and no later one replaces it. */
int checkpoint_take_last(Checkpoint *checkpoint, starling_error *error);

/* Makes the snapshot that there is the last. Call it when the search has taken a step that an
 * unbroken run would not take. */
void checkpoint_keep_latest(Checkpoint *checkpoint);

/* At the search's end: takes the last snapshot, or adds the best point to the one that stays. That
 * is then no worse than any in the file. */
int checkpoint_conclude(Checkpoint *checkpoint, starling_error *error);

/* Between two iterations: takes a snapshot, and saves it, if either is due. A write that fails
 * gives a warning, and the search goes on. */
int checkpoint_update(Checkpoint *checkpoint, starling_error *error);

/* Writes the latest snapshot, unless the file has it. It may be called at any time. */
int checkpoint_save(Checkpoint *checkpoint, starling_error *error);

#endif
