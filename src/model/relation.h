/* By how much a point misses one relation of a constraint. This file is also compiled for GPUs. */
#ifndef STARLING_MODEL_RELATION_H
#define STARLING_MODEL_RELATION_H

#include <math.h>
#include <stdbool.h>

typedef struct EqualityRule {
    double tolerance; /* relative to the size of the sides */
    /* Sides up to this size that differ by a whole number were not rounded apart, since they could
     * have fractions too. With discrete variables that is a true miss, however small beside them.
     */
    double whole_up_to;
} EqualityRule;

/* `value` and `size` are as in StarlingConstraintLaunch. A NaN is kept. */
static inline double relation_miss(EqualityRule rule, bool is_equality, double value, double size)
{
    if (!is_equality)
        return value <= 0 ? 0 : value;
    if (size <= rule.whole_up_to && fabs(value) >= 1 && value == round(value))
        return fabs(value);
    const double excess = fabs(value) - size * rule.tolerance;
    return excess <= 0 ? 0 : excess;
}

#endif
