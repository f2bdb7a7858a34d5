/* A deployment's tables on its active devices. Each device has every table whole, and keeps it for
 * later problems that name the same source. CPU devices share the first one's. */
#ifndef STARLING_RUNTIME_DATA_TABLES_H
#define STARLING_RUNTIME_DATA_TABLES_H

#include "runtime/deployment.h"

/* What a GPU has already reserved for the deployment's tables. */
int64_t tables_present_bytes(const ActiveDevice *active);

/* Allocates the tables that a device lacks. Call it on that device's thread. The device's list of
 * tables must have room for all of the deployment's. */
int tables_allocate(const ActiveDevice *active, starling_error *error);

/* Reads the tables that the devices lack, and tells each device's code where they are. No other
 * rank takes part. */
int tables_load(Deployment *deployment, starling_error *error);

#endif
