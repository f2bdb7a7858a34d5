/* What the tasks with a population share. */
#ifndef STARLING_TASKS_EXPLORE_POPULATION_H
#define STARLING_TASKS_EXPLORE_POPULATION_H

#include "model/random_stream.h"
#include "tasks/task.h"

enum { FEWEST_MEMBERS = 6 };

typedef struct Ranked {
    Score score;
    int64_t member;
} Ranked;

/* Writes the setup's `size` points, on a Latin hypercube of the region that it gives. */
void population_scatter(const UnitBox *box, const TaskSetup *setup, RandomStream *stream,
                        double *points);

/* Writes the `ranking` of `count` scores, best first. */
void population_rank(const Score *scores, int count, Ranked *ranking);

/* Whether the cost can tell two points apart, whose coordinates are `stride` apart. */
bool population_are_apart(const UnitBox *box, const double *first, const double *second,
                          ptrdiff_t stride);

#endif
