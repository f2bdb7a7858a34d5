/* Takes a wave of points through its passes over the rows: any readings that its tallies need, and
 * the stages of pruning. A crew does the passes. It is one device, or several that share the rows.
 */
#ifndef STARLING_EVAL_SUB_BATCH_H
#define STARLING_EVAL_SUB_BATCH_H

#include "eval/scan.h"

typedef struct Crew {
    Program *lead; /* keeps the wave's state on the host */
    /* Leaves the tallies of all the rows in the lead's ledger. */
    int (*read)(struct Crew *crew, const Pass *pass, starling_error *error);
    /* After a stage, leaves the active points' results in the lead's launch.results. */
    int (*conclude)(struct Crew *crew, const Pass *pass, starling_error *error);
} Crew;

/* The wave has no more points than any of the crew has capacity for. */
int wave_evaluate(Crew *crew, const Batch *wave, starling_error *error);

/* The same on a device that has all the rows. */
int wave_evaluate_alone(Program *program, const Batch *wave, starling_error *error);

/* Scans the device's own rows and gives nothing, for the sake of timing it. */
int wave_rehearse(Program *program, const Batch *wave, starling_error *error);

bool wave_is_pruned(const Program *program, const Batch *wave);

#endif
