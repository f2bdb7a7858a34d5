/* Levenberg-Marquardt with one trial at a time, whose damping follows how well the gain was
 * foreseen. It is for a thread that evaluates its own points. levenberg_marquardt.h takes more
 * evaluations, and fewer batches. It is never stored.
 *
 * A step with no points needs no new normal equations if the task has set `given`. */
#ifndef STARLING_TASKS_POLISH_SERIAL_MARQUARDT_H
#define STARLING_TASKS_POLISH_SERIAL_MARQUARDT_H

#include "tasks/task.h"

extern const TaskFunctions SERIAL_MARQUARDT;

#endif
