/* Whose best point each particle of a swarm is drawn to. Ties go to the lower particle. */
#ifndef STARLING_METHODS_TOPOLOGY_H
#define STARLING_METHODS_TOPOLOGY_H

#include "search/options.h"

typedef struct Placing {
    Score score;
    int particle;
} Placing;

typedef struct Circle {
    int size;
    const Score *scores; /* of the particles' best points */
    int *guides;         /* to fill */
    const Space *space;
    Stream stream; /* the same stream gives the same random links */
} Circle;

void guides_by_topology(Circle circle, Topology topology);

/* The best of `neighbours` other particles, drawn for each. `ranking` is room for `size`. */
void guides_by_lot(Circle circle, int neighbours, Placing *ranking);

#endif
