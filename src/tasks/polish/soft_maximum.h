/* The polish of a cost that holds a maximum or a minimum over the rows. At its optimum many rows
 * tie, so the cost has a sharp crease in most directions, and a quasi-Newton method stalls there.
 *
 * This polish follows the optimum of the cost with soft maxima instead, whose widths it narrows in
 * stages. Each of its steps asks for gradients, which bring the soft values with them. A stage ends
 * with an evaluation of the cost itself. */
#ifndef STARLING_TASKS_POLISH_SOFT_MAXIMUM_H
#define STARLING_TASKS_POLISH_SOFT_MAXIMUM_H

#include "tasks/task.h"

extern const TaskFunctions SOFT_MAXIMUM;

#endif
