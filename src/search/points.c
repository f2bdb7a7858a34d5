#include "search/points.h"

#include <math.h>

void point_pack(const Layout *layout, const Cost *cost, const double *values, void *point)
{
    for (int d = 0; d < layout->dimension; d++) {
        if (layout->precision == FLOAT32)
            ((float *)point)[d] =
                (float)fmin(fmax(values[d], bound_inward(FLOAT32, cost->lower[d], cost->upper[d])),
                            bound_inward(FLOAT32, cost->upper[d], cost->lower[d]));
        else
            ((double *)point)[d] = values[d];
    }
}

void point_unpack(const Layout *layout, const void *point, double *values)
{
    for (int d = 0; d < layout->dimension; d++)
        values[d] =
            layout->precision == FLOAT32 ? ((const float *)point)[d] : ((const double *)point)[d];
}

double bound_inward(Precision precision, double bound, double other)
{
    if (precision == FLOAT64)
        return bound;
    float rounded = (float)bound;
    if (bound < other && rounded < bound)
        return nextafterf(rounded, INFINITY);
    return bound > other && rounded > bound ? nextafterf(rounded, -INFINITY) : rounded;
}
