/* Variance inflation factors: how many times the correlation of a Jacobian's column with the others
 * multiplies the variance of its variable. */
#ifndef STARLING_SEARCH_LEAST_SQUARES_INFLATION_H
#define STARLING_SEARCH_LEAST_SQUARES_INFLATION_H

#include <stddef.h>

/* The doubles that variance_inflation needs for `dimension` axes. */
static inline size_t inflation_length(int dimension)
{
    return (size_t)dimension * ((size_t)dimension + 2);
}

/* Writes a factor for each axis of the normal equations `sums` at the start of `factors`, and uses
 * the rest as scratch. An axis with no effect, or that others can replace, gets about 1e12. All are
 * 1 if the sums are not finite. */
void variance_inflation(int dimension, const double *sums, double *factors);

#endif
