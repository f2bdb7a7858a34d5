/* Reproducible random numbers for a cost file, which gets them by #include <starling/random.h>.
 *
 *     Random random = random_stream(DRAW, path);
 *     real z = random_normal(&random);
 *
 * A stream follows from its two numbers alone, so the devices and their threads make no difference.
 * Starling replaces DRAW by a number that is new in each evaluation of a job with cost.noisy, and
 * otherwise by 0. The generator is SplitMix64 (Steele, Lea and Flood, 2014). */
#ifndef STARLING_RANDOM_H
#define STARLING_RANDOM_H

#include <starling/cost.h>

typedef struct Random {
    uint64_t starling_state;
} Random;

/* The next 64 random bits. */
static inline uint64_t random_bits(Random *starling_stream)
{
    starling_stream->starling_state += 0x9E3779B97F4A7C15UL;
    uint64_t starling_word = starling_stream->starling_state;
    starling_word = (starling_word ^ (starling_word >> 30)) * 0xBF58476D1CE4E5B9UL;
    starling_word = (starling_word ^ (starling_word >> 27)) * 0x94D049BB133111EBUL;
    return starling_word ^ (starling_word >> 31);
}

/* One of the independent streams of a draw. */
static inline Random random_stream(int64_t starling_draw, int64_t starling_index)
{
    Random starling_stream = {(uint64_t)starling_draw};
    starling_stream.starling_state = random_bits(&starling_stream) + (uint64_t)starling_index;
    starling_stream.starling_state = random_bits(&starling_stream);
    return starling_stream;
}

/* Between 0 and 1, and never either. */
static inline real random_uniform(Random *starling_stream)
{
#if STARLING_SINGLE
    return ((real)(uint32_t)(random_bits(starling_stream) >> 41) + 0.5) * 0x1p-23;
#else
    return ((real)(int64_t)(random_bits(starling_stream) >> 12) + 0.5) * 0x1p-52;
#endif
}

/* Standard normal, by Box and Muller's transform. In float32 it is within 5.8 of 0. */
static inline real random_normal(Random *starling_stream)
{
    const real starling_radius = sqrt(-2 * log(random_uniform(starling_stream)));
    return starling_radius * cos(2 * PI * random_uniform(starling_stream));
}

#endif
