/* How costs compare. The includer defines INFINITY. */
#ifndef STARLING_KERNELS_COMMON_COST_ORDER_H
#define STARLING_KERNELS_COMMON_COST_ORDER_H

#include "kernels/common/launch.h"

/* A cost that is not finite ranks after every number. Adding zero makes -0 and 0 one value. */
STARLING_INLINE double starling_rank(double cost)
{
    return cost > -(double)INFINITY && cost < (double)INFINITY ? cost + 0.0 : (double)INFINITY;
}

/* Records a ranked cost. A particle that has had no finite cost has no place to go back to, so its
 * memory follows its position. */
STARLING_INLINE void starling_update_personal_best(const StarlingParticles *particles,
                                                   long long particle, double previous,
                                                   double ranked)
{
    particles->at_best[particle] = ranked < previous || previous == (double)INFINITY;
    if (ranked < previous || previous == (double)INFINITY)
        particles->best_cost[particle] = ranked;
}

#endif
