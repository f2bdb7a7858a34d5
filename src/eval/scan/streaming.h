/* Runs a kernel over a device's rows, wherever they are. Streamed rows are copied into one buffer
 * while the kernel reads the other, and the rows that the device holds are read in between. The
 * kernels may still be running on return. */
#ifndef STARLING_EVAL_SCAN_STREAMING_H
#define STARLING_EVAL_SCAN_STREAMING_H

#include "eval/scan/scan.h"

typedef struct Streaming {
    char *buffers[2]; /* on the device, if its shard is streamed: a slab of each column */
} Streaming;

/* Takes the part's memory. */
void streaming_take_memory(Program *program);

/* Runs `kernel` on `bands` of the launch's view. Unless that is a subset, with spread rows they
 * must be the shard's own. It sets the launch's columns and chunks. */
int run_on_bands(Program *program, RowKernel kernel, StarlingRowLaunch *launch, Bands bands,
                 starling_error *error);

/* The same for places first to last - 1 of the launch's order. If the shard is streamed,
 * `host_order` is a copy of that. */
int run_on_places(Program *program, RowKernel kernel, StarlingRowLaunch *launch,
                  const int *host_order, int first, int last, starling_error *error);

#endif
