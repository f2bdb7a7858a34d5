/* Levenberg-Marquardt, damped by the diagonal of J'J: the polish for least squares. A step that
 * asks for the normal equations alternates with one that tries several dampings at once. When
 * progress is slow it extrapolates along its recent path, and returns if that has not paid within a
 * few rounds. Variables with levels are left alone. */
#ifndef STARLING_TASKS_POLISH_LEVENBERG_MARQUARDT_H
#define STARLING_TASKS_POLISH_LEVENBERG_MARQUARDT_H

#include "tasks/task.h"

extern const TaskFunctions LEVENBERG_MARQUARDT;

#endif
