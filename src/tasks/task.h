/* A task is one algorithm at work within `auto`, such as a swarm or a polish. It works in steps.
 * All of a step's points are known when the step begins, so they can be spread over any number of
 * batches. It sees only its own box, which may be a subspace of the search's.
 *
 * A task is a single allocation with no pointers in it, and allocates nothing. Its own struct
 * begins with a Task, and its arrays follow the struct.
 *
 * The tasks that kernels/gpu/each.cu includes are also compiled for GPUs, as C++. */
#ifndef STARLING_TASKS_TASK_H
#define STARLING_TASKS_TASK_H

#include "model/codec.h"

#include <stddef.h>

/* Checkpoints store these numbers, so they must not change. */
typedef enum TaskKind {
    TASK_SAMPLE = 0,
    TASK_ROTATED_PSO = 1,
    TASK_DIFFERENTIAL_EVOLUTION = 2,
    TASK_COORDINATE_SEARCH = 3,
    TASK_GROUPING = 4,
    TASK_PLATEAU_TEST = 5,
    TASK_QUASI_NEWTON = 6,
    TASK_LEVENBERG_MARQUARDT = 7,
    TASK_INTEGER_SEARCH = 8,
    TASK_PERMUTATION_SEARCH = 9,
    TASK_SOFT_MAXIMUM = 10,
    TASK_PERIOD_TEST = 11,
    TASK_KINDS
} TaskKind;

typedef struct Task {
    TaskKind kind;
    int size;      /* from its setup */
    int count;     /* the points in this step; 0 if it asks for a derivative */
    int given;     /* how many of those are in a batch already, or 1 if that derivative is */
    int64_t steps; /* that are complete */
    bool ended;
    bool is_repaired; /* its points are to be moved onto the constraints */
    double doubt;     /* once it has ended: how far its cost may be above the optimum by design */
} Task;

/* What a task starts from. */
typedef struct TaskSetup {
    int size; /* of a population or a sample; of a polish, the trials that it makes at once */
    const double *start; /* a point; for a sample, all of them */
    const double *reach; /* of a population: how far from the start it begins on each axis, or NULL
                            for the whole box */
    uint64_t stream;     /* the name of its random stream */
    bool has_gradients;  /* it may ask for exact ones */
    bool is_near;        /* the start is likely to be near an optimum */
} TaskSetup;

/* What is known of an evaluated point. */
typedef struct Evaluation {
    Score score;
    const double *constraints; /* the box's */
} Evaluation;

/* What each kind of task provides. */
typedef struct TaskFunctions {
    size_t (*bytes)(const UnitBox *box, int size);
    /* Plans the first step of a task that is all zeros but for its kind and size. */
    void (*start)(Task *task, const UnitBox *box, const TaskSetup *setup);
    /* Writes point `index` of the present step, and returns its cost to beat. The point is in the
     * box, and will be snapped to its levels. */
    double (*point)(Task *task, const UnitBox *box, int index, double *point);
    /* Takes the evaluation of that point. */
    void (*take)(Task *task, const UnitBox *box, int index, Evaluation evaluation);
    /* Ends a step whose points are all taken, and plans the next. A task may give up if it cannot
     * catch up with the `rival`. */
    void (*advance)(Task *task, const UnitBox *box, Score rival);
    /* Writes or reads all that follows the Task, between two batches. A reader's task was just
     * started with the same size, and then given the stored Task. */
    void (*serialize)(Task *task, const UnitBox *box, Codec *codec);

    /* For a step with no points. Writes where the derivative is wanted: a point for gradients, or
     * the differences of normal equations. Both are as in MethodBatch. */
    void (*request)(Task *task, const UnitBox *box, double *request);
    /* Where the task keeps that derivative. */
    double *(*derivative)(Task *task, const UnitBox *box);

    /* Has a task that has ended go on from there, with a cost that has changed a little. May be
     * NULL. */
    void (*resume)(Task *task, const UnitBox *box);
} TaskFunctions;

/* Defines a kind's functions. A GPU must have no table of them, since it would compile them all. */
#ifdef STARLING_GPU
#define DEFINE_TASK(name, ...)                                                                     \
    consteval TaskFunctions functions()                                                            \
    {                                                                                              \
        return {__VA_ARGS__};                                                                      \
    }
#else
#define DEFINE_TASK(name, ...) const TaskFunctions name = {__VA_ARGS__}
#endif

/* Hands out the arrays that follow a struct. With no task it only adds up their sizes, and what it
 * hands out is not to be used. */
typedef struct ArrayPacker {
    void *task;
    size_t bytes;
} ArrayPacker;

extern double unused_array[];

static inline void *pack_array(ArrayPacker *packer, size_t count, size_t each)
{
    const size_t begin = packer->bytes;
    packer->bytes += (count * each + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    return packer->task ? (char *)packer->task + begin : (void *)unused_array;
}

#define PACK_ARRAY(packer, count, type) ((type *)pack_array(packer, count, sizeof(type)))

/* Whether a task with the score `own`, which lately improved by `gain`, is too far behind its rival
 * to catch up. */
static inline bool task_is_hopeless(double gain, Score own, Score rival)
{
    return own.violation == rival.violation && gain < 0.01 * score_gap(own, rival);
}

/* The first of the best of `count` scores. */
static inline int best_score_index(const Score *scores, int count)
{
    int best = 0;
    for (int i = 1; i < count; i++)
        if (score_better(scores[i], scores[best]))
            best = i;
    return best;
}

#endif
