/* The random numbers of many moves at once, on the host. */
#ifndef STARLING_BACKEND_CPU_HOST_RANDOM_H
#define STARLING_BACKEND_CPU_HOST_RANDOM_H

#include <stdint.h>

enum { MOST_DRAWS = 128 };

/* Draw i is for a pair of coordinates, whose numbers are at 2 * i and 2 * i + 1. */
typedef struct Draws {
    int particle[MOST_DRAWS], pair[MOST_DRAWS];
    unsigned first[2 * MOST_DRAWS], second[2 * MOST_DRAWS];
} Draws;

/* Fills in `count` draws as starling_move_bits would, with particles counted from `particle`. */
void host_random(unsigned long long seed, int64_t iteration, int particle, int count, Draws *draws);

#endif
