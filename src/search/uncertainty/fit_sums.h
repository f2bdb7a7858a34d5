/* The normal equations of a fit at its best point, and the noise of its residuals there. */
#ifndef STARLING_SEARCH_UNCERTAINTY_FIT_SUMS_H
#define STARLING_SEARCH_UNCERTAINTY_FIT_SUMS_H

#include "search/solvers/multistart_state.h"
#include "search/uncertainty/curvature.h"

typedef struct FitSums {
    const JacobianBatch *batch; /* has their form, and the variables' slopes by the axes */
    double *sums;
    ResidualNoise noise;
} FitSums;

/* It takes its arrays from `memory`. */
int fit_sums_measure(Multistart *multistart, const double *point, FitSums *fit, Allocations *memory,
                     starling_error *error);

/* Fills in a curvature that has its axes and its arrays. It is not for a global fit. */
int fit_sums_to_curvature(const FitSums *fit, Evaluator *evaluator, const double *point,
                          const Curvature *curvature, Allocations *memory, starling_error *error);

#endif
