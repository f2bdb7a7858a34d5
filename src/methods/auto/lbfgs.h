/* Limited-memory BFGS by the two-loop recursion: the polish for any cost. A step that measures the
 * gradient by central differences alternates with a line search that tries several lengths at once.
 * A variable with levels is probed one level each way, and moves only when such a probe is the best
 * point of the round. */
#ifndef STARLING_METHODS_AUTO_LBFGS_H
#define STARLING_METHODS_AUTO_LBFGS_H

#include "methods/auto/task.h"

extern const TaskFunctions LBFGS;

/* A polish from `start`, which is in the box and on its levels. The caller frees it. NULL if there
 * is no memory. */
Task *lbfgs_new(const UnitBox *box, const double *start);

#endif
