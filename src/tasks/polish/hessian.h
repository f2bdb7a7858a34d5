/* Measures the whole curvature at a polish's centre, from the exact gradients at one probe for each
 * coordinate. Each probe's direction is conjugate to those before, and its length is adapted until
 * it changes the cost by a given amount. So the floor of a narrow valley is measured as well as its
 * walls, and the small creases of a cost are averaged out. */
#ifndef STARLING_TASKS_POLISH_HESSIAN_H
#define STARLING_TASKS_POLISH_HESSIAN_H

#include "tasks/polish/descent.h"

typedef struct HessianState {
    int axis, pairs, tries;
    double length, wanted_change;
} HessianState;

/* Arrays within a task. */
typedef struct Hessian {
    HessianState *state;
    double *moves, *changes; /* of each probe, over the root of their product */
} Hessian;

/* Whether the box is small enough, and has no constraints. */
bool hessian_suits(const UnitBox *box);

Hessian hessian_lay_out(ArrayPacker *packer, const UnitBox *box);

/* The descent is dense, and has just set its direction. These two return whether a probe follows.
 * Once none does, the descent has the measured model, and the gradient at its centre again. */
bool hessian_begin(const Hessian *hessian, const Descent *descent, double wanted_change);
/* Takes the gradient at the probe from the descent. */
bool hessian_take(const Hessian *hessian, const Descent *descent);

void hessian_probe(const Hessian *hessian, const Descent *descent, double *point);

void hessian_serialize(const Hessian *hessian, const UnitBox *box, Codec *codec);

#endif
