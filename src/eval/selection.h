/* The host's part in kernels/common/tally.h: it sets the windows of a wave's points, reads their
 * tallies, and ends with their totals. It touches no device.
 *
 * A sample of the rows gives a first window that nearly always holds the value sought and few
 * others, so the rows are usually read once. If it does not, they are read again; each reading
 * narrows the window 256 times. The windows decide the time, never a total. */
#ifndef STARLING_EVAL_SELECTION_H
#define STARLING_EVAL_SELECTION_H

#include "backend/arena.h"
#include "kernels/common/tally.h"

/* What the next tallies are of, in the order in which they are taken. */
typedef enum Reading { READ_SAMPLE, READ_KEPT, READ_ROWS, READ_NOTHING } Reading;

/* A point whose cost may be bounded is tallied so that a bound holds from this share of the rows.
 */
static const double FIRST_BOUND_SHARE = 0.25;

typedef struct Seek Seek;

typedef struct Ledger {
    const Cost *cost;
    const Layout *layout;
    int64_t stride;            /* rows for each one in the sample; 0 for no sample */
    int capacity;              /* values kept for a point's total */
    double sizes[MOST_TOTALS]; /* the rows that each total selects */

    int count; /* points */
    int readings;
    Seek *seeks;
    int *active, active_count; /* the points of the next reading */
    StarlingWindow *windows;   /* these three as in StarlingTallies */
    unsigned long long *words;
    double *given;
} Ledger;

Ledger ledger_plan(const Cost *cost, const Layout *layout, int64_t rows);

/* Takes the host's memory for `capacity` points. */
void ledger_take_memory(Ledger *ledger, int64_t capacity, Arena *arena);

void ledger_begin(Ledger *ledger, int count, bool may_bound);

/* Sets the windows and the active points for the next reading. */
Reading ledger_next(Ledger *ledger);

/* Sets windows that tally nothing. */
void ledger_idle(Ledger *ledger, int count);

/* Adds the words of other rows, tallied under the same windows. */
void ledger_add(Ledger *ledger, const unsigned long long *words);

/* Takes the words of a whole reading. Fails if the cost does not repeat its own values. */
int ledger_read(Ledger *ledger, Reading reading, starling_error *error);

/* From the words of some of the rows, gives a point's `top_mean` totals their lower bounds. */
void ledger_bound(Ledger *ledger, int point);

/* The point needs no more than its bounds. */
void ledger_drop(Ledger *ledger, int point);

#endif
