/* Inverts a curvature, within the directions that keep its equalities. */
#ifndef STARLING_SEARCH_UNCERTAINTY_COVARIANCE_H
#define STARLING_SEARCH_UNCERTAINTY_COVARIANCE_H

#include "search/uncertainty/curvature.h"

typedef struct Inverse {
    int count; /* of the axes */
    const int *coordinates;
    /* A whole square, in the variables' own units. It is NaN for an axis with no effect, and for
     * all if the curvature is not positive in every direction. */
    double *matrix;
    double *variances; /* its diagonal */
    bool exists;
    double *inflation; /* by axis; see inflation.h */
    int rank;          /* the axes that have an effect, less the independent equalities */
} Inverse;

/* It overwrites the curvature's matrix and slopes, and takes its arrays from `memory`. */
int covariance_invert(const Curvature *curvature, Inverse *inverse, Allocations *memory,
                      starling_error *error);

#endif
