/* The nearest point of the unit box that keeps linear constraints, by an active set. */
#ifndef STARLING_SEARCH_PROJECTION_H
#define STARLING_SEARCH_PROJECTION_H

#include "model/space.h"

#include <stddef.h>

/* Constraint k is values[k] + jacobian[k] . (point - base), which must be 0 or, for an inequality,
 * less. */
typedef struct Linear {
    const Space *space;
    int count;
    const bool *is_equality;
    const double *base, *values, *jacobian;
} Linear;

/* In doubles. */
static inline size_t nearest_work_length(int count, int dimension)
{
    return (size_t)count * (count + 2) + 2 * (size_t)dimension;
}

/* Periodic coordinates are not wrapped. Where no point keeps them all, it gives one that comes
 * near. */
void nearest_point(const Linear *linear, const double *origin, double *memory, double *point);

#endif
