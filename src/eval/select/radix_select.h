/* Radix selection: finds one ranked total of one point, without sorting its values.
 *
 * A pass counts the values above a window of keys and in each of its 256 bins. The next window is
 * the bin that has the wanted rank. A sample of the rows gives a first window that nearly always
 * holds that rank and few other values. The pass keeps those, so the rows are usually read once.
 * The windows decide the time, never a total. */
#ifndef STARLING_EVAL_SELECT_RADIX_SELECT_H
#define STARLING_EVAL_SELECT_RADIX_SELECT_H

#include "eval/select/exact_sum.h"
#include "eval/select/selector.h"

struct Selection {
    const Total *total;
    int64_t size, capacity; /* the values that there are, and that can be kept */
    double fraction;        /* of those */
    Reading wants;
    StarlingWindow window;
    double value;       /* once it wants nothing; before that, a lower bound */
    double at_ranks[2]; /* by then, the values at its last rank and at its first */

    bool is_estimating; /* the window is still being narrowed on the sample */
    bool may_bound;
    int64_t sampled; /* values in the sample */
    int64_t rank;    /* from 1 at the top */
    double weight;   /* of a quantile's upper neighbour */
    bool has_lower;  /* `value` is then the lower one, and `rank` is that of the upper */

    int64_t kept_low, kept_high; /* every value between these keys is kept */
    int64_t above_kept;
    ExactSum sum; /* of the values above those */
};

/* A window over all values, which keeps none. */
StarlingWindow window_over_all(Precision precision);

/* How far the value at `fraction` of all the values can be from its expected rank in a sample of
 * `sampled` of them, but for bad luck. */
double selection_margin(double fraction, double sampled);

/* Chooses the rank and the first window. The selection comes with its `total`, `size`, `capacity`,
 * `fraction`, `may_bound` and the precision of `sum`, and is otherwise zero. */
void selection_begin(Selection *selection, bool has_sample);

/* Takes the tally, in `words`, of the reading that it wanted, and then wants another or has its
 * value. Returns false if the tally contradicts an earlier one. */
bool selection_read(Selection *selection, const unsigned long long *words);

/* Raises a top mean's `value` to what `words`, the tally of only some of the rows, proves. */
void selection_bound(Selection *selection, const unsigned long long *words);

#endif
