#include "methods/topology.h"

#include <stdlib.h>

enum { RANDOM_LINKS = 3 };

static bool precedes(Placing a, Placing b)
{
    return score_better(a.score, b.score) ||
           (!score_better(b.score, a.score) && a.particle < b.particle);
}

static void inform(const Circle *circle, int from, int to)
{
    const int guide = circle->guides[to];
    if (precedes((Placing){circle->scores[from], from}, (Placing){circle->scores[guide], guide}))
        circle->guides[to] = from;
}

static void link_at(const Circle *circle, int distance)
{
    for (int i = 0; i < circle->size; i++) {
        const int other = (int)(((int64_t)i + distance) % circle->size);
        inform(circle, i, other);
        inform(circle, other, i);
    }
}

void guides_by_topology(Circle circle, Topology topology)
{
    for (int i = 0; i < circle.size; i++)
        circle.guides[i] = i;
    if (topology == TOPOLOGY_RING || topology == TOPOLOGY_VON_NEUMANN)
        link_at(&circle, 1);
    if (topology == TOPOLOGY_VON_NEUMANN)
        link_at(&circle, (int)sqrt(circle.size));
    for (int i = 0; topology == TOPOLOGY_RANDOM && i < circle.size; i++)
        for (int link = 0; link < RANDOM_LINKS; link++)
            inform(&circle, i, stream_below(&circle.stream, circle.space, circle.size));
    for (int i = 0; topology == TOPOLOGY_GLOBAL && i < circle.size; i++)
        inform(&circle, i, 0);
    for (int i = 0; topology == TOPOLOGY_GLOBAL && i < circle.size; i++)
        circle.guides[i] = circle.guides[0];
}

static int compare_placings(const void *first, const void *second)
{
    const Placing *a = first, *b = second;
    return precedes(*b, *a) - precedes(*a, *b);
}

/* Going down the ranking, each particle is among those drawn with a known chance, so the first one
 * is found in a few steps without drawing the rest. */
void guides_by_lot(Circle circle, int neighbours, Placing *ranking)
{
    for (int i = 0; i < circle.size; i++)
        ranking[i] = (Placing){circle.scores[i], i};
    qsort(ranking, (size_t)circle.size, sizeof *ranking, compare_placings);
    for (int i = 0; i < circle.size; i++) {
        circle.guides[i] = i;
        for (int place = 0, left = circle.size - 1; left && circle.guides[i] == i; place++)
            if (ranking[place].particle != i &&
                stream_below(&circle.stream, circle.space, left--) < neighbours)
                circle.guides[i] = ranking[place].particle;
    }
}
