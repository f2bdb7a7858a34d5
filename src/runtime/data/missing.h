/* Tells of missing values that reach a cost, since the job does not skip them. */
#ifndef STARLING_RUNTIME_DATA_MISSING_H
#define STARLING_RUNTIME_DATA_MISSING_H

#include "runtime/deployment.h"

/* Call this once the data is loaded. It sets `deployment->missing` and `has_no_finite_cost`, and
 * warns of the first column or table with a missing value, unless the cost tests for NaN. */
int missing_describe(Deployment *deployment, starling_error *error);

#endif
