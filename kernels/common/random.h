/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). It has no state, so a number depends on what
 * it is for and never on which device asks. */
#ifndef STARLING_KERNELS_COMMON_RANDOM_H
#define STARLING_KERNELS_COMMON_RANDOM_H

#include "kernels/common/launch.h"

#define STARLING_PHILOX_FIRST 0xD2511F53U
#define STARLING_PHILOX_SECOND 0xCD9E8D57U

#ifdef __CUDA_ARCH__
#define STARLING_EACH_ROUND _Pragma("unroll")
#else
#define STARLING_EACH_ROUND _Pragma("GCC unroll 10")
#endif

typedef struct StarlingBits {
    unsigned a, b, c, d;
} StarlingBits;

STARLING_INLINE StarlingPhiloxKeys starling_philox_keys(unsigned long long seed)
{
    StarlingPhiloxKeys keys;
    STARLING_EACH_ROUND
    for (unsigned round = 0; round < STARLING_PHILOX_ROUNDS; round++) {
        keys.low[round] = (unsigned)seed + round * 0x9E3779B9U;
        keys.high[round] = (unsigned)(seed >> 32) + round * 0xBB67AE85U;
    }
    return keys;
}

STARLING_INLINE StarlingBits starling_philox(StarlingBits counter, const StarlingPhiloxKeys *keys)
{
    STARLING_EACH_ROUND
    for (int round = 0; round < STARLING_PHILOX_ROUNDS; round++) {
        unsigned long long first = (unsigned long long)STARLING_PHILOX_FIRST * counter.a;
        unsigned long long second = (unsigned long long)STARLING_PHILOX_SECOND * counter.c;
        counter.a = (unsigned)(second >> 32) ^ counter.b ^ keys->low[round];
        counter.b = (unsigned)second;
        counter.c = (unsigned)(first >> 32) ^ counter.d ^ keys->high[round];
        counter.d = (unsigned)first;
    }
    return counter;
}

/* The numbers that move coordinates 2 * pair (a and b) and 2 * pair + 1 (c and d). */
STARLING_INLINE StarlingBits starling_move_bits(const StarlingPhiloxKeys *keys, long long iteration,
                                                int particle, int pair)
{
    StarlingBits counter = {(unsigned)pair, (unsigned)particle, (unsigned)iteration,
                            (unsigned)(iteration >> 32)};
    return starling_philox(counter, keys);
}

#endif
