/* The state of the search of a global fit, which method.c, attempts.c and descent.c share. */
#ifndef STARLING_METHODS_GLOBAL_FIT_STATE_H
#define STARLING_METHODS_GLOBAL_FIT_STATE_H

#include "methods/global_fit/iterate.h"
#include "methods/method.h"

/* Checkpoints store these numbers. */
typedef enum FitAttempt {
    ATTEMPT_WHOLE = 0,  /* a descent of all the axes, from new shared values */
    ATTEMPT_GROUPS = 1, /* a descent of each group from a new start, with the best shared values */
    ATTEMPT_POLISH = 2, /* of the best point */
    FIT_ATTEMPTS
} FitAttempt;

typedef struct GlobalFit {
    MethodSetup setup;
    UnitBox *box;
    RandomStream stream;

    FitIterate best;
    FitIterate anchor;              /* the best of this descent, from which the shared axes step */
    FitIterate current;             /* where the groups step from */
    FitIterate trial;               /* what the next batch evaluates */
    Score best_score, anchor_score; /* NO_SCORE until there is one */
    double *scratch;

    /* The descent under way. */
    FitAttempt attempt;
    int group_steps;      /* that are left before the trial is judged */
    int rounds, failures; /* steps of the shared axes, and the latest of them that failed */
    double damping;       /* of those */
    bool *is_group_independent, is_independent; /* its start owes nothing to the best point */
    bool is_step_whole; /* the trial replaces `current`, and is not taken group by group */

    bool only_polishes, has_settled;
    int starts_used;

    /* The evidence for the default stop. Work is counted in Jacobians. */
    int64_t work, work_at_gain;
    double lead; /* of the work on whole attempts over that on groups, each by its weight */
    int *group_agreements, agreements; /* independent attempts that have ended at the best cost */

    int spent;                            /* evaluations in this iteration */
    double *differences, cost, violation; /* of the batch */

    /* The solver knows only the points whose costs it is asked for, so each better one is in a
     * batch. */
    double *announced;
    Score announced_score;
    bool must_announce;
} GlobalFit;

/* The share of a cost by which another must be lower to be a gain. */
static inline double least_gain(const GlobalFit *fit)
{
    return fmax(1e-7, 100 * fit->box->noise);
}

/* ---- descent.c ---- */

/* Begins a descent at the trial. The groups first make so many steps. */
void descent_begin(GlobalFit *fit, FitAttempt attempt, int group_steps);

/* Takes the sums of the trial, and writes the next one. False if the descent has ended: in
 * `current` for the groups, and otherwise in `anchor`. */
bool descent_advance(GlobalFit *fit);

/* ---- attempts.c ---- */

/* Begins the first attempt, or with `only_polishes` the polish of the trial. */
void attempts_begin(GlobalFit *fit);

/* Books one Jacobian of the attempt under way. */
void attempts_count_work(GlobalFit *fit);

/* Books a descent that has ended, and begins the next. */
void attempts_go_on(GlobalFit *fit);

/* The fewest independent attempts that agree with the best point: on the shared axes, or on any
 * group. */
int attempts_agreements(const GlobalFit *fit);

#endif
