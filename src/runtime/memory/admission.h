/* Gets a deployment its devices, within the memory cap and beside other processes.
 *
 * A plan is made from the limits alone, so one that cannot fit is refused at once. Then everything
 * is taken in one attempt. If any card lacks the room, all is given back before the wait, so two
 * jobs can never each hold what the other needs. */
#ifndef STARLING_RUNTIME_MEMORY_ADMISSION_H
#define STARLING_RUNTIME_MEMORY_ADMISSION_H

#include "runtime/deployment.h"

/* Compiles, plans, takes the devices and all the memory for `plan.workload`, and loads the data. It
 * may wait for memory, leave out full cards, or evict the pool's other users. It adds lines to
 * `warnings`. Every rank takes part. */
int admission_run(Deployment *deployment, Text *warnings, starling_error *error);

/* Call this after admission_run and whatever set-up follows it, with their `status`, which it
 * returns. It marks the deployment ready or else evicts it, frees the host's copy of the data,
 * and moves `warnings` to the pool. */
int admission_end(Deployment *deployment, int status, Text *warnings);

#endif
