/* An attempt is one search within `auto`, from its start to a polished point. It runs a task at a
 * time: one that explores, if it has one, and then each kind of polish in turn until none gains.
 *
 * A task may work on some of the axes only. The others then stay at the attempt's `base`. */
#ifndef STARLING_METHODS_AUTO_ATTEMPT_H
#define STARLING_METHODS_AUTO_ATTEMPT_H

#include "methods/auto/shares.h"
#include "tasks/task.h"

/* What all the attempts of a search have in common. */
typedef struct Space {
    UnitBox *box;
    bool fits;                /* a polish may ask for normal equations */
    int gradient_evaluations; /* that its exact gradients count as, or 0 if there are none */
} Space;

/* Whether a polish takes far less time than any population. With exact gradients it takes few
 * evaluations, and on a sample the time of a population is that of moving its members. */
static inline bool space_favours_polishes(const Space *space)
{
    return space->box->extreme_count ||
           (space->gradient_evaluations && space->box->accuracy.fidelity == FIDELITY_COARSE);
}

/* Who has found a point. The polishes of a point keep the origin of the attempt that found it. */
typedef struct Origin {
    Activity activity;
    uint64_t serial;
} Origin;

enum { EXPLORING = -1 };

typedef struct Attempt {
    Activity activity; /* that its evaluations are charged to */
    Origin origin;
    bool is_independent; /* it owes nothing to what others have found */
    int stage;           /* EXPLORING, or which polish */
    int quiet_stages;    /* in a row without a gain */
    bool
        has_found_basin; /* of a swarm: its last two branches ended at one cost, its `base_score` */
    Score best, base_score;
    double doubt; /* the most of any of its tasks */
    double *best_point, *base;
    double *scratch;

    bool *is_member; /* by axis: the task works on it */
    UnitBox *box;    /* the task's, which is the search's if it has every axis and constraint */
    int claims;      /* in the batch, that are not settled */
    Task *task;      /* NULL once the attempt is over */
    bool owns_box;
} Attempt;

/* Whether it is exploring within one group of coordinates. */
static inline bool attempt_is_in_group(const Attempt *attempt)
{
    return attempt->activity == ACTIVITY_GROUPS && attempt->stage == EXPLORING;
}

/* An attempt at `start` with no task yet, and all the axes. NULL if there is no memory. */
Attempt *attempt_new(const Space *space, const double *start);
void attempt_free(Attempt *attempt);

const TaskFunctions *attempt_functions(const Attempt *attempt);

/* Starts a task on the member axes, in place of any other. The setup's `start` and `reach` have
 * every axis. */
int attempt_begin_task(Attempt *attempt, const Space *space, TaskKind kind, TaskSetup setup,
                       starling_error *error);

/* Leaves the attempt with no task. */
void attempt_end_task(Attempt *attempt);

/* Starts the next polish of the best point, with the size and the stream of `setup`. Leaves no task
 * if every kind has had its turn since the latest gain. */
int attempt_polish(Attempt *attempt, const Space *space, TaskSetup setup, starling_error *error);

/* Call this after a change of the search's box. */
void attempt_follow_box(const Attempt *attempt, const Space *space);

/* Has a task that has ended go on, with a cost that has changed a little. False if it cannot. */
bool attempt_resume(Attempt *attempt);

/* Writes point `index` of the task's step with every axis, snapped, and returns its cost to beat.
 */
double attempt_point(const Attempt *attempt, const Space *space, int index, double *point);

/* For a step with no points: writes what the task asks for, as MethodBatch has it. */
void attempt_request(const Attempt *attempt, const Space *space, double *request);

/* Hands the task the answer to that. */
void attempt_take_derivative(const Attempt *attempt, const Space *space, const double *derivative);

/* A reader's attempt is new. No task of it may be larger than `most_size`. */
int attempt_serialize(Attempt *attempt, const Space *space, int most_size, Codec *codec,
                      starling_error *error);

#endif
