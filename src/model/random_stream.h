/* The random numbers of the methods, from the counter-based Philox generator.
 */
#ifndef STARLING_MODEL_RANDOM_STREAM_H
#define STARLING_MODEL_RANDOM_STREAM_H

#include "model/lanes.h"
#include "model/unit_box.h"

#include <stddef.h>

/* One of a seed's independent sequences of random numbers. Start it with all but `name` zero. */
typedef struct RandomStream {
    uint64_t name, drawn;
    unsigned words[4];
} RandomStream;

/* The next number of the stream, between 0 and 1 and never either. The box holds the seed. */
static inline double stream_uniform(RandomStream *stream, const UnitBox *box)
{
    if (stream->drawn % 4 == 0) {
        StarlingBits counter = {(unsigned)stream->drawn, (unsigned)(stream->drawn >> 32),
                                (unsigned)stream->name, (unsigned)(stream->name >> 32)};
        StarlingBits bits = starling_philox(counter, &box->keys);
        stream->words[0] = bits.a;
        stream->words[1] = bits.b;
        stream->words[2] = bits.c;
        stream->words[3] = bits.d;
    }
    const unsigned *words = stream->words, at = stream->drawn++ % 4;
#ifdef STARLING_GPU
    /* An index would keep the stream out of the registers. */
    const unsigned word = at == 0 ? words[0] : at == 1 ? words[1] : at == 2 ? words[2] : words[3];
#else
    const unsigned word = words[at];
#endif
    return (word + 0.5) * 0x1p-32;
}

/* Moves the stream to where so many numbers have been `drawn`. */
static inline void stream_seek(RandomStream *stream, const UnitBox *box, uint64_t drawn)
{
    if (stream->drawn == drawn)
        return;
    stream->drawn = drawn - drawn % 4;
    if (drawn % 4)
        stream_uniform(stream, box);
    stream->drawn = drawn;
}

/* The next number of the stream as a whole one from 0 to limit - 1. */
static inline int stream_below(RandomStream *stream, const UnitBox *box, int limit)
{
    return (int)(stream_uniform(stream, box) * limit);
}

/* A number that is nearly standard normal. The library's `log` may differ between machines. */
static inline double stream_normal(RandomStream *stream, const UnitBox *box)
{
    double sum = -1.5;
    for (int i = 0; i < 3; i++)
        sum += stream_uniform(stream, box);
    return 2 * sum;
}

/* Writes `count` points on a Latin hypercube: along every coordinate, one in each of `count` parts.
 * Each lane has its own copy of the stream.
 */
static inline void latin_hypercube(const UnitBox *box, RandomStream *stream, int count,
                                   double *points)
{
    const int64_t n = box->dimension;
    const uint64_t first = stream->drawn;
    SHARED_LOOP (i, n) {
        stream_seek(stream, box, first + 2 * (uint64_t)(i * count));
        for (int point = 0; point < count; point++) {
            const ptrdiff_t other = MEMBER_INDEX(stream_below(stream, box, point + 1), i, count, n);
            points[MEMBER_INDEX(point, i, count, n)] = points[other];
            points[other] = (point + stream_uniform(stream, box)) / count;
        }
    }
    stream_seek(stream, box, first + 2 * (uint64_t)(n * count));
    MEET_LANES();
}

#endif
