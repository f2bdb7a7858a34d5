/* The costs of random points on the CPU and on a GPU. */
#ifndef STARLING_COMMANDS_COMPARE_H
#define STARLING_COMMANDS_COMPARE_H

#include "job/job.h"

/* Adds "compare" to the document of a job that has been checked. */
int compare_devices(const starling_job *job, int64_t count, Listener listener, cJSON *root,
                    starling_error *error);

#endif
