/* The random numbers of configurable PSO. Each depends only on the seed and on what it is for, so
 * particles can move in any order and on any device. */
#ifndef STARLING_TASKS_PSO_DRAWS_H
#define STARLING_TASKS_PSO_DRAWS_H

#include "model/unit_box.h"

typedef enum DrawPurpose {
    DRAW_MOVE,
    DRAW_BOUNDARY,
    DRAW_STRATA,
    DRAW_GUIDE,
    DRAW_NEIGHBOURS
} DrawPurpose;

/* The counter of a particle's words number `index` in a `round`, which is below 2^56. */
static inline StarlingBits draw_counter(DrawPurpose purpose, uint64_t round, int particle,
                                        int index)
{
    const StarlingBits counter = {(unsigned)index, (unsigned)particle, (unsigned)round,
                                  (unsigned)(round >> 32) ^ (unsigned)purpose << 24};
    return counter;
}

/* Between 0 and 1, and never either. */
static inline double draw_uniform(unsigned word)
{
    return (word + 0.5) * 0x1p-32;
}

/* Numbers one after another. Start with the keys and a counter whose index is 0. */
typedef struct DrawSequence {
    const StarlingPhiloxKeys *keys;
    StarlingBits counter, words;
    int left; /* of those words */
} DrawSequence;

static inline unsigned draw_word(DrawSequence *sequence)
{
    if (!sequence->left) {
        sequence->words = starling_philox(sequence->counter, sequence->keys);
        sequence->counter.a++;
        sequence->left = 4;
    }
    const StarlingBits words = sequence->words, rest = {words.b, words.c, words.d, 0};
    sequence->words = rest;
    sequence->left--;
    return words.a;
}

/* A whole number from 0 to limit - 1. */
static inline int draw_below(DrawSequence *sequence, int limit)
{
    return (int)((uint64_t)draw_word(sequence) * (unsigned)limit >> 32);
}

static inline unsigned draw_mix(unsigned word, unsigned key)
{
    word = (word ^ key) * STARLING_PHILOX_FIRST;
    return (word ^ word >> 15) * STARLING_PHILOX_SECOND;
}

/* Item `index` of the random permutation of 0 to count - 1 that `key` names, without the others.
 * It is a Feistel network on the next power of four, repeated until the result is below `count`. */
static inline int draw_permuted(StarlingBits key, int count, int index)
{
    int half = 2;
    while ((int64_t)1 << 2 * half < count)
        half++;
    unsigned high = (unsigned)index >> half, low = (unsigned)index & ((1U << half) - 1);
    do {
        for (unsigned pass = 0; pass < 2; pass++) {
            high ^= draw_mix(low, key.a + pass * key.c) >> (32 - half);
            low ^= draw_mix(high, key.b + pass * key.d) >> (32 - half);
            high ^= draw_mix(low, key.c + pass * key.b) >> (32 - half);
            low ^= draw_mix(high, key.d + pass * key.a) >> (32 - half);
        }
    } while ((high << half | low) >= (unsigned)count);
    return (int)(high << half | low);
}

#endif
