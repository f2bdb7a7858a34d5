/* Members that the results of runs and benchmarks are made of. They fail as json_add does. */
#ifndef STARLING_JOB_RESULT_FIELDS_H
#define STARLING_JOB_RESULT_FIELDS_H

#include "job/job.h"
#include "model/result_format.h"

/* Adds `format`, `version` and `problem`. `job` is NULL where the caller evaluates the points. */
void result_add_problem(cJSON *root, const starling_job *job, const Cost *cost);

/* Adds `seed` as text, since a JSON number cannot hold every seed. */
void result_add_seed(cJSON *item, unsigned long long seed);

/* Adds a list of numbers for a chart, rounded to six digits more than they have in common. */
void result_add_series(cJSON *parent, const char *key, const double *values, int count);

#endif
