/* Exact hypervolumes, by the recursion of While, Bradstreet and Barone's WFG algorithm.
 *
 * A box has one corner at the origin, and is given by the other. Its sides are what a point gains
 * on the reference point in each objective, and none is negative. */
#ifndef STARLING_METHODS_PARETO_HYPERVOLUME_H
#define STARLING_METHODS_PARETO_HYPERVOLUME_H

#include "model/cost.h"

typedef struct Box {
    double sides[MOST_OBJECTIVES];
} Box;

/* The volume of the union of `count` boxes with `m` sides. It reorders them. `scratch` has room for
 * `m` times as many. */
double hypervolume_of(Box *boxes, int count, int m, Box *scratch);

/* The part of `box` that none of the `count` others has. `scratch` is as above. */
double hypervolume_beyond(const Box *box, const Box *others, int count, int m, Box *scratch);

#endif
