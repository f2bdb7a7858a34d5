/* The search gradient of a blurred descent: its members weighted by their costs, and not by their
 * ranks.
 *
 * Ranks lead to about the least median. If the noise is skewed, or larger in some places than in
 * others, that may be far from the least mean. So is the least mean of a wide distribution, if the
 * cost is steeper on one side. The weights show that too, and the distribution is then kept
 * narrower.
 */
#ifndef STARLING_METHODS_NOISY_SEARCH_GRADIENT_H
#define STARLING_METHODS_NOISY_SEARCH_GRADIENT_H

#include "methods/noisy/evidence.h"
#include "tasks/explore/evolution_strategy.h"

typedef struct SearchGradient {
    double *weights;
    double variance;    /* of the members' costs, lately; 0 before the first generation */
    Evidence asymmetry; /* since the latest narrowing */
    double widest_step; /* infinite until a narrowing */
} SearchGradient;

SearchGradient search_gradient_open(int dimension, int most_size, Allocations *memory);
void search_gradient_reset(SearchGradient *gradient);

/* Sets `weights` from a generation's `scores`. A cost counts as at most `limit` from their
 * median, so that a cliff is no more than a steep slope. Returns false if the ranks must serve. */
bool search_gradient_measure(SearchGradient *gradient, const Strategy *strategy,
                             const Score *scores, int size, double limit);

void search_gradient_serialize(SearchGradient *gradient, Codec *codec);

#endif
