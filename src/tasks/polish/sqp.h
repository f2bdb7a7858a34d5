/* The steps of sequential quadratic programming. Each minimises a full BFGS model of the Lagrangian
 * within the box and the linearised constraints, and is judged by a merit: the cost plus a penalty
 * for each violation. A restoring step only lowers the violations. It is taken where the linearised
 * constraints contradict each other, and to end on a feasible point. */
#ifndef STARLING_TASKS_POLISH_SQP_H
#define STARLING_TASKS_POLISH_SQP_H

#include "tasks/task.h"

enum { SQP_MOST_SLOPES = 1 << 20 /* coordinates times constraints */ };

typedef struct SqpState {
    bool is_restoring;
    bool keeps_scale; /* the model is about right in every direction, so a move corrects only its
                         own */
    double margin;    /* how many roundings inside an inequality a step aims */
} SqpState;

/* Arrays within a task. The first three are its owner's. */
typedef struct Sqp {
    const UnitBox *box;
    const double *centre;
    const double *gradients; /* of the cost, and then of each constraint */
    SqpState *state;
    double *hessian;
    double *multipliers, *penalties,
        *weights; /* by constraint; the last make distances of values */
    double *factor, *pull, *lower, *upper, *targets, *spare, *work; /* scratch */
    bool *no_equalities;
} Sqp;

/* Whether the matrices are small enough. */
bool sqp_suits(int dimension, int constraint_count);

Sqp sqp_lay_out(ArrayPacker *packer, const UnitBox *box, const double *centre,
                const double *gradients);

/* Forgets the curvature that it has learnt. */
void sqp_reset(const Sqp *sqp, const double *diagonal);

/* Writes the gradient of the Lagrangian, with the multipliers of the latest step. */
void sqp_lagrangian(const Sqp *sqp, double *gradient);

/* Learns from a `move` and the `change` of that gradient over it. Overwrites the change. */
void sqp_learn(const Sqp *sqp, const double *move, double *change);

/* Writes the next step from a centre whose constraints have these `values`, and returns the change
 * of merit that it predicts. That is not below 0 if there is no step. */
double sqp_direction(const Sqp *sqp, const double *values, bool must_restore, double *direction);

/* The merit of a point, for comparing those along the latest step. */
double sqp_merit(const Sqp *sqp, Evaluation evaluation);

/* Writes the second-order correction of a step, at whose end the constraints had these `values`. It
 * bends the step back onto curved constraints. False if there is none. */
bool sqp_correct(const Sqp *sqp, const double *direction, const double *values, double *correction);

void sqp_serialize(const Sqp *sqp, Codec *codec);

#endif
