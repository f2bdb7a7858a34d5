/* The state of an `auto` search. */
#ifndef STARLING_METHODS_AUTO_STATE_H
#define STARLING_METHODS_AUTO_STATE_H

#include "methods/auto/incumbent.h"
#include "methods/auto/visited.h"
#include "methods/method.h"

/* Which attempt wants a point of the batch, and the point's index in its task's step. In a discrete
 * space the point may be one that has been evaluated, or that another attempt wants too. */
typedef struct Claim {
    Attempt *attempt;
    int index;
    int point;  /* in the batch, or -1 if it is not evaluated for this claim */
    int record; /* see visited.h */
} Claim;

/* Counts of points, normal equations and gradients. */
typedef struct BatchCounts {
    int points, jacobians, gradients;
} BatchCounts;

/* The arrays are those of MethodBatch, for the whole batch. */
typedef struct Batch {
    BatchCounts counts, most;
    BatchCounts told; /* fewer than the counts while a budget has cut the batch short */
    int announced;    /* with lookahead: the points that have been given out, if only as upcoming */
    int claim_count;
    int64_t evaluations;
    Claim *claims;
    Attempt **jacobian_owners, **gradient_owners;
    double *points, *to_beat, *costs, *violations, *constraints;
    bool *is_repaired;
    int *repair_calls;
    double *differences, *sums, *gradient_points, *gradients;
} Batch;

/* How far each activity has come with its starts. */
typedef struct Starts {
    int given_count;
    double *given;             /* the job's start points */
    int64_t begun[ACTIVITIES]; /* attempts */
    uint64_t serials;          /* handed out so far, to attempts and to random streams */
    RandomStream stream;
    bool has_groups;
    int *groups;           /* see grouping.h */
    double *point, *reach; /* scratch */
} Starts;

typedef struct Auto {
    MethodSetup setup;
    Space space;
    bool only_polishes; /* it is POLISH_METHOD */
    int64_t restarts;   /* after changes of the cost */
    Allocations memory; /* since the latest of those */

    int64_t evaluations;
    int64_t left; /* of this iteration's evaluations */
    Shares shares;
    Incumbent incumbent;
    Starts starts;
    Visited visited;
    Batch batch;
    int attempt_count;
    Attempt **attempts; /* in the order in which they are served */
} Auto;

/* Whether a polish that has ended is kept, to be resumed on a better estimate. */
static inline bool auto_keeps_ended(const Auto *search)
{
    return search->space.box->accuracy.fidelity == FIDELITY_FINE;
}

/* The evaluations at which a batch is full enough. */
int auto_breadth(const Auto *search);

#endif
