/* Runs one epoch of islands. The partitioner divides them among the ranks and the devices, and a
 * device takes its part in waves of as many as it has room for. */
#ifndef STARLING_EVAL_ISLANDS_EPOCH_H
#define STARLING_EVAL_ISLANDS_EPOCH_H

#include "base/error.h"
#include "tasks/islands.h"

typedef struct Problem Problem;

typedef struct Epoch {
    IslandKind kind;
    const RepairRules *rules; /* these four as in IslandLaunch, but on the host */
    const void *blank;
    int number, most_steps;
    int count;
    char *islands; /* each with no steps so far. They are brought up to date */
    /* Once an island is there, the others may stop at its number of steps. If that has happened,
     * they count as if they all had, and have no scores. Minus infinity for none. */
    double target;

    /* These start false. */
    bool is_at_target; /* it has happened */
    bool must_end; /* set this between two calls, and the islands stay as far as they have come */
    bool has_begun, is_done;
} Epoch;

/* Works on the epoch for a fraction of a second, or one step if that is longer. Every rank takes
 * part, and has all the islands once it `is_done`. */
int islands_run_epoch(Problem *problem, Epoch *epoch, starling_error *error);

#endif
