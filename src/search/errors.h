/* The standard errors of a least-squares fit. */
#ifndef STARLING_SEARCH_ERRORS_H
#define STARLING_SEARCH_ERRORS_H

#include "pool/problem.h"
#include "search/troupe.h"

/* Writes one for each coordinate of `point`; NaN where there is none. The troupe can fit. Its
 * passes over the rows count as no evaluations. */
int standard_errors(Problem *problem, Troupe *troupe, const double *point, double *errors,
                    starling_error *error);

#endif
