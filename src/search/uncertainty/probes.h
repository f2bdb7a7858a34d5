/* Points near the best one, each of which differs from it along one axis of a curvature or two.
 * They count as no evaluations. */
#ifndef STARLING_SEARCH_UNCERTAINTY_PROBES_H
#define STARLING_SEARCH_UNCERTAINTY_PROBES_H

#include "eval/evaluator.h"
#include "search/uncertainty/curvature.h"

typedef struct Probes {
    Evaluator *evaluator;
    const Curvature *curvature;
    const double *centre;
    int64_t count;       /* set it to 0 to begin anew */
    double *points;      /* in doubles */
    double *costs;       /* with the sign that the search lowers */
    double *constraints; /* as in Request */
} Probes;

/* Takes room for so many from `memory`. */
int probes_open(Probes *probes, Evaluator *evaluator, const Curvature *curvature,
                const double *centre, int64_t most, Allocations *memory, starling_error *error);

/* Adds the centre. */
void probes_add(Probes *probes);

/* Moves the latest along an axis, which wraps a periodic one and stops any other at its bound.
 * Returns the move as the precision holds it. */
double probes_move(const Probes *probes, int axis, double step);

/* Writes their costs and constraints; or with `gradients`, only those of the cost, by point and
 * coordinate. */
int probes_evaluate(const Probes *probes, double *gradients, starling_error *error);

/* Fills in the slopes of the equalities by central differences, with the `steps` by axis. Probes
 * 2 i and 2 i + 1 are then those above and below along axis i. */
int probes_differentiate(Probes *probes, const double *steps, starling_error *error);

/* The value of equality number `equality` at a probe. */
double probes_equality(const Probes *probes, int64_t probe, int equality);

#endif
