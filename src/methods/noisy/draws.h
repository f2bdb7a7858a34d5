/* The draws of a noisy cost at one point, by Welford's running sums. Start from {0}. */
#ifndef STARLING_METHODS_NOISY_DRAWS_H
#define STARLING_METHODS_NOISY_DRAWS_H

#include "model/codec.h"

typedef struct Draws {
    int64_t count; /* of those that were finite, as the sums are */
    double mean, squares, cubes, violation;
} Draws;

static inline void draws_add(Draws *draws, Score score)
{
    if (score.cost == INFINITY)
        return;
    const double offset = score.cost - draws->mean;
    draws->count++;
    draws->mean += offset / (double)draws->count;
    const double count = (double)draws->count, shift = offset / count;
    draws->cubes += shift * (shift * offset * (count - 1) * (count - 2) - 3 * draws->squares);
    draws->squares += offset * (score.cost - draws->mean);
    draws->violation += (score.violation - draws->violation) / (double)draws->count;
}

static inline Score draws_score(const Draws *draws)
{
    return draws->count ? score_of(draws->mean, draws->violation) : NO_SCORE;
}

/* Of one draw. NaN with fewer than two. */
static inline double draws_variance(const Draws *draws)
{
    return draws->count > 1 ? draws->squares / (double)(draws->count - 1) : NAN;
}

static inline void draws_serialize(Draws *draws, Codec *codec)
{
    codec_count(codec, &draws->count, MOST_COUNTED);
    codec_doubles(codec, &draws->mean, 1);
    codec_doubles(codec, &draws->squares, 1);
    codec_doubles(codec, &draws->cubes, 1);
    codec_doubles(codec, &draws->violation, 1);
}

#endif
