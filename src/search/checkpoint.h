/* Saves a search, and takes it up again.
 *
 * A snapshot is the file's bytes in memory. One is taken for each write, and in between as often as
 * a hundredth of the time allows, so that a fault in the middle of a batch leaves a recent one. The
 * last is taken before any iteration that a larger stop.evaluations would change. */
#ifndef STARLING_SEARCH_CHECKPOINT_H
#define STARLING_SEARCH_CHECKPOINT_H

#include "search/checkpoint_file.h"
#include "search/state.h"

typedef struct Checkpoint {
    /* Given, with all else zero. */
    const Cost *cost;
    Problem *problem; /* NULL where the caller evaluates the points */
    SearchOptions *options;
    Course *course;
    int (*serialize)(void *context, Codec *codec, starling_error *error); /* all but the course */
    void *context;

    CheckpointFile checkpoint_file;
    Text facts, snapshot;
    Codec stored;        /* reads the snapshot from the file, until it is restored */
    uint64_t arithmetic; /* see compile_arithmetic; 0 for the caller */
    bool is_last, is_unsaved, has_failed;
    double saved_at, next_snapshot; /* on the search's clock */
} Checkpoint;

/* Locks and reads the file, compares it with the job, and gives the options its seed. Every rank
 * takes part. Close the checkpoint even if this fails. */
int checkpoint_open(Checkpoint *checkpoint, starling_error *error);
void checkpoint_close(Checkpoint *checkpoint);

/* Fills the course and the search, which were just opened, if there is something to resume. */
int checkpoint_restore(Checkpoint *checkpoint, starling_error *error);

/* These two go between iterations. The second saves if that is due. A write that fails gives a
 * warning, and the search goes on. */
int checkpoint_take_last(Checkpoint *checkpoint, starling_error *error);
int checkpoint_tend(Checkpoint *checkpoint, starling_error *error);

/* Writes the latest snapshot, unless the file has it. It may be called at any time. */
int checkpoint_save(Checkpoint *checkpoint, starling_error *error);

/* The same for a search that has ended with `status`, and closes its history. Returns the first
 * failure, and makes warnings of the others. */
int checkpoint_end(Checkpoint *checkpoint, int status, starling_error *error);

#endif
