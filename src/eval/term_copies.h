/* A GPU thread with several particles has a copy of the term for each. A compiler is free to fuse
 * a * b + c * d differently in each copy, and then a cost would depend on its place in the batch.
 */
#ifndef STARLING_EVAL_TERM_COPIES_H
#define STARLING_EVAL_TERM_COPIES_H

#include "eval/problem.h"

/* Evaluates the same random points in every copy, and says whether the results `differ`. It does so
 * once for a problem. Call it when the programs can evaluate. Every rank takes part. */
int term_copies_compare(Problem *problem, bool *differ, starling_error *error);

#endif
