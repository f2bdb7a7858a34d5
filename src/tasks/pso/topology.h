/* PSO's neighbourhood topologies. A particle's guide is the neighbour with the best personal best,
 * to which its social pull goes. Each particle finds its own. */
#ifndef STARLING_TASKS_PSO_TOPOLOGY_H
#define STARLING_TASKS_PSO_TOPOLOGY_H

#include "tasks/pso/draws.h"
#include "tasks/pso/swarm.h"

static inline RankedParticle better_guide(const PsoSwarm *swarm, RankedParticle guide, int other)
{
    const RankedParticle candidate = pso_ranked(swarm, other);
    return pso_precedes(candidate, guide) ? candidate : guide;
}

/* The best of `guide` and the two particles that are `distance` from `particle` round the ring. */
static inline RankedParticle guide_at_distance(const PsoSwarm *swarm, RankedParticle guide,
                                               int particle, int distance)
{
    const int size = swarm->rules->size, back = size - distance;
    guide = better_guide(swarm, guide, particle < back ? particle + distance : particle - back);
    return better_guide(swarm, guide, particle < distance ? particle + back : particle - distance);
}

/* If each particle informs three at random, the number that inform one is Poisson with a mean of 3.
 * That is how many uniform numbers can be multiplied before the product is below exp(-3). */
static inline int guide_by_random_links(const PsoSwarm *swarm, const StarlingPhiloxKeys *keys,
                                        int particle)
{
    DrawSequence draws = {keys, draw_counter(DRAW_GUIDE, swarm->state->links, particle, 0), {0}, 0};
    RankedParticle guide = pso_ranked(swarm, particle);
    double product = draw_uniform(draw_word(&draws));
    while (product > 0.049787068367863944) {
        guide = better_guide(swarm, guide, draw_below(&draws, swarm->rules->size));
        product *= draw_uniform(draw_word(&draws));
    }
    return guide.particle;
}

/* The best of a neighbourhood that is drawn from the particles behind the ranking. */
static inline int guide_among_unranked(const PsoSwarm *swarm, const StarlingPhiloxKeys *keys,
                                       int particle)
{
    const PsoState *state = swarm->state;
    const int size = swarm->rules->size;
    const StarlingBits key =
        starling_philox(draw_counter(DRAW_NEIGHBOURS, state->links, particle, 0), keys);
    RankedParticle guide = pso_ranked(swarm, particle);
    for (int i = 0, drawn = 0; i < size && drawn < state->neighbours; i++) {
        const RankedParticle other = pso_ranked(swarm, draw_permuted(key, size, i));
        if (other.particle == particle || !pso_precedes(state->last_ranked, other))
            continue;
        if (!drawn++ || pso_precedes(other, guide))
            guide = other;
    }
    return guide.particle;
}

/* The best of `neighbours` other particles, drawn afresh. Going down the ranking, each particle is
 * among those drawn with a known chance, so the first is found without drawing the rest. With a
 * quarter of the swarm that takes four steps on average. */
static inline int guide_by_random_neighbours(const PsoSwarm *swarm, const StarlingPhiloxKeys *keys,
                                             int particle)
{
    const PsoState *state = swarm->state;
    DrawSequence draws = {keys, draw_counter(DRAW_GUIDE, state->links, particle, 0), {0}, 0};
    const int count = swarm->rules->ranked;
    for (int place = 0, left = swarm->rules->size - 1; place < count; place++)
        if (state->ranking[place] != particle && draw_below(&draws, left--) < state->neighbours)
            return state->ranking[place];
    return guide_among_unranked(swarm, keys, particle);
}

/* In `classic` a particle is its own neighbour too. */
static inline int pso_guide(const PsoSwarm *swarm, const StarlingPhiloxKeys *keys, int particle)
{
    const Topology topology = swarm->rules->parameters.topology;
    if (swarm->rules->is_matlab)
        return guide_by_random_neighbours(swarm, keys, particle);
    if (topology == TOPOLOGY_GLOBAL)
        return swarm->state->ranking[0];
    if (topology == TOPOLOGY_RANDOM)
        return guide_by_random_links(swarm, keys, particle);
    RankedParticle guide = guide_at_distance(swarm, pso_ranked(swarm, particle), particle, 1);
    if (topology == TOPOLOGY_VON_NEUMANN)
        guide = guide_at_distance(swarm, guide, particle, (int)sqrt((double)swarm->rules->size));
    return guide.particle;
}

#endif
