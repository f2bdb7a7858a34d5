/* Small dense matrices, row by row. LAPACK's results depend on the processor and the number of
 * threads. These use only arithmetic that IEEE 754 fixes, in a fixed order. */
#ifndef STARLING_TASKS_LINEAR_ALGEBRA_H
#define STARLING_TASKS_LINEAR_ALGEBRA_H

#include <stdbool.h>
#include <stddef.h>

/* The dot product of two vectors of n numbers. */
double algebra_dot(int n, const double *a, const double *b);

/* sum += factor * a */
void algebra_add(int n, double *restrict sum, double factor, const double *restrict a);

/* Turns each pair (a, b) of two vectors, whose numbers are `stride` apart, anticlockwise. */
void algebra_rotate(int n, double *restrict a, double *restrict b, ptrdiff_t stride, double cosine,
                    double sine);

/* Turns the orthonormal rows of `axes` towards the eigenvectors of a symmetric matrix, by one sweep
 * of Jacobi rotations. Repeated calls converge. `work` holds n * (n + 1) numbers. */
void algebra_align(int n, const double *matrix, double *axes, double *work);

/* Replaces the lower triangle by its Cholesky factor. False unless it is positive definite. */
bool algebra_factor(int n, double *matrix);

/* Solves in place with such a factor. */
void algebra_solve(int n, const double *factor, double *vector);

#endif
