#ifndef STARLING_JOB_RESULT_H
#define STARLING_JOB_RESULT_H

#include "job/job.h"

/* Every rank takes part. `problem` is NULL where the caller evaluated the points. With no finite or
 * no feasible point it gives the result and STARLING_NO_SOLUTION. */
int result_make(const Cost *cost, const Layout *layout, const Problem *problem,
                const SearchOptions *options, const Outcome *outcome, starling_result **result,
                starling_error *error);

int result_add_work(const Problem *problem, const Outcome *outcome, cJSON *root,
                    starling_error *error);

#endif
