/* Between the jacobians of methods/auto/levenberg_marquardt.h, in the unit box, and those that
 * devices sum. */
#ifndef STARLING_SEARCH_FITTING_H
#define STARLING_SEARCH_FITTING_H

#include "eval/jacobian.h"
#include "model/transform.h"

typedef struct Fitting {
    const Transform *transform;
    int capacity;
    Jacobians jacobians; /* those added since the count was set to 0 */
    double *steps; /* by jacobian and axis: from below to above, as the precision holds them */
} Fitting;

/* Close it even if this fails. */
int fitting_open(Fitting *fitting, const Transform *transform, int capacity, starling_error *error);
void fitting_close(Fitting *fitting);

void fitting_add(Fitting *fitting, const double *jacobian);

/* Once the devices have summed it, gives a jacobian's sums as fit.h has them. */
void fitting_read(const Fitting *fitting, int index, double *sums);

#endif
