/* The update rule of the classic swarm, for one coordinate. The host and the GPU both compile this
 * and get the same bits, because no multiplication is fused with an addition: the library is built
 * with -ffp-contract=off. The includer defines `real`. */
#include "random.h"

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
    real position, velocity;
} StarlingCoordinate;

typedef struct StarlingWeights {
    real inertia, cognitive, social;
} StarlingWeights;

STARLING_INLINE StarlingWeights starling_weights(const StarlingRule *rule)
{
    StarlingWeights weights = {(real)rule->inertia, (real)rule->cognitive, (real)rule->social};
    return weights;
}

/* Uniform on [0, 1), with as many of the bits as `real` and a signed conversion hold. */
STARLING_INLINE real starling_uniform(unsigned bits)
{
    if (sizeof(real) == sizeof(float))
        return starling_times((real)(int)(bits >> 8), (real)(1.0 / 16777216));
    return starling_times((real)(int)(bits >> 1), (real)(1.0 / 2147483648.0));
}

/* NaN goes to the lower bound. */
STARLING_INLINE real starling_clip(real value, real lower, real upper)
{
    value = value >= lower ? value : lower;
    return value <= upper ? value : upper;
}

/* A random position, and a velocity of half the way to a second one. */
STARLING_INLINE StarlingCoordinate starling_scatter(real lower, real upper, unsigned first,
                                                    unsigned second)
{
    real here = lower + starling_times(starling_uniform(first), upper - lower);
    real there = lower + starling_times(starling_uniform(second), upper - lower);
    StarlingCoordinate next = {starling_clip(here, lower, upper),
                               starling_times(there - here, (real)0.5)};
    return next;
}

/* A particle that hits a wall stays on it and loses that part of its velocity. */
STARLING_INLINE StarlingCoordinate starling_fly(StarlingWeights weights, StarlingCoordinate now,
                                                real own, real leader, real lower, real upper,
                                                unsigned first, unsigned second)
{
    real own_pull = starling_times(weights.cognitive, starling_uniform(first));
    real leader_pull = starling_times(weights.social, starling_uniform(second));
    real velocity = starling_times(weights.inertia, now.velocity) +
                    starling_times(own_pull, own - now.position) +
                    starling_times(leader_pull, leader - now.position);
    real free = now.position + velocity;
    real position = starling_clip(free, lower, upper);
    StarlingCoordinate next = {position, position == free ? velocity : 0};
    return next;
}
