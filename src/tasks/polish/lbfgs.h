/* Limited-memory BFGS by the two-loop recursion: a model of the curvature whose memory and time are
 * linear in the coordinates. */
#ifndef STARLING_TASKS_POLISH_LBFGS_H
#define STARLING_TASKS_POLISH_LBFGS_H

#include "tasks/task.h"

/* Arrays within a task. */
typedef struct Lbfgs {
    int n, kept;
    int64_t *pairs;   /* learnt since the last reset */
    double *diagonal; /* the curvature to assume, up to a factor, where the pairs say nothing */
    double *moves, *changes, *products, *weights; /* rings of the latest pairs */
} Lbfgs;

Lbfgs lbfgs_lay_out(ArrayPacker *packer, int dimension);

/* Forgets the pairs. */
void lbfgs_reset(const Lbfgs *lbfgs, const double *diagonal);

/* Learns from a `move` and the `change` of the gradient over it. */
void lbfgs_learn(const Lbfgs *lbfgs, const double *move, const double *change);

/* Writes the step to the model's minimum. Coordinates without a slope stay. */
void lbfgs_direction(const Lbfgs *lbfgs, const double *gradient, double *direction);

void lbfgs_serialize(const Lbfgs *lbfgs, Codec *codec);

#endif
