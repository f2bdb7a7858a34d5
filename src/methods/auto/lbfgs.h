/* Limited-memory BFGS by the two-loop recursion: the polish for any cost. A step that finds the
 * gradient alternates with a line search that tries several lengths at once.
 *
 * The gradient is exact, or else from central differences, whose points are called probes. A round
 * on an exact gradient that gains nothing is followed by rounds on probes, until one gains. They
 * see past a kink or a flat step, where the exact slope misleads. A polish that meets a constraint
 * stays on probes: they are repaired, and so give the slope along it. A variable with levels is
 * probed one level each way, and moves only when such a probe is the best point of the round. */
#ifndef STARLING_METHODS_AUTO_LBFGS_H
#define STARLING_METHODS_AUTO_LBFGS_H

#include "methods/auto/task.h"

extern const TaskFunctions LBFGS;

/* A polish from `start`, which is in the box and on its levels. The caller frees it. NULL if there
 * is no memory. */
Task *lbfgs_new(const UnitBox *box, const double *start, bool is_exact);

/* For a step with no points: writes the `point` at which it asks for the gradient. */
void lbfgs_request(Task *task, const UnitBox *box, double *point);

/* Takes the gradient of that request. */
void lbfgs_take_gradient(Task *task, const UnitBox *box, const double *gradient);

/* Makes a polish that was read from a checkpoint go on without exact gradients. */
void lbfgs_use_differences(Task *task, const UnitBox *box);

#endif
