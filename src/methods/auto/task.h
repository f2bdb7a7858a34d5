/* A task is one swarm, one polish or one search by jumps. It works in steps: all of a step's points
 * are known when the step begins, so they can be spread over any number of batches.
 *
 * A task is a single allocation with no pointers in it. Its own struct begins with a Task, and its
 * arrays follow the struct. */
#ifndef STARLING_METHODS_AUTO_TASK_H
#define STARLING_METHODS_AUTO_TASK_H

#include "model/codec.h"

#include <stddef.h>

typedef enum TaskKind { TASK_FLOCK, TASK_JUMPS, TASK_DESCENT, TASK_FIT } TaskKind;

typedef struct Task {
    TaskKind kind;
    int count;     /* of the points in this step; 0 if the step is a request for sums */
    int given;     /* of those points, or 1 if the request is */
    int64_t steps; /* that are complete */
    bool ended;
} Task;

/* Hands out the arrays that follow a struct. With no task it only adds up their sizes, and what it
 * hands out is not to be used. */
typedef struct Carver {
    void *task;
    size_t bytes;
} Carver;

static inline void *carve(Carver *carver, size_t count, size_t each)
{
    const size_t begin = carver->bytes;
    carver->bytes += (count * each + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    return carver->task ? (char *)carver->task + begin : (void *)carver;
}

#define CARVE(carver, count, type) ((type *)carve(carver, count, sizeof(type)))

/* Whether a task that gains this much is too far behind the record to catch up. */
static inline bool task_hopeless(double gain, Score own, Score record)
{
    return own.violation == record.violation && gain < 0.01 * score_gap(own, record);
}

#endif
