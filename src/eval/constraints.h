/* The values of a job's constraints. One device finds them for all the ranks, so that even unlike
 * ones stay in step. */
#ifndef STARLING_EVAL_CONSTRAINTS_H
#define STARLING_EVAL_CONSTRAINTS_H

#include "eval/program.h"

/* Takes the memory of a program's `constraints`. */
void constraints_take_memory(Program *program);

/* Writes the request's `constraints`, from its points and from its `totals` if it has them. The
 * deployment's work is programs. Every rank takes part. */
int constraints_evaluate(Deployment *deployment, const Request *request, starling_error *error);

#endif
