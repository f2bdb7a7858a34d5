/* PSO's neighbourhood topologies. A particle's guide is the neighbour with the best personal best,
 * to which its social pull goes. Ties go to the particle with the lower index. */
#ifndef STARLING_METHODS_PSO_TOPOLOGY_H
#define STARLING_METHODS_PSO_TOPOLOGY_H

#include "methods/method.h"

typedef struct RankedParticle {
    Score score;
    int particle;
} RankedParticle;

typedef struct Neighbourhoods {
    int size;
    const Score *scores; /* of the particles' personal bests */
    int *guides;         /* to fill, by particle */
    const UnitBox *box;
    RandomStream stream; /* the same stream gives the same random links */
} Neighbourhoods;

/* Fills the guides from the links of `topology`. A particle is its own neighbour too. */
void guides_by_topology(Neighbourhoods swarm, Topology topology);

/* Fills the guides with the best of `neighbours` other particles, drawn afresh for each particle.
 * `ranking` is scratch for `size` entries. */
void guides_by_random_neighbours(Neighbourhoods swarm, int neighbours, RankedParticle *ranking);

#endif
