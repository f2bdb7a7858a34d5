/* Puts a deployment's columns on its active devices, as their shards say. With replicas the file is
 * read once for each group of devices that can reach each other: CPU devices share one replica,
 * and GPUs copy from a peer. Columns that an earlier problem brought are not read again. */
#ifndef STARLING_RUNTIME_DATA_COLUMNS_H
#define STARLING_RUNTIME_DATA_COLUMNS_H

#include "runtime/deployment.h"

/* What a GPU has already reserved for replicas of the deployment's columns. */
int64_t columns_present_bytes(const ActiveDevice *active);

/* Sets each active device's `source`. Call it once the plan is made. */
void columns_choose_sources(Deployment *deployment);

/* Allocates the columns that a device lacks. Call it on that device's thread. */
int columns_allocate(const ActiveDevice *active, starling_error *error);

/* Reads, copies and generates what the devices lack, and sets their `origins`. No other rank takes
 * part. */
int columns_load(Deployment *deployment, starling_error *error);

/* Writes the generated columns again if another problem's code was the last to write them. */
int columns_generate(Deployment *deployment, starling_error *error);

#endif
