/* The step of Levenberg-Marquardt, within the box. */
#ifndef STARLING_TASKS_POLISH_DAMPED_STEP_H
#define STARLING_TASKS_POLISH_DAMPED_STEP_H

#include "model/unit_box.h"

/* Writes the `trial` that the normal equations at `centre` lead to; see finite_differences.h for
 * their `sums`. Each coordinate's curvature is raised by the share `damping`. If the damped matrix
 * is singular, the trial is the centre. `factor` is scratch for a square matrix. */
void damped_step(const UnitBox *box, const double *centre, const double *sums, double damping,
                 double *factor, double *trial);

#endif
