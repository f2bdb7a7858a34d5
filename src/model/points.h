/* Points between the caller's doubles and a layout's precision and pitch. */
#ifndef STARLING_MODEL_POINTS_H
#define STARLING_MODEL_POINTS_H

#include "model/layout.h"
#include "model/relation.h"

/* A variable that takes only some values has none. */
static inline bool variable_has_slope(const Variable *variable)
{
    return variable->kind != VARIABLE_INTEGER && variable->kind != VARIABLE_LISTED &&
           variable->kind != VARIABLE_PERMUTATION;
}

/* The allowed value that is nearest to one within the bounds. */
double variable_snap(const Variable *variable, double value);

/* Writes `values`, or with NULL the middle of the usual ranges, as a `point` in the layout's
 * precision. It snaps each value, and never rounds one to outside the bounds. The padding of
 * `point` must be zero already. */
void point_pack(const Layout *layout, const Cost *cost, const double *values, void *point);
/* Writes the `values` of random point number `index` of a seed, uniform within the usual ranges. */
void point_draw(const Cost *cost, uint64_t seed, int index, double *values);

/* For a layout that has a draw: gives `point` that of evaluation `id` of the search with `seed`. */
void point_set_draw(const Layout *layout, uint64_t seed, int64_t id, void *point);

/* Writes the coordinates of a `point` in the layout's precision as doubles. */
void point_unpack(const Layout *layout, const void *point, double *values);

/* A bound in the given precision, rounded towards the other bound so that no point is outside. A
 * fixed value is rounded to the nearest. */
double bound_inward(Precision precision, double bound, double other);

/* When the cost's equalities hold. `tolerance` is swarm.equality_tolerance, or 0 for the default.
 */
EqualityRule equality_rule(const Cost *cost, Precision precision, double tolerance);

#endif
