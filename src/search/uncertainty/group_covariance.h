/* The inverse of a global fit's J'J, in a time that is linear in the groups unless all of it is
 * wanted. */
#ifndef STARLING_SEARCH_UNCERTAINTY_GROUP_COVARIANCE_H
#define STARLING_SEARCH_UNCERTAINTY_GROUP_COVARIANCE_H

#include "search/uncertainty/covariance.h"
#include "search/uncertainty/fit_sums.h"

/* As covariance_invert, by the axes of the box. The `matrix` is NULL unless it `is_whole`. An axis
 * that others can make up for is NaN, and the rest keep their numbers. */
int group_covariance_invert(const FitSums *fit, bool is_whole, Inverse *inverse,
                            Allocations *memory, starling_error *error);

#endif
