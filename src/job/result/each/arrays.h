/* The answers of `each`, as an array for each quantity. They last longer than the search. */
#ifndef STARLING_JOB_RESULT_EACH_ARRAYS_H
#define STARLING_JOB_RESULT_EACH_ARRAYS_H

#include "eval/each/problems.h"
#include "search/outcome.h"

typedef struct EachArrays {
    starling_named_array *list; /* the variables, any errors of theirs, and then the others */
    int count;
    int64_t problems;
    const starling_named_array *errors, *labels; /* within the list, or NULL */
    const double *costs;
    const uint8_t *statuses; /* each an EachStatus */
    Allocations memory;
} EachArrays;

/* Start from {0}, and free their `memory` even if this fails. */
int each_arrays_make(EachArrays *arrays, const Cost *cost, const EachOutcome *outcome,
                     starling_error *error);

/* Writes one problem's `values`, by coordinate, from `lists`, which has an array for each variable.
 */
void each_read_point(const Cost *cost, const starling_named_array *lists, int64_t problem,
                     double *values);

/* An element of an array of float32 or float64. */
static inline double each_array_value(const starling_named_array *array, int64_t index)
{
    return strcmp(array->type, "float32") == 0 ? ((const float *)array->data)[index]
                                               : ((const double *)array->data)[index];
}

/* The costs, as an array like those of the list. */
static inline starling_named_array each_cost_array(const EachArrays *arrays)
{
    return (starling_named_array){"cost", "float64", 1, &arrays->problems, arrays->costs};
}

/* Whether a problem with this status has a point that keeps the constraints. */
static inline bool each_is_solved(int status)
{
    return status <= EACH_UNCONFIRMED;
}

#endif
