/* Carries out a deployment's plan on devices that are open and have the code. */
#ifndef STARLING_RUNTIME_MEMORY_ALLOCATION_H
#define STARLING_RUNTIME_MEMORY_ALLOCATION_H

#include "runtime/deployment.h"

/* Allocates all the memory of the plan: for the work, the tables and the columns. */
int allocation_take(Deployment *deployment, starling_error *error);

/* Call this in place of allocation_take to find the devices' speeds. If the rows are sharded across
 * unlike devices, it times each on a few rows, sets the plan's speeds and `*measured`, and leaves
 * the devices empty. The plan must then be made again. Every rank takes part. */
int allocation_measure(Deployment *deployment, bool *measured, starling_error *error);

#endif
