/* What a search leaves. */
#ifndef STARLING_JOB_RESULT_H
#define STARLING_JOB_RESULT_H

#include "job/job.h"

/* Takes over the outcome's point. Every rank takes part, unless the cluster has failed. */
int result_make(const Problem *problem, const SearchOptions *options, Outcome outcome,
                starling_result **result, starling_error *error);

#endif
