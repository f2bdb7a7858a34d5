/* Moves a blurred descent by its members' costs, and not by their ranks.
 *
 * Ranks lead to about the least median. If the noise is skewed, or larger in some places than in
 * others, that may be far from the least mean. So is the least mean of a wide distribution, if the
 * cost is steeper on one side. The pulls show that too, and the distribution is then kept narrower.
 */
#ifndef STARLING_METHODS_NOISY_PULLS_H
#define STARLING_METHODS_NOISY_PULLS_H

#include "methods/noisy/evidence.h"
#include "tasks/explore/evolution_strategy.h"

typedef struct Pulls {
    double *of_members;
    double variance;    /* of the members' costs, lately; 0 before the first generation */
    Evidence asymmetry; /* since the latest narrowing */
    double widest_step; /* infinite until a narrowing */
} Pulls;

Pulls pulls_open(int dimension, int most_size, Allocations *memory);
void pulls_reset(Pulls *pulls);

/* Sets `of_members` from a generation's `scores`. A cost counts as at most `limit` from their
 * median, so that a cliff is no more than a steep slope. Returns false if the ranks must serve. */
bool pulls_measure(Pulls *pulls, const Strategy *strategy, const Score *scores, int size,
                   double limit);

void pulls_serialize(Pulls *pulls, Codec *codec);

#endif
