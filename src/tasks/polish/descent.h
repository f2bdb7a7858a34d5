/* What the polishes that follow a gradient share: a model of the curvature, the direction that it
 * gives, and the merit of a point on the way. The model is that of sqp.h if the box has
 * constraints, and else that of lbfgs.h. */
#ifndef STARLING_TASKS_POLISH_DESCENT_H
#define STARLING_TASKS_POLISH_DESCENT_H

#include "tasks/polish/lbfgs.h"
#include "tasks/polish/sqp.h"

/* Arrays within a task. */
typedef struct Descent {
    const UnitBox *box;
    bool is_dense;
    double *centre, *direction, *correction, *move;
    double *gradients;         /* at the centre: of the cost, and then of each constraint */
    double *constraints;       /* their values there */
    double *previous, *change; /* the Lagrangian's gradient before the move, and scratch */
    Sqp sqp;                   /* if it is dense */
    Lbfgs lbfgs;               /* if not */
} Descent;

/* With `is_dense` the model is that of sqp.h in any case, which knows the bounds. */
Descent descent_lay_out(ArrayPacker *packer, const UnitBox *box, bool is_dense);

/* Call this first when the gradients are new. */
void descent_clean_gradients(const Descent *descent);

/* Starts the model from the `curvatures` along the coordinates, but no less than keeps a step
 * short. Those may be 0, or NULL. */
void descent_reset(const Descent *descent, const double *curvatures);

/* Learns from the latest move. */
void descent_learn(const Descent *descent);

/* Sets the direction, and returns the slope of the merit along it. */
double descent_direct(const Descent *descent, bool must_restore);

Score descent_merit(const Descent *descent, Evaluation evaluation);

/* Writes the `point` at a `length` along the direction. */
void descent_go_along(const Descent *descent, double length, double *point);

/* Moves the centre to the point that waits in `move`, and leaves the move there. */
void descent_move(const Descent *descent);

/* An angle without a slope, beside a coordinate that a bound holds, is likely that of a radius of
 * 0. The way down then leads through the origin. This gives such angles half a turn, and returns
 * whether there were any. Call it with exact gradients that have not been cleaned. */
bool descent_turn_idle_angles(const Descent *descent);

/* The two parts of its state. */
void descent_serialize_vectors(const Descent *descent, Codec *codec);
void descent_serialize_model(const Descent *descent, Codec *codec);

#endif
