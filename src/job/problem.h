/* The public pool and problem, and how the commands open them from a job. */
#ifndef STARLING_JOB_PROBLEM_H
#define STARLING_JOB_PROBLEM_H

#include "eval/problem.h"
#include "job/job.h"

struct starling_problem {
    JobCost cost;
    Problem *problem;
    Cluster alone; /* for a pool that is opened with the problem */
};

struct starling_pool {
    Pool *pool;
    Cluster cluster;
    cJSON *keys; /* of the job that it was opened with */

    /* What the caller's own tasks need: open devices, and the columns that starling_pool_acquire
     * has named. `needs` has no cost, only those columns and the constants of their generators. */
    int columns[STARLING_MOST_COLUMNS];
    Cost needs;
    Deployment acquired;
};

/* Opens a pool on `devices`, or with NULL on the job's own. Takes over the rows, even on failure.
 */
int job_open_pool(const starling_job *job, const DeviceList *devices, JobWork work,
                  Cluster *cluster, Pool **pool, starling_error *error);

/* Opens a pool and a problem on it for one command, and takes no device yet. `devices` is NULL for
 * the job's own, and `cluster` for a single process. Close it even if this fails. */
int problem_open_with_pool(const starling_job *job, const DeviceList *devices, Cluster *cluster,
                           starling_problem *problem, starling_error *error);

/* Closes the problem and its pool. */
void problem_close_with_pool(starling_problem *problem);

/* Adds `warnings` to a document: those on the problem's cost and data, and then its pool's. */
void problem_add_warnings(cJSON *root, const Problem *problem);

/* As search_run, on the problem's devices. The observer's progress function also hears of waits and
 * loads. */
int problem_search(Problem *problem, SearchOptions *options, Observer observer, Outcome *outcome,
                   starling_error *error);

/* Admits the problem if need be, and evaluates `request` at `values`, which has the cost's
 * dimension in doubles for each point. They take the place of the request's own `points`. */
int problem_evaluate_values(Problem *problem, const double *values, Request request,
                            starling_error *error);

/* Adds `derivatives`, which says whether those of a cost that has been traced are exact, and if
 * not, why. */
void add_derivatives(cJSON *root, const GeneratedSource *generated);

/* Adds `products` to `root`, if the term has sums of products or could not be traced for them. It
 * names the kernel for `target`. */
void add_products(cJSON *root, const GeneratedSource *generated, Target target);

#endif
