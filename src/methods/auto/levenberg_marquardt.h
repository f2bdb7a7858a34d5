/* Levenberg-Marquardt, damped by the diagonal of J'J: the polish for least squares. A step that
 * asks for the normal equations alternates with one that tries several dampings at once. When
 * progress is slow it extrapolates along its recent path, and returns if that has not paid within a
 * few rounds. Variables with levels are left alone. */
#ifndef STARLING_METHODS_AUTO_LEVENBERG_MARQUARDT_H
#define STARLING_METHODS_AUTO_LEVENBERG_MARQUARDT_H

#include "methods/auto/task.h"

extern const TaskFunctions LEVENBERG_MARQUARDT;

/* A polish from `start`. The caller frees it. NULL if there is no memory. */
Task *levenberg_marquardt_new(const UnitBox *box, const double *start);

/* For a step with no points: writes the differences that it asks for. See finite_differences.h. */
void levenberg_marquardt_request(Task *task, const UnitBox *box, double *differences);

/* Takes the normal equations of that request. */
void levenberg_marquardt_take_sums(Task *task, const UnitBox *box, const double *sums);

#endif
