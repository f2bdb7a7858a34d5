/* The public pool and problem. */
#ifndef STARLING_JOB_PROBLEM_H
#define STARLING_JOB_PROBLEM_H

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

/* Opens a pool on `devices`, or with NULL on the job's own. Takes over `rows`, even on failure. */
int job_open_pool(const starling_job *job, const DeviceList *devices, Dataset *rows,
                  Cluster *cluster, Pool **pool, starling_error *error);

/* Creates `problem->problem` from `problem->cost`, which has been read. */
int job_create_problem(Pool *pool, const starling_job *job, starling_problem *problem,
                       starling_error *error);

/* Opens a pool and a problem on it for one command, and takes no device yet. `devices` is NULL for
 * the job's own. Close it even if this fails. */
int problem_open_alone(const starling_job *job, const DeviceList *devices, Cluster *cluster,
                       starling_problem *problem, starling_error *error);
void problem_close_alone(starling_problem *problem);

/* As search_run, on the problem's devices. The observer's progress function also hears of waits and
 * loads. */
int problem_search(Problem *problem, SearchOptions *options, Observer observer, Outcome *outcome,
                   starling_error *error);

/* As starling_evaluate. `totals` is as in Batch. */
int problem_evaluate_values(Problem *problem, const double *points, int64_t count, double *costs,
                            double *totals, starling_error *error);

#endif
