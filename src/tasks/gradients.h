/* How a task asks for exact gradients, and how it is given them. */
#ifndef STARLING_TASKS_GRADIENTS_H
#define STARLING_TASKS_GRADIENTS_H

#include "model/unit_box.h"

#include <stddef.h>

/* The numbers that ask for the gradients at one point: its position, and then a width for each
 * extreme. Those, the blurs and the ranges are as in eval/request.h. */
static inline size_t gradient_point_length(const UnitBox *box)
{
    return (size_t)box->dimension + (size_t)box->extreme_count;
}

/* What follows the gradients at one point if there are extremes. The first two have a number for
 * the cost and for each constraint. */
typedef struct SoftValues {
    double *values, *blurs, *ranges;
} SoftValues;

static inline SoftValues soft_values(const UnitBox *box, double *gradients)
{
    const ptrdiff_t functions = 1 + box->constraint_count;
    double *values = gradients + functions * box->dimension;
    return (SoftValues){values, values + functions, values + 2 * functions};
}

/* The numbers in the gradients at one point: that of the cost, that of each constraint, and any
 * SoftValues. */
static inline size_t gradients_length(const UnitBox *box)
{
    const size_t functions = 1 + (size_t)box->constraint_count;
    return functions * (size_t)box->dimension +
           (box->extreme_count ? 2 * functions + (size_t)box->extreme_count : 0);
}

#endif
