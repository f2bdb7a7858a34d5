/* Batches in which every device evaluates every point, on a part of the rows. That is the only way
 * with spread rows. With replicas it suits a batch that is small beside the data: a kernel's time
 * rises in steps with its particles, but evenly with its rows. The bits are the same either way. */
#ifndef STARLING_EVAL_ROW_PARALLEL_H
#define STARLING_EVAL_ROW_PARALLEL_H

#include "eval/problem.h"

/* Whether this rank's part of a batch is better split by rows, given replicas. */
bool crew_pays(const Problem *problem, const Batch *batch);

/* Follows any change of the programs' capacity. With spread rows every rank takes part. */
int crew_prepare(Problem *problem, starling_error *error);

/* With spread rows all ranks evaluate the batch together, and with replicas this one alone. */
int crew_evaluate(Problem *problem, const Batch *batch, starling_error *error);

#endif
