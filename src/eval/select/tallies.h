/* One device's part in ranked totals and histograms. A tally is the counts that the scan kernel
 * makes of a total's values, within a window that the selector sets. */
#ifndef STARLING_EVAL_SELECT_TALLIES_H
#define STARLING_EVAL_SELECT_TALLIES_H

#include "eval/subset/row_lists.h"

/* The device's other buffers are in the scan's launch; see StarlingTallies. */
typedef struct Tallies {
    Selector selector;
    RowCopy sample; /* on the device: one row in every `stride` of the shard */
    int64_t sample_rows;
} Tallies;

/* Takes the part's memory that depends on the data: the sample of the rows. */
void tallies_take_memory(Program *program);

/* Takes the part's memory that depends on the capacity. */
void tallies_take_scratch(Program *program);

/* Copies the sample out of the device's rows, if it has one. Call it once they are loaded. */
int tallies_draw_sample(Program *program, starling_error *error);

/* Sends the pass's windows to the device, and clears the counts. */
int tallies_reset(Program *program, const Pass *pass, starling_error *error);

/* Starts the scan of a pass that reads the sample. The launch has the pass's points. */
int tallies_read_sample(Program *program, starling_error *error);

/* Waits for a pass, and copies its counts to the selector's `words`. */
int tallies_fetch(Program *program, const Pass *pass, starling_error *error);

#endif
