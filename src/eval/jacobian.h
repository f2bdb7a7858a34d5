/* Sums for least squares on one device. See StarlingJacobians. */
#ifndef STARLING_EVAL_JACOBIAN_H
#define STARLING_EVAL_JACOBIAN_H

#include "eval/program.h"

typedef struct Jacobians {
    int count;
    const void *points; /* every one within the bounds, in use or not */
    const int *tables;
    bool sampled;
    double *sums; /* by jacobian and product */
} Jacobians;

static inline int jacobian_points(const Layout *layout)
{
    return 2 * layout->dimension + 1;
}

static inline int jacobian_products(const Layout *layout)
{
    return starling_triangle(layout->dimension + 1);
}

Jacobians jacobians_part(const Jacobians *jacobians, const Layout *layout, int first, int count);

/* The points in use. */
int64_t jacobians_evaluations(const Jacobians *jacobians, const Layout *layout);

/* How many go through at once. It is the same on every device with that view. */
int jacobians_capacity(const Layout *layout, const StarlingView *view);

/* Takes their memory from the program's fixed arena. */
void jacobians_take(Program *program);

/* For at most that many: writes the sums of the device's bands at their places in `band_sums`,
 * which is by band, jacobian and product. */
int jacobians_sum_bands(Program *program, const Jacobians *wave, double *band_sums,
                        starling_error *error);

/* Adds those of all bands, in order, into the wave's sums. */
void jacobians_merge(const Program *program, const Jacobians *wave, const double *band_sums);

/* Both, for any number, on a device that holds all the rows. */
int jacobians_sum(Program *program, const Jacobians *jacobians, starling_error *error);

#endif
