/* Loads that tell the caller how far they are. The work runs on a thread of its own, so that the
 * progress function is still called on the caller's. */
#ifndef STARLING_EVAL_LOADING_H
#define STARLING_EVAL_LOADING_H

#include "eval/problem.h"

/* One load, in steps. Start from {problem}. */
typedef struct Loading {
    Problem *problem;
    double seconds; /* that its steps have taken */
} Loading;

/* dataset_prepare for the problem's columns. */
int loading_prepare(Loading *loading, starling_error *error);

/* Fills the problem's `digests`, unless it has them. No other rank takes part. */
int loading_digest(Problem *problem, starling_error *error);

/* Prepares, reads and generates what the devices lack. No other rank takes part. */
int loading_fill(Loading *loading, starling_error *error);

#endif
