/* The update of global-best PSO with an inertia weight, for one coordinate:
 *   velocity = inertia * velocity + cognitive * r1 * (own best - x) + social * r2 * (leader - x)
 * The host and the GPU both compile this and get the same bits, because no multiplication is fused
 * with an addition: the library is built with -ffp-contract=off. The includer defines `real`. */
#include "kernels/common/random.h"

#ifdef __CUDA_ARCH__
STARLING_INLINE float starling_times(float a, float b)
{
    return __fmul_rn(a, b);
}

STARLING_INLINE double starling_times(double a, double b)
{
    return __dmul_rn(a, b);
}
#else
STARLING_INLINE real starling_times(real a, real b)
{
    return a * b;
}
#endif

typedef struct StarlingCoordinate {
    real position, previous;
} StarlingCoordinate;

typedef struct StarlingWeights {
    real inertia, cognitive, social;
} StarlingWeights;

/* starling_random_integer takes as many of the bits as `real` and a signed conversion hold. Times
 * STARLING_UNIT it is uniform on [0, 1). */
#define STARLING_UNIT (sizeof(real) == sizeof(float) ? 1.0 / 16777216 : 1.0 / 2147483648.0)
STARLING_INLINE real starling_random_integer(unsigned bits)
{
    return (real)(int)(bits >> (sizeof(real) == sizeof(float) ? 8 : 1));
}

STARLING_INLINE real starling_uniform(unsigned bits)
{
    return starling_times(starling_random_integer(bits), (real)STARLING_UNIT);
}

/* The cognitive and social weights come scaled by STARLING_UNIT, which is exact. */
STARLING_INLINE StarlingWeights starling_weights(const StarlingPsoParameters *rule)
{
    StarlingWeights weights = {(real)rule->inertia, (real)(rule->cognitive * STARLING_UNIT),
                               (real)(rule->social * STARLING_UNIT)};
    return weights;
}

/* NaN goes to the lower bound. */
STARLING_INLINE real starling_clip(real value, real lower, real upper)
{
    value = value > lower ? value : lower;
    return value < upper ? value : upper;
}

/* A random position, and a velocity of half the way to a second one. */
STARLING_INLINE StarlingCoordinate starling_initial_position(real lower, real upper, unsigned first,
                                                             unsigned second)
{
    real here = lower + starling_times(starling_uniform(first), upper - lower);
    real there = lower + starling_times(starling_uniform(second), upper - lower);
    StarlingCoordinate next = {starling_clip(here, lower, upper),
                               here - starling_times(there - here, (real)0.5)};
    return next;
}

/* The next position, from the personal best `own`, the `leader`, and two random words. A particle
 * that hits a bound stays on it and loses that part of its velocity. */
STARLING_INLINE real starling_next_position(StarlingWeights weights, StarlingCoordinate now,
                                            real own, real leader, real lower, real upper,
                                            unsigned first, unsigned second)
{
    real own_pull = starling_times(weights.cognitive, starling_random_integer(first));
    real leader_pull = starling_times(weights.social, starling_random_integer(second));
    real step = (now.position > lower) & (now.position < upper) ? now.position - now.previous : 0;
    real velocity = starling_times(weights.inertia, step) +
                    starling_times(own_pull, own - now.position) +
                    starling_times(leader_pull, leader - now.position);
    return starling_clip(now.position + velocity, lower, upper);
}
