/* The `fit` of a least-squares result: a sample of the rows with their residuals and the model, or
 * else what is needed to work those out later. */
#ifndef STARLING_JOB_RESULT_FIT_PLOT_PLOT_H
#define STARLING_JOB_RESULT_FIT_PLOT_PLOT_H

#include "job/result/fit_plot/deferral.h"
#include "job/result/fit_plot/probe.h"

/* Adds to the object `fit` a sample of `rows`, with their residuals and the model at `point`. Adds
 * nothing if it fails. */
int fit_add_sample(cJSON *fit, Probe *probe, Range rows, const double *point,
                   starling_error *error);

/* Adds `fit` to the result `root`, for the best `point`. If there can be no sample of the rows, the
 * reason is put in the fit. Only lack of memory is also returned as a failure. */
int fit_add(cJSON *root, const starling_job *job, const starling_problem *problem,
            const double *point, FitEffort effort, starling_error *error);

/* Fills in a fit that was left for later, from the job's files, or says there why it cannot. The
 * files are sought where they were, and then in `folder` unless that is NULL. The result has passed
 * report_validate. */
void fit_complete(cJSON *root, const char *folder);

/* Adds a `fit` with only a sample of the `count` residuals of the caller's function. */
void fit_add_residuals(cJSON *root, const double *residuals, int64_t count);

#endif
