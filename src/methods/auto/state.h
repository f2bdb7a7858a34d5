/* The state of an `auto` search, and the scheduler that works on it. */
#ifndef STARLING_METHODS_AUTO_STATE_H
#define STARLING_METHODS_AUTO_STATE_H

#include "methods/auto/task.h"
#include "methods/method.h"

/* The kinds of work that share the evaluations. */
typedef enum Activity { ACTIVITY_PSO, ACTIVITY_COORDINATES, ACTIVITY_POLISH, ACTIVITIES } Activity;

/* Which task gave a point or a derivative of the batch, and its index in that task's step. */
typedef struct Provenance {
    int task, index;
} Provenance;

/* Like a task, this is one allocation with no pointers, and its arrays follow it. */
typedef struct AutoState {
    int size, start_count, most_jacobians, most_gradients;
    bool least_squares, is_constrained; /* with the first, it begins Levenberg-Marquardt polishes */

    int task_count;
    int64_t polishes;           /* begun so far, counted only where the two kinds take turns */
    uint64_t streams;           /* random streams handed to tasks so far */
    int next_size, starts_used; /* of the swarms */
    int64_t spent[ACTIVITIES];  /* evaluations */
    RandomStream stream;

    int count, jacobian_count, gradient_count;      /* in the whole batch */
    int count_told, jacobians_told, gradients_told; /* fewer while a budget has cut it short */

    Score incumbent; /* of the best point so far */
    Score candidate; /* of the best point that waits to be polished */
    int64_t evaluations, batches;
    Score reference; /* the incumbent when it last improved by more than rounding */
    int64_t reference_evaluations, reference_batches; /* at that time */
} AutoState;

typedef struct AutoArrays {
    double *incumbent, *candidate, *scratch, *starts;
    double *points, *to_beat, *costs, *violations, *differences, *sums; /* as in MethodBatch */
    double *gradient_points, *gradients;
    Provenance *point_provenance, *jacobian_provenance, *gradient_provenance;
} AutoArrays;

typedef struct Auto {
    MethodSetup setup;
    int64_t restarts; /* after changes of the cost */
    UnitBox *box;
    AutoState *state;
    AutoArrays arrays;
    Task **tasks; /* oldest first */
} Auto;

/* ---- The scheduler, in schedule.c ---- */

/* The particles in the first swarm, for a box of `dimension` coordinates. */
int auto_first_swarm_size(int dimension);

/* Fills the next batch from the tasks, and starts new ones when those have no more points to give.
 */
int schedule_fill(Auto *search, starling_error *error);

/* Once the whole batch is told, hands its scores to the tasks and advances those whose steps are
 * complete. */
void schedule_advance(Auto *search);

/* The score of point `index` of the batch, once it has been told. */
Score schedule_score(const Auto *search, int index);

/* Writes or reads the tasks. A reader's search has none yet. */
int schedule_serialize(Auto *search, Codec *codec, starling_error *error);

#endif
