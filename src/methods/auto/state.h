/* The state of an `auto` search, shared by the files that implement auto.h. */
#ifndef STARLING_METHODS_AUTO_STATE_H
#define STARLING_METHODS_AUTO_STATE_H

#include "methods/auto/auto.h"
#include "methods/auto/task.h"

/* The kinds of work that share the evaluations. */
typedef enum Strand { STRAND_FLOCK, STRAND_JUMPS, STRAND_POLISH, STRANDS } Strand;

/* Where a point or a jacobian of the batch comes from. */
typedef struct Source {
    int task, index;
} Source;

/* Like a task, this is one allocation with no pointers, and its arrays follow it. */
typedef struct Ledger {
    int size, start_count, most_jacobians;
    bool least_squares, is_constrained;

    int task_count;
    int64_t polishes;           /* begun so far, if they take turns */
    uint64_t streams;           /* named so far */
    int next_size, starts_used; /* of the swarms */
    int64_t spent[STRANDS];
    Stream stream;

    int count, jacobian_count;      /* in the whole batch */
    int count_told, jacobians_told; /* fewer if a budget has cut it */

    Score record, waiting; /* the best point, and the best that a swarm has offered for polish */
    int64_t evaluations, batches;
    Score marked; /* the record when it last fell by more than noise */
    int64_t marked_evaluations, marked_batches;
} Ledger;

typedef struct LedgerArrays {
    double *record, *waiting, *scratch, *starts;
    double *points, *to_beat, *costs, *violations, *jacobians, *sums;
    Source *point_sources, *jacobian_sources;
} LedgerArrays;

struct Auto {
    Space *space;
    Ledger *ledger;
    LedgerArrays arrays;
    Task **tasks; /* oldest first */
};

#endif
