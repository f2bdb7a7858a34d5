/* The unit box that a method searches: a position from 0 to 1 for each free coordinate. transform.h
 * maps it to a cost's variables. */
#ifndef STARLING_MODEL_UNIT_BOX_H
#define STARLING_MODEL_UNIT_BOX_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "kernels/common/random.h"

/* The finest likely scale of a variable is its unit halved so often. */
enum { FINE_HALVINGS = 20 };

enum { PERIOD_TESTS = 3 };

/* All zeros describe a real variable that is kept in float64. */
typedef struct Coordinate {
    /* Two positions differ to the cost if they are resolution + relative * |position - origin|
     * apart. `origin` is where the variable is zero, which may be outside the box. */
    double resolution, relative, origin;
    int64_t levels; /* if not 0, the only positions are (k + 1/2) / levels */
    /* Of a range that may be far wider than the answer needs: a position that the answer may be
     * very near, and how often the range must be halved to come down to the finest likely scale. */
    double focus;
    int halvings;
    /* If its range is a full turn, it may be periodic without saying so. That may be tested so many
     * more times. */
    int period_tests;
    bool periodic; /* 1 is the same as 0 */
    /* It is one of `levels` coordinates in a row that make a permutation. Each stands for an item,
     * and the items come in the order of their positions. */
    bool is_permuted;
} Coordinate;

/* What a method's costs are. Checkpoints store these numbers. */
typedef enum Fidelity {
    FIDELITY_WHOLE = 0, /* the cost itself */
    FIDELITY_COARSE =
        1,             /* an estimate to explore, on which a polish need not make sure of its end */
    FIDELITY_FINE = 2, /* an estimate on which a polish learns the curvature, for the next */
    FIDELITY_FINAL = 3 /* the cost itself, after that: a polish saves its evaluations */
} Fidelity;

typedef struct Accuracy {
    Fidelity fidelity;
    double resolution; /* of estimates: costs that differ by less are alike. 0 if it is not known */
} Accuracy;

static inline bool is_estimate(Accuracy accuracy)
{
    return accuracy.fidelity == FIDELITY_COARSE || accuracy.fidelity == FIDELITY_FINE;
}

typedef struct UnitBox {
    int dimension;
    double noise; /* the relative rounding error of a cost */
    /* The constraints whose values are told. Each holds if its value is 0 or, for an inequality,
     * less. */
    int constraint_count;
    const bool *is_equality;
    int extreme_count;  /* the maxima and minima that a gradient can make soft; see method.h */
    bool is_continuous; /* it is known that no coordinate has levels */
    Accuracy accuracy;
    StarlingPhiloxKeys keys;
    Coordinate *coordinates;
} UnitBox;

/* Whether it is periodic. Islands know if none is, and without the test their loads overlap. */
static inline bool unit_wraps(const Coordinate *coordinate)
{
#ifdef STARLING_ISLANDS_MAY_WRAP
    if (!STARLING_ISLANDS_MAY_WRAP)
        return false;
#endif
    return coordinate->periodic;
}

/* Limits a value to a range. NaN becomes `least`. */
static inline double clamp(double value, double least, double most)
{
    return value > least ? (value < most ? value : most) : least;
}

/* Brings a position into the box: by wrapping if the coordinate is periodic, else by clipping. */
static inline double unit_confine(const Coordinate *coordinate, double position)
{
    return clamp(unit_wraps(coordinate) ? position - floor(position) : position, 0, 1);
}

/* The same, but a position beyond a bound is reflected, so that the bound is not tried again and
 * again. */
static inline double unit_reflect(const Coordinate *coordinate, double position)
{
    const double reflected = position > 1 ? 2 - position : fabs(position);
    return unit_confine(coordinate, unit_wraps(coordinate) ? position : reflected);
}

/* Rounds a position in the box to the middle of its level, if the coordinate has levels. */
static inline double unit_snap(const Coordinate *coordinate, double position)
{
    const double levels = (double)coordinate->levels;
    return levels > 0 ? (fmin(floor(position * levels), levels - 1) + 0.5) / levels : position;
}

enum { MOST_PERMUTED = 4096 };

/* Writes the items of a permutation of `count`, from 0, in the order of their `positions`. */
void unit_order(int count, const double *positions, int *items);

/* The same, and it snaps each position to the middle of its rank. */
void unit_snap_order(int count, double *positions, int *items);

bool unit_has_permutation(const UnitBox *box);

/* Snaps every position of a point, so that two points that the cost cannot tell apart are equal. */
void unit_snap_point(const UnitBox *box, double *point);

/* Whether two snapped points are so near that they are taken to be at one optimum. */
bool unit_are_near(const UnitBox *box, const double *point, const double *other);

/* The length, up to 1, that a move from `position` should be measured against. */
static inline double unit_scale(const Coordinate *coordinate, double position)
{
    const double finest = ldexp(1.0, FINE_HALVINGS - coordinate->halvings);
    return fmin(fmax(4 * fabs(position - coordinate->focus), finest), 1);
}

/* `to` less `from`, by the shorter way round if the coordinate is periodic. */
static inline double unit_offset(const Coordinate *coordinate, double from, double to)
{
    const double way = to - from;
    return unit_wraps(coordinate) && fabs(way) > 0.5 ? way - copysign(1, way) : way;
}

/* The least move from `position` that the cost can tell from none. */
static inline double unit_resolution(const Coordinate *coordinate, double position)
{
    return DBL_EPSILON * fmax(position, DBL_EPSILON) + coordinate->resolution +
           coordinate->relative * fabs(position - coordinate->origin);
}

/* Whether the position is on a bound that a step against `slope` would cross. */
static inline bool unit_blocks_descent(const Coordinate *coordinate, double position, double slope)
{
    return !unit_wraps(coordinate) && (slope > 0 ? position == 0 : position == 1);
}

#endif
