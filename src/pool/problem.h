/* A cost compiled for a pool's devices. Batches are split across them by measured time. */
#ifndef STARLING_POOL_PROBLEM_H
#define STARLING_POOL_PROBLEM_H

#include "device/program.h"
#include "pool/balancer.h"
#include "pool/pool.h"

typedef struct Usage {
    int64_t evaluations;
    double busy_seconds;
} Usage;

typedef struct Problem {
    Pool *pool;
    const Cost *cost;
    Layout layout;
    Text paths;        /* as in Recipe */
    Program *programs; /* by member of the pool */
    double compile_seconds, load_seconds;

    /* The members at work. A member's place among them is its seat. */
    int seat_count, members[MOST_DEVICES];
    int seats[MOST_DEVICES]; /* by member; -1 for one that is not at work */
    Balancer balancer;       /* by seat, as are the rest */
    int64_t firsts[MOST_DEVICES];
    Usage usage[MOST_DEVICES];
} Problem;

/* Compiles, and then loads the columns that the cost uses. Borrows `cost`. */
int problem_create(Pool *pool, const Cost *cost, Problem **problem, starling_error *error);
void problem_free(Problem *problem);

/* Chooses the members at work, which at first are all of them. */
void problem_seat(Problem *problem, const int *members, int count);

/* Forgets usage and measured times, and takes the memory for batches of `count` points. */
int problem_begin(Problem *problem, int64_t count, starling_error *error);

int problem_evaluate(Problem *problem, const Batch *batch, starling_error *error);

/* The same for a batch whose times say nothing about the ones to come. */
int problem_evaluate_aside(Problem *problem, const Batch *batch, starling_error *error);

/* As program_set_sample. */
int problem_set_sample(Problem *problem, Sample sample, double *fewest, starling_error *error);

/* Splits `count` particles into the balancer's shares and `firsts`. */
void problem_split(Problem *problem, int64_t count);

/* Books the pool's latest task as `rounds` evaluations of the latest split. */
void problem_record(Problem *problem, int64_t rounds);

int64_t problem_rows(const Problem *problem);

static inline Device *problem_device(const Problem *problem, int seat)
{
    return problem->pool->members[problem->members[seat]].device;
}

#endif
