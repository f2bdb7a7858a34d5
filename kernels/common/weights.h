/* How the rows count in a gradient. This file is compiled into the library and into the kernels.
 *
 * Near a point, every total is a weighted sum of the rows' values. A sum or a mean weighs them all
 * alike. An ordered total, which is any other, weighs a row by where its value lies beside a level:
 * the maximum, the last value of a top mean, or each neighbour of a quantile. Values that tie at a
 * level share its weight.
 *
 * The scan finds the levels, but the gradient's kernel may round a value differently. So a first
 * pass of that kernel finds its own values beside each level, and a second sums the gradient.
 *
 * A maximum or a minimum may be made soft: level + log(sum of exp(sharpness * (value - level))) /
 * sharpness. Or it may be made a p-norm, which scales with the values: level times the pth root of
 * the sum of (value / level)^p, where p is the sharpness times the level. The first pass then finds
 * that sum, and the second weighs each row by its term. */
#ifndef STARLING_KERNELS_COMMON_WEIGHTS_H
#define STARLING_KERNELS_COMMON_WEIGHTS_H

#include "kernels/common/launch.h"

enum { STARLING_LEVELS = 2 };

/* The bands first to end - 1, as doubles like the sums beside them. All zeros stand for none. */
typedef struct StarlingBandRange {
    double first, end;
} StarlingBandRange;

STARLING_INLINE StarlingBandRange starling_join_bands(StarlingBandRange a, StarlingBandRange b)
{
    a.first = a.end == 0 || (b.end != 0 && b.first < a.first) ? b.first : a.first;
    a.end = b.end > a.end ? b.end : a.end;
    return a;
}

/* Of one total. Levels are of the negated values for a minimum or a bottom mean. */
typedef struct StarlingWeights {
    double weight; /* of every row, or for an ordered total of those above the first level */
    double levels[STARLING_LEVELS], tie_weights[STARLING_LEVELS];
    double sharpness; /* 0 unless the total is soft */
    int is_norm;
    StarlingBandRange bands; /* unless there are none, no row of another band has a weight */
} StarlingWeights;

/* The values beside a level. All zeros stand for no values. Of a soft total, `count` is the sum of
 * the terms, and `above` the lowest value of all. */
typedef struct StarlingNeighbours {
    double count;                                 /* of the values at the level or above it */
    double above, above_ties;                     /* the lowest of those, and how often it occurs */
    double below, below_ties;                     /* the same for the highest of the others */
    StarlingBandRange counted_bands, below_bands; /* the host adds where those two kinds are */
} StarlingNeighbours;

/* Adds the values of `other` to `own`. The order of such calls changes nothing. */
STARLING_INLINE void starling_add_neighbours(StarlingNeighbours *own, StarlingNeighbours other)
{
    own->count += other.count;
    if (other.above_ties != 0 && (own->above_ties == 0 || other.above <= own->above)) {
        own->above_ties = other.above_ties + (other.above == own->above ? own->above_ties : 0);
        own->above = other.above;
    }
    if (other.below_ties != 0 && (own->below_ties == 0 || other.below >= own->below)) {
        own->below_ties = other.below_ties + (other.below == own->below ? own->below_ties : 0);
        own->below = other.below;
    }
}

/* The numbers that the gradient's kernel gives for a band: the gradient by the `inputs`, the
 * weighted sum of the values, and then for each total of `ordered_totals` and each level its
 * StarlingNeighbours. That is all the totals if any is ordered, and otherwise none. */
STARLING_INLINE int starling_gradient_length(int inputs, int ordered_totals)
{
    return inputs + 1 +
           ordered_totals * STARLING_LEVELS * (int)(sizeof(StarlingNeighbours) / sizeof(double));
}

#endif
