/* `each.fits` of a least-squares result: the problems with the best, the median and the worst cost
 * per row, each with a `fit` as fit_plot/plot.h makes it. */
#ifndef STARLING_JOB_RESULT_EACH_FITS_H
#define STARLING_JOB_RESULT_EACH_FITS_H

#include "job/result/fit_plot/deferral.h"
#include "job/result/result.h"

/* Adds `fits` to the `each` of `root`, unless no problem was solved. If there can be no samples of
 * the rows, the reason is put there. Only lack of memory is also returned as a failure. */
int each_add_fits(const Ending *ending, cJSON *root, FitEffort effort, starling_error *error);

/* As fit_complete, for the fits of `each`. */
void each_complete_fits(cJSON *root, const char *folder);

#endif
