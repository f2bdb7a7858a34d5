/* The tasks that `each` runs. */
#ifndef STARLING_TASKS_EACH_TASKS_H
#define STARLING_TASKS_EACH_TASKS_H

#include "kernels/common/each_launch.h"
#include "tasks/explore/differential_evolution.h"
#include "tasks/polish/integer_search.h"
#include "tasks/polish/permutation_search.h"
#include "tasks/polish/quasi_newton.h"
#include "tasks/polish/serial_marquardt.h"

/* The first two ask for derivatives. */
typedef enum EachTask {
    EACH_MARQUARDT,
    EACH_QUASI_NEWTON,
    EACH_INTEGERS,
    EACH_PERMUTATION,
    EACH_EVOLUTION
} EachTask;

/* Levenberg-Marquardt sees no constraint, so a fit with some gets both polishes of the reals. */
STARLING_CONSTANT bool each_uses(StarlingEachShape shape, EachTask kind)
{
    return kind == EACH_MARQUARDT      ? shape.fits
           : kind == EACH_QUASI_NEWTON ? shape.real_axes && (!shape.fits || shape.relation_count)
           : kind == EACH_INTEGERS     ? shape.level_axes
           : kind == EACH_PERMUTATION  ? shape.real_axes + shape.level_axes < shape.axes
                                       : true;
}

/* CALL_TASK(kind, member, ...) calls one of a task's functions. A GPU's is in kernels/gpu/each.cu.
 */
#ifndef STARLING_GPU
static const TaskFunctions *const EACH_TASKS[] = {&SERIAL_MARQUARDT, &QUASI_NEWTON, &INTEGER_SEARCH,
                                                  &PERMUTATION_SEARCH, &DIFFERENTIAL_EVOLUTION};
#define CALL_TASK(kind, member, ...) EACH_TASKS[kind]->member(__VA_ARGS__)
#endif

#endif
