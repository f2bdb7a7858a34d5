/* Evaluates the requests of several searches as one. */
#ifndef STARLING_EVAL_JOINT_REQUEST_H
#define STARLING_EVAL_JOINT_REQUEST_H

#include "eval/evaluator.h"

/* Writes the costs, constraints, normal equations and gradients of `count` requests. They are on
 * all the rows, and their gradients are of the same functions. They count as no evaluations. */
int evaluate_jointly(Evaluator *evaluator, const Request *requests, int count,
                     starling_error *error);

#endif
