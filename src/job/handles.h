/* The public pool and problem. */
#ifndef STARLING_JOB_HANDLES_H
#define STARLING_JOB_HANDLES_H

#include "job/job.h"

struct starling_pool {
    Pool *pool;
};

struct starling_problem {
    JobCost cost;
    Problem *problem;
};

/* Opens a pool and a problem on it for one command. `devices` is NULL for the job's own. All that
 * can be checked without a device is checked first. Close it even if this fails. */
int problem_open_alone(const starling_job *job, const DeviceList *devices,
                       starling_problem *problem, starling_error *error);
void problem_close_alone(starling_problem *problem);

/* As starling_evaluate. `totals` may be NULL. */
int problem_evaluate_values(Problem *problem, const double *points, int64_t count, double *costs,
                            double *totals, starling_error *error);

/* Refuses a point with a coordinate that is not within its bounds. */
int check_point(const Cost *cost, Precision precision, const double *point, starling_error *error);

#endif
