/* Sums of reals without rounding: a long fixed-point accumulator, in the limbs that
 * kernels/common/tally.h defines. The order of adding therefore changes nothing. */
#ifndef STARLING_EVAL_SELECT_EXACT_SUM_H
#define STARLING_EVAL_SELECT_EXACT_SUM_H

#include "data/column.h"
#include "kernels/common/tally.h"

/* Start from zero, with the precision set. */
typedef struct ExactSum {
    Precision precision;
    int64_t limbs[STARLING_MOST_LIMBS];
} ExactSum;

/* The real whose key is `key`. */
double key_value(Precision precision, int64_t key);

/* Adds that real, so many `times`. */
void exact_add_key(ExactSum *sum, int64_t key, int64_t times);

/* Adds the `limbs` of a kernel's tally. */
void exact_add_limbs(ExactSum *sum, const unsigned long long *limbs);

/* The sum over `count`, within 2 ulp. It depends on the sum's value alone. */
double exact_mean(const ExactSum *sum, int64_t count);

#endif
