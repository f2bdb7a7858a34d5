/* The problems of `each`, as the host has them: their rows, and the plan of their search. */
#ifndef STARLING_EVAL_EACH_PROBLEMS_H
#define STARLING_EVAL_EACH_PROBLEMS_H

#include "runtime/data/groups.h"
#include "runtime/memory/plan.h"

enum { MOST_EACH_COORDINATES = 256, MOST_EACH_FITTED = 64 };

typedef struct EachProblems {
    EachPlan plan; /* whose pointers are the host's */
    Groups groups;
    uint64_t hash; /* of the groups */
    /* The work of batches, as groups.h counts it, for all the ranks: one that is sure to be short,
     * and one that gives every device some work. */
    int64_t first_batch, least_batch;
    double first_parts[MOST_DEVICES]; /* of that first batch, by the sizes of this rank's devices */
    Allocations memory;               /* the plan's */
} EachProblems;

/* Makes the plan, and with it the shape that the kernels need. Start from {0}, and free the
 * problems even if this fails. */
int each_problems_plan(EachProblems *problems, const Cost *cost, const GeneratedSource *generated,
                       const EachSettings *settings, starling_error *error);

void each_problems_free(EachProblems *problems);

#endif
