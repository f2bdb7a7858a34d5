/* Runs a kernel over all of a device's rows. Streamed rows are copied into one buffer while the
 * kernel reads the other, and the rows that the device holds are read in between. */
#ifndef STARLING_EVAL_STREAMING_H
#define STARLING_EVAL_STREAMING_H

#include "eval/program.h"

/* The size of one of the two buffers. */
int64_t feed_buffer_bytes(const Layout *layout, const Holding *holding);

/* The kernels may still be running on return. The program's launch has the view. */
int feed_rows(Program *program, RowKernel kernel, starling_error *error);

/* The same for places first to last - 1 of the launch's order, all of which the device holds. */
int feed_held(Program *program, RowKernel kernel, int first, int last, starling_error *error);

#endif
