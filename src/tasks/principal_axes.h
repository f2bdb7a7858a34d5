/* The eigenvectors of a small symmetric matrix, by Jacobi's method. As in linear_algebra.h, the
 * arithmetic is fixed. The lanes of model/lanes.h work together. */
#ifndef STARLING_TASKS_PRINCIPAL_AXES_H
#define STARLING_TASKS_PRINCIPAL_AXES_H

#include "model/lanes.h"

#include <stddef.h>

/* The numbers in the `work` below. */
static inline size_t principal_axes_work_length(size_t n)
{
    return n * (n + (HAS_LANES ? n : 1)) + (n ? 2 : 0);
}

/* Turns the orthonormal rows of `axes` towards the eigenvectors of the matrix, by one sweep of
 * rotations. Repeated calls converge. */
void principal_axes_sweep(int n, const double *matrix, double *axes, double *work);

#endif
