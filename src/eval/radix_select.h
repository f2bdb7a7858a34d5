/* The search for one ranked total of one point, from tally to tally. */
#ifndef STARLING_EVAL_RADIX_SELECT_H
#define STARLING_EVAL_RADIX_SELECT_H

#include "eval/exact_sum.h"
#include "eval/selection.h"

struct Seek {
    const Total *total;
    int64_t size, capacity; /* the values that there are, and that can be kept */
    Reading wants;
    StarlingWindow window;
    double value; /* once it wants nothing; before that, a lower bound */

    bool is_estimating, may_bound;
    int64_t sampled; /* values in the sample */
    int64_t rank;    /* from 1 at the top */
    double weight;   /* of a quantile's upper neighbour */
    bool has_lower;  /* `value` is then the lower one, and `rank` is that of the upper */

    int64_t kept_low, kept_high; /* every value between these keys is kept */
    int64_t above_kept;
    ExactSum sum; /* of the values above those */
};

/* A window over all values, that keeps none. */
StarlingWindow window_over_all(Precision precision);

/* How far from its expected rank in a sample of `sampled` a value can be, but for bad luck. */
double seek_margin(double fraction, double sampled);

/* The seek comes with its total, sizes, precision and may_bound, and is otherwise zero. */
void seek_begin(Seek *seek, bool has_sample);

/* Takes the tally of the reading that it wanted. False if that contradicts an earlier one. */
bool seek_read(Seek *seek, unsigned long long *words);

/* Raises `value` to what the tally of some of the rows proves of a top mean. */
void seek_bound(Seek *seek, const unsigned long long *words);

#endif
