/* Sums of reals without rounding, in the limbs of kernels/common/tally.h. */
#ifndef STARLING_EVAL_EXACT_SUM_H
#define STARLING_EVAL_EXACT_SUM_H

#include "data/column.h"
#include "kernels/common/tally.h"

typedef struct ExactSum {
    Precision precision;
    int64_t limbs[STARLING_MOST_LIMBS];
} ExactSum;

double key_value(Precision precision, int64_t key);

void exact_add_key(ExactSum *sum, int64_t key, int64_t times);
void exact_add_limbs(ExactSum *sum, const unsigned long long *limbs);

/* The sum over `count`, within 2 ulp. It depends on the sum's value alone. */
double exact_mean(const ExactSum *sum, int64_t count);

#endif
