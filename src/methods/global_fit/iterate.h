/* A point of a global fit with its normal equations, and the steps of Levenberg-Marquardt from it.
 * Each group has its own damping. */
#ifndef STARLING_METHODS_GLOBAL_FIT_ITERATE_H
#define STARLING_METHODS_GLOBAL_FIT_ITERATE_H

#include "base/allocations.h"
#include "model/codec.h"
#include "tasks/group_equations.h"

typedef struct FitIterate {
    const GroupAxes *groups;
    const UnitBox *box;
    double *position, *sums, *dampings;
} FitIterate;

/* Check the status of `memory` afterwards. */
FitIterate iterate_new(const GroupAxes *groups, const UnitBox *box, Allocations *memory);

void iterate_copy(const FitIterate *to, const FitIterate *from);

/* Copies one group's own axes and its sums. The shared axes must be the same. */
void iterate_copy_group(const FitIterate *to, const FitIterate *from, int group);

/* Infinite unless it is finite. */
double iterate_group_cost(const FitIterate *iterate, int group);

/* The violation counts the groups with no finite cost, and the cost is that of the others. */
Score iterate_score(const FitIterate *iterate);

/* The cost that rounding alone may leave in a group, whose model is exact. */
double iterate_rounding(const FitIterate *iterate, int group);

/* Writes to `trial` a group's own axes after a step with the shared ones held, and returns the fall
 * of its cost that the step predicts. */
double iterate_step_group(const FitIterate *iterate, int group, double *trial);

/* The same for all the axes, with this `damping` of the shared ones. `scratch` has
 * iterate_scratch_length numbers. */
double iterate_step(const FitIterate *iterate, double damping, double *scratch, double *trial);

size_t iterate_scratch_length(const GroupAxes *groups);

void iterate_serialize(const FitIterate *iterate, Codec *codec);

#endif
