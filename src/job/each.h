/* A job's `each`, and what it makes of the job's other keys. */
#ifndef STARLING_JOB_EACH_H
#define STARLING_JOB_EACH_H

#include "job/job.h"

/* The `rule` borrows the job's texts, and `names` for its list. */
int job_each_rule(const cJSON *each, const char *names[STARLING_MOST_COLUMNS], EachRule *rule,
                  starling_error *error);

/* Moves the rules that apply to each problem to the options' `stop_each`, and refuses the keys that
 * do not apply. For a cost without `each` it only refuses output.arrays. */
int job_fit_each(const starling_job *job, const Cost *cost, SearchOptions *options,
                 starling_error *error);

#endif
