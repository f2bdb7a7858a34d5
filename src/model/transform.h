/* The map between a cost's variables and the unit box, which has a coordinate for each one that is
 * not fixed. */
#ifndef STARLING_MODEL_TRANSFORM_H
#define STARLING_MODEL_TRANSFORM_H

#include "model/codec.h"
#include "model/layout.h"

typedef struct Axis Axis;

typedef struct Transform {
    const Cost *cost;
    const Layout *layout;
    int dimension; /* at least 1, even if every variable is fixed */
    Axis *axes;
    Coordinate *coordinates;
    void *blank; /* a point with the fixed values */
} Transform;

/* Close the transform even if this fails. */
int transform_open(Transform *transform, const Cost *cost, const Layout *layout,
                   starling_error *error);
void transform_close(Transform *transform);

/* Writes a whole point, in the layout's precision and pitch. */
void transform_place(const Transform *transform, const double *unit, void *point);

/* Changes one coordinate of a point, and returns the value that it then has. */
double transform_move(const Transform *transform, int axis, double position, void *point);

/* The reverse of transform_place, from values within the bounds. */
void transform_locate(const Transform *transform, const double *values, double *unit);

/* The coordinate of a point that an axis stands for. */
int transform_coordinate(const Transform *transform, int axis);

/* How fast an axis's value changes with its position. */
double transform_slope(const Transform *transform, int axis, double value);

/* A point's coordinates in the layout's precision, without the padding. A reader refuses one
 * outside the bounds if it `is_used` as it stands. */
void point_serialize(const Layout *layout, void *point, bool is_used, Codec *codec);

#endif
