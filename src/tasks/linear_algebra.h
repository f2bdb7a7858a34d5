/* Small dense matrices, row by row. LAPACK's results depend on the processor and the number of
 * threads. These use only arithmetic that IEEE 754 fixes, in a fixed order. */
#ifndef STARLING_TASKS_LINEAR_ALGEBRA_H
#define STARLING_TASKS_LINEAR_ALGEBRA_H

#include "model/lanes.h"

#include <stdbool.h>
#include <stddef.h>

/* The dot product. Four sums, so that the compiler can use vectors without choosing the order. */
static inline double algebra_dot(int n, const double *a, const double *b)
{
    double sums[4] = {0};
    int i = 0;
    UNROLL_IN_LANE
    for (; i + 4 <= n; i += 4)
        for (int lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    UNROLL_IN_LANE
    for (; i < n; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* sum += factor * a */
static inline void algebra_add(int n, double *restrict sum, double factor, const double *restrict a)
{
    UNROLL_IN_LANE
    for (int i = 0; i < n; i++)
        sum[i] += factor * a[i];
}

/* Turns each pair (a, b) of two vectors, whose numbers are `stride` apart, anticlockwise. */
void algebra_rotate(int n, double *restrict a, double *restrict b, ptrdiff_t stride, double cosine,
                    double sine);

/* Replaces the lower triangle by its Cholesky factor. False unless it is positive definite. */
bool algebra_factor(int n, double *matrix);

/* Solves in place with such a factor. */
void algebra_solve(int n, const double *factor, double *vector);

#endif
