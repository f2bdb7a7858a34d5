/* Points between the caller's doubles and a layout's precision and pitch. */
#ifndef STARLING_MODEL_POINTS_H
#define STARLING_MODEL_POINTS_H

#include "model/layout.h"

/* The allowed value that is nearest to one within the bounds. */
double variable_snap(const Variable *variable, double value);

/* With `values` NULL it is the middle of the bounds. Snaps each value, and never rounds one to
 * outside the bounds. Leaves the padding of `point` as it is, which must be zero. */
void point_pack(const Layout *layout, const Cost *cost, const double *values, void *point);
/* The point numbered `index` among those of a seed, evenly at random within the bounds. */
void point_draw(const Cost *cost, uint64_t seed, int index, double *values);

void point_unpack(const Layout *layout, const void *point, double *values);

/* A bound in the given precision, rounded towards the other bound so that no point is outside. A
 * fixed value is rounded to the nearest. */
double bound_inward(Precision precision, double bound, double other);

#endif
