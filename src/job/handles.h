/* The public pool and problem. */
#ifndef STARLING_JOB_HANDLES_H
#define STARLING_JOB_HANDLES_H

#include "job/job.h"

struct starling_problem {
    JobCost cost;
    Problem *problem;
};

struct starling_pool {
    Pool *pool;
    Cluster cluster;
    cJSON *constants;        /* of its job, or NULL */
    starling_problem keeper; /* see workers.c */
    int kept[STARLING_MOST_COLUMNS], kept_count;
};

/* Opens a pool and a problem on it for one command, and takes no device yet. `devices` is NULL for
 * the job's own. Close it even if this fails. */
int problem_open_alone(const starling_job *job, const DeviceList *devices, Cluster *cluster,
                       starling_problem *problem, starling_error *error);
void problem_close_alone(starling_problem *problem);

/* As starling_evaluate. `totals` is as in Batch. */
int problem_evaluate_values(Problem *problem, const double *points, int64_t count, double *costs,
                            double *totals, starling_error *error);

#endif
