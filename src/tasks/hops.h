/* Random points at which a polish or a small swarm begins. Each function writes a `point`, and for
 * each axis how far around it a swarm should reach. */
#ifndef STARLING_TASKS_HOPS_H
#define STARLING_TASKS_HOPS_H

#include "model/random_stream.h"

/* Moves one coordinate of a snapped point, a share of them or all, by up to their ranges or their
 * scales, halved a random number of times. A permutation has some items or stretches exchanged.
 * `reaches` may be NULL. */
void hop_from(const UnitBox *box, RandomStream *stream, const double *from, double *point,
              double *reaches);

/* Narrows each range around its focus: all by a like share of their halvings, or each by its own.
 * The point is within what is left. */
void hop_to_magnitudes(const UnitBox *box, RandomStream *stream, double *point, double *reaches);

/* Whether any range has a focus. */
bool hop_has_focus(const UnitBox *box);

#endif
