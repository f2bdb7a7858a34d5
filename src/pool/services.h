/* What a search can ask of a problem besides costs. Every rank asks the same, and gets all of the
 * answer. */
#ifndef STARLING_POOL_SERVICES_H
#define STARLING_POOL_SERVICES_H

#include "device/stencils.h"
#include "pool/problem.h"

/* With replicas the stencils are split across the ranks and devices. */
int problem_sum_stencils(Problem *problem, const Stencils *stencils, starling_error *error);

/* The same, and leaves them out of the usage. */
int problem_sum_stencils_aside(Problem *problem, const Stencils *stencils, starling_error *error);

/* As program_constrain. */
int problem_constrain(Problem *problem, const StarlingConstraintLaunch *batch,
                      starling_error *error);

#endif
