/* The gradients of the cost and the constraints by finite differences, whose points are called
 * probes. Central ones go down and up each coordinate in turn, and forward ones one way. */
#ifndef STARLING_TASKS_POLISH_SLOPES_H
#define STARLING_TASKS_POLISH_SLOPES_H

#include "tasks/task.h"

/* Arrays within a task. */
typedef struct Slopes {
    const UnitBox *box;
    const double *centre;
    double *widths;      /* of central probes */
    double *curvatures;  /* of the cost along each coordinate, or 0 where that is not known */
    Score *scores;       /* by probe */
    double *constraints; /* by probe */
} Slopes;

Slopes slopes_lay_out(ArrayPacker *packer, const UnitBox *box, const double *centre);

/* Sets the first widths. */
void slopes_start(const Slopes *slopes);

/* The distance of a forward probe from a centre with this cost. */
double slopes_forward_width(const Slopes *slopes, int coordinate, double cost);

/* Moves `point`, which holds the centre, to a probe. */
void slopes_probe(const Slopes *slopes, bool is_central, double cost, int probe, double *point);

void slopes_take(const Slopes *slopes, int probe, Evaluation evaluation);

/* Once every probe is taken, writes the gradient of the cost and then that of each constraint,
 * unless `gradients` is NULL. Central ones also give the curvatures. */
void slopes_estimate(const Slopes *slopes, bool is_central, Evaluation centre, double *gradients);

/* Fits the central widths to a polish whose rounds gain about `gain` on `cost`. */
void slopes_adapt(const Slopes *slopes, double gain, double cost);

/* With the first `taken` probes. */
void slopes_serialize(const Slopes *slopes, int taken, Codec *codec);

#endif
