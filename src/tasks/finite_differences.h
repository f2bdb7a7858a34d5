/* Finite-difference Jacobians J of residuals r in the unit box, and their normal equations.
 *
 * With n coordinates, a method asks for a Jacobian by its `differences`, which are 3n numbers: a
 * point, then a position below it for each coordinate, then one above. Column i of J is the
 * residuals with coordinate i above, less those with it below, over the distance between the two
 * positions. Either may be the point's own position, which costs no evaluation, and if both are,
 * the column is zero. All are inside the box.
 *
 * J itself is never stored. What comes back are the sums of the normal equations, n * n + n + 1
 * numbers: J'J (only its lower triangle is read), J'r and r'r. */
#ifndef STARLING_TASKS_FINITE_DIFFERENCES_H
#define STARLING_TASKS_FINITE_DIFFERENCES_H

#include "model/unit_box.h"
#include "tasks/residual_noise.h"

#include <stddef.h>

static inline size_t differences_length(int dimension)
{
    return 3 * (size_t)dimension;
}

static inline size_t normal_equations_length(int dimension)
{
    return (size_t)dimension * ((size_t)dimension + 1) + 1;
}

/* The most Jacobians that a batch of `size` evaluations can hold. */
static inline int most_jacobians(int size, int dimension)
{
    return size / (dimension + 1) + 1;
}

/* Writes the `differences` around `point`, central or else forward. `sums` is NULL, or the normal
 * equations of a point nearby, which tell each coordinate's scale. */
void differences_around(const UnitBox *box, const double *point, const double *sums, bool central,
                        double *differences);

/* The evaluations of the cost that these differences take. */
int differences_evaluations(int dimension, const double *differences);

/* Writes the standard errors, in units of the box, from the normal equations.
 * Overwrites `sums`. A coordinate whose column is zero gets NaN, and so do all if the others are
 * not determined. */
void normal_equations_errors(int dimension, double *sums, const ResidualNoise *noise,
                             double *errors);

#endif
