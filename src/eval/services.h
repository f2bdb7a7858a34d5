/* What a search can ask of a problem besides costs. Every rank asks the same, and gets all of the
 * answer. */
#ifndef STARLING_EVAL_SERVICES_H
#define STARLING_EVAL_SERVICES_H

#include "eval/jacobian.h"
#include "eval/problem.h"

/* With replicas the jacobians are split across the ranks and devices. */
int problem_sum_jacobians(Problem *problem, const Jacobians *jacobians, starling_error *error);

/* The same, and leaves them out of the usage. */
int problem_sum_jacobians_aside(Problem *problem, const Jacobians *jacobians,
                                starling_error *error);

/* As program_constrain. */
int problem_constrain(Problem *problem, const StarlingConstraintLaunch *batch,
                      starling_error *error);

#endif
