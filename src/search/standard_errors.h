/* The standard errors of a least-squares fit. */
#ifndef STARLING_SEARCH_STANDARD_ERRORS_H
#define STARLING_SEARCH_STANDARD_ERRORS_H

#include "eval/problem.h"
#include "search/multistart.h"

/* Writes one for each coordinate of `point`; NaN where there is none. The multistart can fit. Its
 * passes over the rows count as no evaluations. */
int standard_errors(Problem *problem, Multistart *multistart, const double *point, double *errors,
                    starling_error *error);

#endif
