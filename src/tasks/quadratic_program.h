/* Strictly convex quadratic programs, by the dual active-set method of Goldfarb and Idnani. It
 * starts from the unconstrained minimum and adds broken constraints one at a time, so it needs no
 * feasible start. */
#ifndef STARLING_TASKS_QUADRATIC_PROGRAM_H
#define STARLING_TASKS_QUADRATIC_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>

/* Minimise gradient . d + d' H d / 2 for lower <= d <= upper, where each constraint
 * values[k] + jacobian[k] . d is 0 or, for an inequality, less. */
typedef struct QuadraticProgram {
    int dimension, constraint_count;
    const double *factor; /* the Cholesky factor of H, as algebra_factor leaves it */
    const double *gradient, *lower, *upper;
    const double *values, *jacobian;
    const bool *is_equality;
} QuadraticProgram;

/* The scratch that a solution needs, in doubles. */
static inline size_t quadratic_program_work_length(int dimension, int constraint_count)
{
    const size_t n = (size_t)dimension;
    return 2 * n * n + 9 * n + 2 * (size_t)constraint_count + 2;
}

/* Writes the `solution` and each constraint's Lagrange multiplier. False if no point keeps all the
 * constraints. */
bool quadratic_program_solve(const QuadraticProgram *program, double *work, double *solution,
                             double *multipliers);

#endif
