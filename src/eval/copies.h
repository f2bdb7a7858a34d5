/* A GPU thread with several particles has a copy of the term for each. A compiler is free to fuse
 * a * b + c * d differently in each copy, and then a cost would depend on its place in the batch.
 */
#ifndef STARLING_EVAL_COPIES_H
#define STARLING_EVAL_COPIES_H

#include "eval/problem.h"

/* Evaluates the same random points in every copy, unless that has been done. The problem is
 * settled, and every rank takes part. */
int copies_compare(Problem *problem, bool *differ, starling_error *error);

#endif
