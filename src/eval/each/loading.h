/* Turns a problem to the workload of `each`, and back. */
#ifndef STARLING_EVAL_EACH_LOADING_H
#define STARLING_EVAL_EACH_LOADING_H

#include "eval/problem.h"

/* Call this before admission. If `workload` is that of `each`, it makes the plan, reads the groups
 * and sets the workload's `problems`. It then chooses the kernels, for any workload. Every rank
 * takes part. */
int each_load(Problem *problem, Workload *workload, starling_error *error);

/* Call this after admission for `each`. It sets the sizes of batches. Every rank takes part. */
int each_size_batches(Problem *problem, starling_error *error);

/* After admission: sends all the rows to each GPU that has room for them. */
int each_preload(Problem *problem, starling_error *error);

#endif
