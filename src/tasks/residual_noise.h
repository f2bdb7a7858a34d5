/* The noise of a fit's residuals, by which the inverse of J'J becomes its covariance. With a robust
 * loss that is the first of Huber's three estimates, with his correction for few residuals. */
#ifndef STARLING_TASKS_RESIDUAL_NOISE_H
#define STARLING_TASKS_RESIDUAL_NOISE_H

#include <math.h>
#include <stdbool.h>

#include "kernels/common/launch.h"

#include "kernels/common/loss.h"

typedef struct ResidualNoise {
    bool has_loss, is_known;        /* the second if its variance is 1 */
    double sums[STARLING_MEASURES]; /* r'r under each measure that is needed */
} ResidualNoise;

/* Those that are needed begin with STARLING_PRESENCE, and the last of them gives the plain J'J. */
static inline int noise_next_measure(const ResidualNoise *noise, int measure)
{
    return measure == STARLING_PRESENCE && !noise->has_loss ? STARLING_INFLUENCE : measure + 1;
}

/* The cost's curvature is this share of J'J. */
static inline double noise_mean_bend(const ResidualNoise *noise)
{
    const double *sums = noise->sums, count = sums[STARLING_PRESENCE];
    return noise->has_loss
               ? (sums[STARLING_BEND_PLUS_ONE] - sums[STARLING_BEND] - count) / (2 * count)
               : 1;
}

/* For a model with so many `parameters`. NaN if the residuals cannot tell it. */
static inline double noise_variance(const ResidualNoise *noise, double parameters)
{
    const double count = noise->sums[STARLING_PRESENCE], bend = noise_mean_bend(noise);
    if (noise->is_known)
        return 1;
    if (count <= parameters || !(bend > 0))
        return NAN;
    const double spread =
        noise->has_loss ? noise->sums[STARLING_BEND] / count / (bend * bend) - 1 : 0;
    const double correction = (1 + parameters / count * spread) / bend;
    return correction * correction * noise->sums[STARLING_INFLUENCE] / (count - parameters);
}

#endif
