#include "methods/pso/topology.h"

#include <stdlib.h>

enum { RANDOM_LINKS = 3 };

static bool precedes(RankedParticle a, RankedParticle b)
{
    return score_better(a.score, b.score) ||
           (!score_better(b.score, a.score) && a.particle < b.particle);
}

static void inform(const Neighbourhoods *swarm, int from, int to)
{
    const int guide = swarm->guides[to];
    if (precedes((RankedParticle){swarm->scores[from], from},
                 (RankedParticle){swarm->scores[guide], guide}))
        swarm->guides[to] = from;
}

static void link_at(const Neighbourhoods *swarm, int distance)
{
    for (int i = 0; i < swarm->size; i++) {
        const int other = (int)(((int64_t)i + distance) % swarm->size);
        inform(swarm, i, other);
        inform(swarm, other, i);
    }
}

void guides_by_topology(Neighbourhoods swarm, Topology topology)
{
    for (int i = 0; i < swarm.size; i++)
        swarm.guides[i] = i;
    if (topology == TOPOLOGY_RING || topology == TOPOLOGY_VON_NEUMANN)
        link_at(&swarm, 1);
    if (topology == TOPOLOGY_VON_NEUMANN)
        link_at(&swarm, (int)sqrt(swarm.size));
    for (int i = 0; topology == TOPOLOGY_RANDOM && i < swarm.size; i++)
        for (int link = 0; link < RANDOM_LINKS; link++)
            inform(&swarm, i, stream_below(&swarm.stream, swarm.box, swarm.size));
    for (int i = 0; topology == TOPOLOGY_GLOBAL && i < swarm.size; i++)
        inform(&swarm, i, 0);
    for (int i = 0; topology == TOPOLOGY_GLOBAL && i < swarm.size; i++)
        swarm.guides[i] = swarm.guides[0];
}

static int compare_ranked(const void *first, const void *second)
{
    const RankedParticle *a = first, *b = second;
    return precedes(*b, *a) - precedes(*a, *b);
}

/* Going down the ranking, each particle is among those drawn with a known chance, so the first one
 * is found in a few steps without drawing the rest. */
void guides_by_random_neighbours(Neighbourhoods swarm, int neighbours, RankedParticle *ranking)
{
    for (int i = 0; i < swarm.size; i++)
        ranking[i] = (RankedParticle){swarm.scores[i], i};
    qsort(ranking, (size_t)swarm.size, sizeof *ranking, compare_ranked);
    for (int i = 0; i < swarm.size; i++) {
        swarm.guides[i] = i;
        for (int place = 0, left = swarm.size - 1; left && swarm.guides[i] == i; place++)
            if (ranking[place].particle != i &&
                stream_below(&swarm.stream, swarm.box, left--) < neighbours)
                swarm.guides[i] = ranking[place].particle;
    }
}
