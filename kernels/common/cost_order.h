/* How costs are ordered, and the update of a personal best. The includer defines INFINITY. */
#ifndef STARLING_KERNELS_COMMON_COST_ORDER_H
#define STARLING_KERNELS_COMMON_COST_ORDER_H

#include "kernels/common/launch.h"

/* A cost that is not finite ranks after every number. Adding zero makes -0 and 0 one value. */
STARLING_INLINE double starling_rank(double cost)
{
    return cost > -(double)INFINITY && cost < (double)INFINITY ? cost + 0.0 : (double)INFINITY;
}

/* Updates a particle whose best cost was `previous` with its new `ranked` cost. Until it has had a
 * finite cost, its personal best follows its position. */
STARLING_INLINE void starling_update_personal_best(const StarlingParticles *particles,
                                                   long long particle, double previous,
                                                   double ranked)
{
    particles->at_best[particle] = ranked < previous || previous == (double)INFINITY;
    if (ranked < previous || previous == (double)INFINITY)
        particles->best_cost[particle] = ranked;
}

#endif
