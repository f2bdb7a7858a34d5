/* A cost compiled for a pool's devices. Where each has all the rows, batches are split across them
 * by measured time. Spread rows and small batches go to a crew. */
#ifndef STARLING_EVAL_PROBLEM_H
#define STARLING_EVAL_PROBLEM_H

#include "runtime/balancer.h"
#include "runtime/pool.h"

typedef struct Usage {
    int64_t evaluations;
    double busy_seconds;
} Usage;

/* All but the last split among the seats. */
typedef struct Balancers {
    Balancer points, bands, jacobians, ranks;
} Balancers;

/* See digest.h. */
typedef struct Digests {
    bool are_known;
    uint64_t columns[STARLING_MOST_COLUMNS], tables[MOST_TABLES];
} Digests;

typedef struct Problem {
    Pool *pool;
    const Cost *cost;
    GeneratedSource generated;
    Layout layout;
    uint64_t code_hash;
    Digests digests;
    Text binaries[MOST_DEVICES + 1]; /* by the first member of each kind */
    Program *programs;               /* by member of the pool */
    double compile_seconds, load_seconds;

    bool has_compared_copies;

    /* Kept by a search, for the deadline: its longest iteration, and whether the next is like it.
     */
    double longest_seconds;
    bool has_usual_batches;

    Tenant tenant;
    Plan plan;              /* by which it is settled */
    int64_t streamed_bytes; /* over all seats */
    int wave_size;          /* of a crew, whose exchanges pass through the next two */
    double *band_sums;
    unsigned long long *rank_words;

    /* The members at work. A member's place among them is its seat. */
    int wanted_count, wanted[MOST_DEVICES]; /* with any that are left out for now */
    int seat_count, members[MOST_DEVICES];
    int seats[MOST_DEVICES + 1];  /* by member; -1 for one that is not at work */
    int64_t firsts[MOST_DEVICES]; /* by seat, as are the next two */
    int64_t shares[MOST_DEVICES]; /* of the latest batch: points, or bands of spread rows */
    Usage usage[MOST_DEVICES];
    Balancers balancers;
} Problem;

/* Turns the cost into C. Borrows `cost`. */
int problem_create(Pool *pool, const Cost *cost, Problem **problem, starling_error *error);
void problem_free(Problem *problem);

/* Chooses the members at work, which at first are all of them. */
void problem_seat(Problem *problem, const int *members, int count);

/* The same until the problem is next settled. */
void problem_reseat(Problem *problem, const int *members, int count);

/* Compiles, takes the devices and all the memory for a workload, and loads the data, as far as any
 * of that is still to do. It may wait for memory, leave out full cards, or evict other problems.
 * Every rank takes part. */
int problem_admit(Problem *problem, Workload workload, starling_error *error);

/* The same, and forgets usage and measured times. */
int problem_begin(Problem *problem, Workload workload, starling_error *error);

/* The problem has been admitted for batches. Every rank gives the same points, and gets all costs.
 */
int problem_evaluate(Problem *problem, const Batch *batch, starling_error *error);

/* As program_set_sample. */
int problem_set_sample(Problem *problem, Sample sample, double *fewest, starling_error *error);

/* Splits `count` particles into `shares` and `firsts`. */
void problem_split(Problem *problem, int64_t count);

/* Books the pool's latest task as `rounds` evaluations of the latest split. */
void problem_record(Problem *problem, int64_t rounds);

typedef int (*SeatTask)(Problem *problem, int seat, void *context, starling_error *error);

/* As pool_run, for the members at work. */
int problem_run(Problem *problem, SeatTask task, void *context, starling_error *error);

/* The same for a task that runs the cost, which may crash or hang. */
int problem_compute(Problem *problem, SeatTask task, void *context, starling_error *error);

/* Closes the problem's program on a member's thread. */
void problem_leave(void *problem, int member);

int64_t problem_rows(const Problem *problem);

static inline Member *problem_member(const Problem *problem, int seat)
{
    return &problem->pool->members[problem->members[seat]];
}

static inline Device *problem_device(const Problem *problem, int seat)
{
    return problem_member(problem, seat)->device;
}

static inline Program *problem_program(const Problem *problem, int seat)
{
    return &problem->programs[problem->members[seat]];
}

static inline bool problem_is_spread(const Problem *problem)
{
    return problem->plan.placement != PLACE_REPLICATE;
}

#endif
