/* When a fit's rows are sampled: at the end of the run, or later from the job's files. */
#ifndef STARLING_JOB_RESULT_FIT_PLOT_DEFERRAL_H
#define STARLING_JOB_RESULT_FIT_PLOT_DEFERRAL_H

#include "job/problem.h"

typedef enum FitEffort {
    FIT_LATER,    /* the devices may have failed */
    FIT_IF_CHEAP, /* no compiler, and no code of the user's on rows that it has not seen */
    FIT_NOW
} FitEffort;

/* Puts samples of a problem's rows in a result. `add` adds nothing if it fails. */
typedef struct FitSampler {
    int (*add)(Problem *problem, void *context, starling_error *error);
    void *context;
} FitSampler;

/* Runs the sampler if `effort` allows. If it does not run or fails, `record` gets what
 * fit_sample_from_files needs, as `job` and `folder`, and any reason, as `missing`. Only lack of
 * memory is also returned as a failure. */
int fit_sample_or_defer(cJSON *record, const starling_job *job, const starling_problem *problem,
                        FitEffort effort, FitSampler sampler, starling_error *error);

/* Opens the job that `record`, a member of the result `root`, holds, and runs the sampler on its
 * problem, which is not yet admitted. The files are sought where they were, and then in `folder`
 * unless that is NULL. */
int fit_sample_from_files(const cJSON *record, const cJSON *root, const char *folder,
                          FitSampler sampler, starling_error *error);

/* Whether a point that cost `then` in the run still does, but for rounding. `costs` has its cost
 * now, and that of the point from probe_nudge. */
bool fit_is_unchanged(const Problem *problem, double then, const double costs[2]);

#endif
