/* The CPU kernel for costs without rows.
 *
 * Short points are transposed into one vector's worth of lanes, so that the compiler can vectorise
 * the user's cost across particles. The last block is padded, because vector and scalar maths
 * functions differ in the last bits. A long point is left to the vectorising of its own loops. */
#include "kernels/common/launch.h"

STARLING_USER_INLINE real cost(const real *x);

enum { STARLING_LANES = 32 / sizeof(real) };

#if STARLING_STAGED

__attribute__((flatten, noinline)) static void
starling_cost_block(const real (*restrict block)[STARLING_LANES], real *restrict costs)
{
#pragma GCC ivdep
#pragma GCC unroll 1
    for (int lane = 0; lane < STARLING_LANES; lane++) {
        real x[STARLING_INPUTS];
#pragma GCC unroll 256
        for (int d = 0; d < STARLING_INPUTS; d++)
            x[d] = block[d][lane];
        costs[lane] = cost(x);
    }
}

void starling_evaluate(const void *points, int count, double *costs)
{
    for (int first = 0; first < count; first += STARLING_LANES) {
        _Alignas(32) real block[STARLING_INPUTS][STARLING_LANES], values[STARLING_LANES];
        int length = count - first < STARLING_LANES ? count - first : STARLING_LANES;
        for (int lane = 0; lane < STARLING_LANES; lane++) {
            long long particle = first + (lane < length ? lane : length - 1);
            for (int d = 0; d < STARLING_INPUTS; d++)
                block[d][lane] = ((const real *)points)[particle * STARLING_PITCH + d];
        }
        starling_cost_block((const real(*)[STARLING_LANES])block, values);
        for (int lane = 0; lane < length; lane++)
            costs[first + lane] = values[lane];
    }
}

#else

__attribute__((flatten, noinline)) static real starling_cost_point(const real *restrict x)
{
    return cost(x);
}

void starling_evaluate(const void *points, int count, double *costs)
{
    for (long long particle = 0; particle < count; particle++)
        costs[particle] = starling_cost_point((const real *)points + particle * STARLING_PITCH);
}

#endif
