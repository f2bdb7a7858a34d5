/* How a cost bends at its best point, along the coordinates that can move freely. */
#ifndef STARLING_SEARCH_UNCERTAINTY_CURVATURE_H
#define STARLING_SEARCH_UNCERTAINTY_CURVATURE_H

#include "base/allocations.h"

/* The matrices are by axis, in units of its scale. */
typedef struct Curvature {
    int count;        /* of the axes */
    int *coordinates; /* by axis, as are the scales */
    double *scales;
    double *matrix; /* the lower triangle of a square: J'J of a fit, or a likelihood's Hessian */
    int equality_count;
    double *slopes; /* by equality and axis, with one more row of scratch */
    bool has_kink;  /* of a likelihood: its second differences depend on their steps */
} Curvature;

#endif
