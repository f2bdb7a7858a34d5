/* The unit box of a search, how outcomes in it compare, and its random numbers. */
#ifndef STARLING_MODEL_SPACE_H
#define STARLING_MODEL_SPACE_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "kernels/common/random.h"

/* All zeros describe a real variable that is kept in float64. */
typedef struct Coordinate {
    /* Two positions differ to the cost if they are resolution + relative * |position - origin|
     * apart. `origin` is where the variable is zero, which may be outside the box. */
    double resolution, relative, origin;
    int64_t levels; /* if not 0, the only positions are (k + 1/2) / levels */
    bool periodic;  /* 1 is the same as 0 */
} Coordinate;

typedef struct Space {
    int dimension;
    double noise; /* the relative rounding error of a cost */
    StarlingPhiloxKeys keys;
    Coordinate coordinates[];
} Space;

/* An outcome. If the cost is not finite, both members are infinite. */
typedef struct Score {
    double violation, cost;
} Score;

#define NO_SCORE ((Score){INFINITY, INFINITY})

static inline Score score_of(double cost, double violation)
{
    return isfinite(cost) && violation < INFINITY
               ? (Score){violation > 0 ? violation : 0, cost + 0.0}
               : NO_SCORE;
}

static inline bool score_better(Score a, Score b)
{
    return a.violation < b.violation || (a.violation == b.violation && a.cost < b.cost);
}

/* A feasible point may have any cost and still be better than an infeasible one. */
static inline double score_to_beat(Score score)
{
    return score.violation > 0 ? INFINITY : score.cost;
}

/* How far `worse` is behind `better`, in whichever member decides between them. */
static inline double score_gap(Score worse, Score better)
{
    if (worse.violation == better.violation)
        return worse.cost < INFINITY ? worse.cost - better.cost : 0;
    return worse.violation - better.violation;
}

/* The member that a search is lowering. */
static inline double score_size(Score score)
{
    return score.violation > 0 ? score.violation : fabs(score.cost);
}

/* NaN becomes the lower limit. */
static inline double clamp(double value, double least, double most)
{
    return value > least ? (value < most ? value : most) : least;
}

static inline double space_confine(const Coordinate *coordinate, double position)
{
    return clamp(coordinate->periodic ? position - floor(position) : position, 0, 1);
}

/* The allowed position that stands for a confined one. */
static inline double space_snap(const Coordinate *coordinate, double position)
{
    const double levels = (double)coordinate->levels;
    return levels > 0 ? (fmin(floor(position * levels), levels - 1) + 0.5) / levels : position;
}

/* The shortest way between two confined positions. */
static inline double space_way(const Coordinate *coordinate, double from, double to)
{
    const double way = to - from;
    return coordinate->periodic && fabs(way) > 0.5 ? way - copysign(1, way) : way;
}

static inline double space_grain(const Coordinate *coordinate, double position)
{
    return DBL_EPSILON * fmax(position, DBL_EPSILON) + coordinate->resolution +
           coordinate->relative * fabs(position - coordinate->origin);
}

/* Whether a wall stops a descent down this slope. */
static inline bool space_blocked(const Coordinate *coordinate, double position, double slope)
{
    return !coordinate->periodic && (slope > 0 ? position == 0 : position == 1);
}

/* One of a seed's independent sequences of random numbers. Start it with all but `name` zero. */
typedef struct Stream {
    uint64_t name, drawn;
    unsigned words[4];
} Stream;

/* Between 0 and 1, and never either. */
static inline double stream_uniform(Stream *stream, const Space *space)
{
    if (stream->drawn % 4 == 0) {
        StarlingBits counter = {(unsigned)stream->drawn, (unsigned)(stream->drawn >> 32),
                                (unsigned)stream->name, (unsigned)(stream->name >> 32)};
        StarlingBits bits = starling_philox(counter, &space->keys);
        stream->words[0] = bits.a;
        stream->words[1] = bits.b;
        stream->words[2] = bits.c;
        stream->words[3] = bits.d;
    }
    return (stream->words[stream->drawn++ % 4] + 0.5) * 0x1p-32;
}

static inline int stream_below(Stream *stream, const Space *space, int limit)
{
    return (int)(stream_uniform(stream, space) * limit);
}

/* Writes `count` points on a Latin hypercube: along every coordinate, one in each of `count` parts.
 */
static inline void space_fill(const Space *space, Stream *stream, int count, double *points)
{
    const int64_t n = space->dimension;
    for (int64_t i = 0; i < n; i++)
        for (int point = 0; point < count; point++) {
            const int other = stream_below(stream, space, point + 1);
            points[point * n + i] = points[other * n + i];
            points[other * n + i] = (point + stream_uniform(stream, space)) / count;
        }
}

#endif
