/* A task is one swarm, one coordinate search or one polish within `auto`. It works in steps. All of
 * a step's points are known when the step begins, so they can be spread over any number of batches.
 *
 * A task is a single allocation with no pointers in it. Its own struct begins with a Task, and its
 * arrays follow the struct. */
#ifndef STARLING_METHODS_AUTO_TASK_H
#define STARLING_METHODS_AUTO_TASK_H

#include "model/codec.h"

#include <stddef.h>

/* Checkpoints store these numbers, so they must not change. */
typedef enum TaskKind {
    TASK_ROTATED_PSO = 0,
    TASK_COORDINATE_SEARCH = 1,
    TASK_LBFGS = 2,
    TASK_LEVENBERG_MARQUARDT = 3,
    TASK_EXACT_LBFGS = 4
} TaskKind;

typedef struct Task {
    TaskKind kind;
    int count;     /* the points in this step; 0 if it asks for normal equations or a gradient */
    int given;     /* how many of those are in a batch already, or 1 if that derivative is */
    int64_t steps; /* that are complete */
    bool ended;
} Task;

/* What each kind of task provides. */
typedef struct TaskFunctions {
    /* Writes point `index` of the present step, and returns its cost to beat. */
    double (*point)(Task *task, const UnitBox *box, int index, double *point);
    /* Takes the score of that point. */
    void (*take)(Task *task, const UnitBox *box, int index, Score score);
    /* Ends a step whose scores are all taken, and plans the next. `incumbent` is the best score of
     * the whole search. */
    void (*advance)(Task *task, const UnitBox *box, Score incumbent);
    /* Writes or reads all that follows the Task, between two batches. A reader's task is a new one
     * of the same kind and size. */
    void (*serialize)(Task *task, const UnitBox *box, Codec *codec);
    /* After a step, writes the best point that is worth a polish. NULL for a polish itself. */
    Score (*best)(Task *task, const UnitBox *box, double *point);
} TaskFunctions;

/* Hands out the arrays that follow a struct. With no task it only adds up their sizes, and what it
 * hands out is not to be used. */
typedef struct ArrayPacker {
    void *task;
    size_t bytes;
} ArrayPacker;

static inline void *pack_array(ArrayPacker *packer, size_t count, size_t each)
{
    const size_t begin = packer->bytes;
    packer->bytes += (count * each + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    return packer->task ? (char *)packer->task + begin : (void *)packer;
}

#define PACK_ARRAY(packer, count, type) ((type *)pack_array(packer, count, sizeof(type)))

/* Whether a task with the score `own`, which lately improved by `gain`, is too far behind the
 * incumbent to catch up. */
static inline bool task_is_hopeless(double gain, Score own, Score incumbent)
{
    return own.violation == incumbent.violation && gain < 0.01 * score_gap(own, incumbent);
}

#endif
