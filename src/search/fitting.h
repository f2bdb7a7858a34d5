/* Between the stencils of search/auto/fit.h, in the unit box, and those that devices sum. */
#ifndef STARLING_SEARCH_FITTING_H
#define STARLING_SEARCH_FITTING_H

#include "device/stencils.h"
#include "search/chart.h"

typedef struct Fitting {
    const Chart *chart;
    int capacity;
    Stencils stencils; /* those added since the count was set to 0 */
    double *steps;     /* by stencil and axis: from below to above, as the precision holds them */
} Fitting;

/* Close it even if this fails. */
int fitting_open(Fitting *fitting, const Chart *chart, int capacity, starling_error *error);
void fitting_close(Fitting *fitting);

void fitting_add(Fitting *fitting, const double *stencil);

/* Once the devices have summed it, gives a stencil's sums as fit.h has them. */
void fitting_read(const Fitting *fitting, int index, double *sums);

#endif
