/* The values of a job's constraints and objectives, which one kernel gives. One device finds the
 * constraints for all the ranks, so that even unlike ones stay in step. It also finds objectives
 * that follow from totals, since that is little work. */
#ifndef STARLING_EVAL_CONSTRAINTS_H
#define STARLING_EVAL_CONSTRAINTS_H

#include "eval/program.h"

/* Takes the memory of a program's `constraints`. */
void constraints_take_memory(Program *program);

/* For a cost without rows: writes the objectives of a `range` of the request's points. Call it on
 * the program's thread. */
int objectives_evaluate(const Program *program, const Request *request, Range range,
                        starling_error *error);

/* Writes the request's `constraints`, and with rows its `objectives`, if it wants them. They follow
 * from its points, and from its `totals` if it has them. The deployment's work is programs. Every
 * rank takes part. */
int constraints_evaluate(Deployment *deployment, const Request *request, starling_error *error);

#endif
