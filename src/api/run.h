/* What the two ways to run a whole search share: on the devices, or with an external cost. */
#ifndef STARLING_API_RUN_H
#define STARLING_API_RUN_H

#include "job/external_search.h"

/* Gives every rank the seed of the first, and fails unless all else that steers them is the same.
 * `hash` is that of whatever does so besides the job's keys. */
int run_align_ranks(const starling_job *job, Cluster *cluster, uint64_t hash,
                    SearchOptions *options, starling_error *error);

/* As starling_run, for a `cost` that the library calls. */
int run_external(const starling_job *job, ExternalCost cost, starling_result **result,
                 starling_error *error);

#endif
