/* Sums for least squares on one device. See StarlingStencils. */
#ifndef STARLING_DEVICE_STENCILS_H
#define STARLING_DEVICE_STENCILS_H

#include "device/program.h"

typedef struct Stencils {
    int count;
    const void *points; /* every one within the bounds, in use or not */
    const int *tables;
    bool sampled;
    double *sums; /* by stencil and product */
} Stencils;

static inline int stencil_points(const Layout *layout)
{
    return 2 * layout->dimension + 1;
}

static inline int stencil_products(const Layout *layout)
{
    return starling_triangle(layout->dimension + 1);
}

Stencils stencils_part(const Stencils *stencils, const Layout *layout, int first, int count);

/* The points in use. */
int64_t stencils_evaluations(const Stencils *stencils, const Layout *layout);

/* How many go through at once. It is the same on every device with that view. */
int stencils_capacity(const Layout *layout, const StarlingView *view);

/* Takes their memory from the program's fixed arena. */
void stencils_take(Program *program);

/* For at most that many: writes the sums of the device's bands at their places in `band_sums`,
 * which is by band, stencil and product. */
int stencils_sum_bands(Program *program, const Stencils *wave, double *band_sums,
                       starling_error *error);

/* Adds those of all bands, in order, into the wave's sums. */
void stencils_merge(const Program *program, const Stencils *wave, const double *band_sums);

/* Both, for any number, on a device that holds all the rows. */
int stencils_sum(Program *program, const Stencils *stencils, starling_error *error);

#endif
