/* The host's part in ranked totals and histograms. For the points of a sub-batch, it sets the
 * windows that the kernels count in, reads their tallies, and ends with the totals. It touches no
 * device. kernels/common/tally.h defines windows and tallies, and radix_select.h has the method.
 *
 * After selector_begin, repeat selector_next, a pass that fills `words`, and selector_read, until
 * there is nothing more to read. The totals are then in `given`. */
#ifndef STARLING_EVAL_SELECT_SELECTOR_H
#define STARLING_EVAL_SELECT_SELECTOR_H

#include "backend/arena.h"
#include "eval/request.h"
#include "kernels/common/tally.h"

/* What a pass counts: a sample of the rows, the values that an earlier pass kept, or all the rows.
 * Where points want different ones, they are taken in this order. */
typedef enum Reading { READ_SAMPLE, READ_KEPT, READ_ROWS, READ_NOTHING } Reading;

/* A point that may be pruned is tallied so that a bound holds from this fraction of the rows on. */
static const double FIRST_BOUND_SHARE = 0.25;

typedef struct Selection Selection;

typedef struct Selector {
    const Cost *cost;
    const Layout *layout;
    int64_t stride; /* rows for each one in the sample; 0 for no sample */
    int capacity;   /* values kept for a point's total */

    const TotalValues *values;
    int count; /* points */
    int readings;
    Selection *selections;     /* by point and total */
    int *active, active_count; /* the points of the next reading */
    StarlingWindow *windows;   /* these three as in StarlingTallies */
    unsigned long long *words;
    double *given;
} Selector;

/* A selector without memory, with the `stride` and the `capacity` that suit so many `rows`. */
Selector selector_plan(const Cost *cost, const Layout *layout, int64_t rows);

/* Takes the host's memory for sub-batches of up to so many `points`. */
void selector_take_memory(Selector *selector, int64_t points, Arena *arena);

/* Starts on `count` points. With `may_bound` the windows are set to suit selector_bound. */
void selector_begin(Selector *selector, const TotalValues *values, int count, bool may_bound);

/* Returns what to read next, and sets `windows` and `active` for that. */
Reading selector_next(Selector *selector);

/* Sets windows that count nothing, for `count` points. */
void selector_idle(Selector *selector, int count);

/* Adds to the selector's words the `words` of other rows, counted in the same windows. */
void selector_add(Selector *selector, const unsigned long long *words);

/* Takes the words of a whole `reading`. Fails if the cost does not repeat its own values. */
int selector_read(Selector *selector, Reading reading, starling_error *error);

/* From the words of only some of the rows, gives a point's `top_mean` totals their lower bounds. */
void selector_bound(Selector *selector, int point);

/* Once a point's totals are known, writes the `levels` of each one. */
void selector_write_levels(const Selector *selector, int point, Levels *levels);

/* Ends the work on a point that has been pruned. */
void selector_drop(Selector *selector, int point);

#endif
