/* The gradients that `eval --gradient` gives. */
#ifndef STARLING_COMMANDS_GRADIENT_H
#define STARLING_COMMANDS_GRADIENT_H

#include "job/problem.h"

/* Makes the problem ready for gradient_add, with exact derivatives if it can have them. */
int gradient_admit(Problem *problem, starling_error *error);

/* Adds to `root` the gradients of the cost and the constraints at `point`, and how they were found.
 */
int gradient_add(cJSON *root, Problem *problem, const double *point, starling_error *error);

#endif
