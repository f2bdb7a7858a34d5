/* Projection onto linear constraints within the unit box, by an active-set method. */
#ifndef STARLING_TASKS_REPAIR_PROJECTION_H
#define STARLING_TASKS_REPAIR_PROJECTION_H

#include "model/unit_box.h"

#include <stddef.h>

/* Constraint k is values[k] + jacobian[k] . (point - base), which must be 0 or, for an inequality,
 * less. */
typedef struct LinearConstraints {
    const Coordinate *coordinates; /* of the box */
    const int *axes;               /* those of them that a point here has */
    int dimension;
    int count;
    const bool *is_equality;
    const double *base, *values, *jacobian;
} LinearConstraints;

/* The scratch that a projection needs, in doubles. */
#define PROJECTION_WORK_LENGTH(count, dimension)                                                   \
    ((int64_t)(count) * ((count) + 2) + 2 * (int64_t)(dimension))

/* Writes the `point` nearest to `origin` that keeps the constraints, using the scratch `memory`.
 * Periodic coordinates are not wrapped. Where no point keeps them all, it gives one that comes
 * near. */
void project_onto_constraints(const LinearConstraints *linear, const double *origin, double *memory,
                              double *point);

#endif
