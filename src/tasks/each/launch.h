/* The search of `each`: many independent problems, each on its own group of rows.
 *
 * A problem is searched in rounds of attempts, and a thread takes one attempt from its start to a
 * polished point. After each round the problem is judged, and it ends once enough attempts agree.
 * An attempt follows from the seed, its number, and the problem's rows and best point after the
 * round before, so the answer depends on no other problem and on no split.
 *
 * This folder is compiled into the library for CPUs, and with the cost for GPUs. */
#ifndef STARLING_TASKS_EACH_LAUNCH_H
#define STARLING_TASKS_EACH_LAUNCH_H

#include "base/number.h"
#include "kernels/common/each_launch.h"
#include "model/axis.h"
#include "model/relation.h"
#include "model/score.h"

#include <stddef.h>

/* How a problem has ended. Results and checkpoints store these numbers. */
typedef enum EachStatus {
    EACH_SETTLED = 0,
    EACH_UNDETERMINED = 1, /* it has settled, but some variable could have other values */
    EACH_UNCONFIRMED = 2,  /* no second attempt has found the best point */
    EACH_INFEASIBLE = 3,
    EACH_NO_FINITE_COST = 4,
    EACH_NO_ROWS = 5,
    EACH_NOT_SEARCHED = 6,
    EACH_STATUSES
} EachStatus;

/* What all the problems share. Its pointers are the device's. */
typedef struct EachPlan {
    StarlingEachShape shape;
    UnitBox box;
    const Axis *axes;
    const void *blank;    /* a point with the fixed values */
    const double *starts; /* positions, one after another */
    int start_count;
    bool has_focus, is_wide; /* some range may be, or is, far wider than its answer needs */
    EqualityRule equalities;
    double sign, target;      /* see cost_sign; the target has that sign */
    int64_t most_evaluations; /* for a problem */
    int effort;               /* multiplies the attempts of every round */
    bool is_noise_known;      /* cost.absolute_sigma */
} EachPlan;

/* The best point of an attempt or of a problem. Its positions follow this struct. */
typedef struct EachBest {
    Score score;
    int64_t evaluations;
    /* Only of a problem. Its independent attempts; those that ended at its cost; and of those, the
     * ones at its point. */
    int independent, same_cost, same_point;
    uint32_t name;   /* of its random streams */
    bool has_slopes; /* exact ones */
} EachBest;

/* What is kept of a problem. Its point follows this struct, and for a fit as many standard errors,
 * both in the job's precision and pitch. All are NaN where there are none. */
typedef struct EachResult {
    double cost;
    uint32_t evaluations, status;
} EachResult;

/* The steps of a search. The second works on hypercubes, the third on attempts, and the others on
 * problems. */
typedef enum EachStep {
    EACH_BEGIN,
    EACH_EXPLORE,
    EACH_POLISH,
    EACH_JUDGE,
    EACH_GATHER,
    EACH_STEPS
} EachStep;

/* So many attempts in a row start on a Latin hypercube. */
enum { STRATA = 8 };

/* Up to this round, samples, populations and the steps of a polish grow. */
enum { LAST_GROWING_ROUND = 3 };

/* One step for some problems of a batch. Arrays are by problem of the batch unless they say so. */
typedef struct EachLaunch {
    EachPlan plan;
    const int64_t *row_starts; /* and the end of the last */
    int64_t first_row;         /* the one at the start of `columns` */
    char *bests, *results;
    char *gathered;    /* by active problem: a copy of its result */
    char *attempts;    /* by active problem and attempt: an EachBest */
    const int *active; /* the problems of this launch */
    int *next;         /* the judge lists those that go on, in any order, after their count */
    unsigned long long *evaluations; /* one sum, of the problems that have ended */
    int active_count, round;
    int first, end; /* the items to work on: see EachStep */
    char *scratch;  /* on a GPU, for its threads */
    int64_t scratch_bytes;
    StarlingGroupFunctions functions; /* on a CPU */
    StarlingGroupColumns columns;
} EachLaunch;

/* A thread's memory, whose sizes are in the shape. */
typedef struct EachMemory {
    void *cost, *workspace, *fit, *task;
} EachMemory;

static inline StarlingEachShape each_shape(const EachPlan *plan)
{
#ifdef STARLING_GPU
    return {STARLING_EACH_SHAPE};
#else
    return plan->shape;
#endif
}

static inline int64_t each_best_bytes(StarlingEachShape shape)
{
    return (int64_t)(sizeof(EachBest) + (size_t)shape.axes * sizeof(double));
}

static inline int64_t each_point_bytes(StarlingEachShape shape)
{
    return (int64_t)shape.pitch * (shape.is_single ? 4 : 8);
}

static inline int64_t each_result_bytes(StarlingEachShape shape)
{
    return (int64_t)sizeof(EachResult) + (1 + shape.fits) * each_point_bytes(shape);
}

/* The memory that a thread needs for a step. */
static inline int64_t each_thread_bytes(StarlingEachShape shape, EachStep step, int round)
{
    const int explore = round < LAST_GROWING_ROUND ? shape.explore_bytes : shape.last_explore_bytes;
    return (int64_t)shape.cost_bytes + shape.workspace_bytes + shape.fit_bytes +
           (step == EACH_EXPLORE  ? explore
            : step == EACH_POLISH ? shape.polish_bytes
                                  : 0);
}

/* The same for any step of a round. */
static inline int64_t each_round_bytes(StarlingEachShape shape, int round)
{
    return larger(each_thread_bytes(shape, EACH_EXPLORE, round),
                  each_thread_bytes(shape, EACH_POLISH, round));
}

/* Divides that memory. */
static inline EachMemory each_memory(StarlingEachShape shape, char *memory)
{
    char *const workspace = memory + shape.cost_bytes, *fit = workspace + shape.workspace_bytes;
    return LITERAL(EachMemory){memory, workspace, fit, fit + shape.fit_bytes};
}

/* The attempts of a problem in one round, a multiple of STRATA. */
static inline int each_round_attempts(int effort, int round)
{
    return effort * (round == 0 ? 8 : round == 1 ? 24 : 96);
}

/* The items of one thread: every `stride`th from `first`. */
typedef struct Items {
    int first, end, stride;
} Items;

/* On a GPU all of a warp's threads must call it. */
void each_run(const EachLaunch *launch, EachStep step, Items items, EachMemory memory);

/* Fills in the shape's sizes of memory but `cost_bytes`. It follows from the rest and the box. */
void each_size_memory(EachPlan *plan);

#endif
