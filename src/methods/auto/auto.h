/* The `auto` search: swarms that restart and grow, jumps along the coordinates, and polishes of
 * what they find and of random points, side by side in batches of one size. It works in the unit
 * box and knows no device. Its points depend on its options and on the costs that it is told, and
 * never on a budget. One thread at a time may use it. */
#ifndef STARLING_METHODS_AUTO_AUTO_H
#define STARLING_METHODS_AUTO_AUTO_H

#include "model/codec.h"

#include <stddef.h>

enum { AUTO_DEFAULT_SIZE = 128 };

typedef struct AutoOptions {
    int dimension;                 /* at least 1 */
    const Coordinate *coordinates; /* NULL if all are real */
    double noise;                  /* the relative rounding error of a cost; 0 is DBL_EPSILON */
    uint64_t seed;
    int size;            /* the evaluations in a batch; 0 for AUTO_DEFAULT_SIZE */
    bool least_squares;  /* the caller can form the sums of fit.h */
    bool is_constrained; /* and then their polish, which sees no constraint, takes turns with the
                            other */
    int start_count;
    const double *starts; /* rows; they are evaluated first */
} AutoOptions;

/* The arrays are the search's, and valid until it is told. The caller fills those that are not
 * const. */
typedef struct AutoBatch {
    int count;
    const double *points;  /* rows */
    const double *to_beat; /* a point that cannot beat this may be given any cost no lower */
    double *costs;
    double *violations; /* zero unless the caller sets them; the lower ranks first */

    int jacobian_count; /* see fit.h */
    const double *jacobians;
    double *sums;

    int64_t evaluations; /* of both; over the size only if one jacobian alone is */
} AutoBatch;

/* The most that a batch has. */
static inline int auto_most_jacobians(int size, int dimension)
{
    return size / (dimension + 1) + 1;
}

typedef struct Auto Auto;

/* Close the search even if this fails. */
int auto_open(const AutoOptions *options, Auto **opened, starling_error *error);
void auto_close(Auto *search);

/* Gives a batch of at most `most` evaluations. If that cuts it, the next batch is the rest. A batch
 * of no evaluations means that `most` is too few to go on. After a failure, only close. */
int auto_ask(Auto *search, int64_t most, AutoBatch *batch, starling_error *error);
void auto_tell(Auto *search, const AutoBatch *batch);

/* The default stop: the best has not moved for long enough. The search can still go on. */
bool auto_settled(const Auto *search);

/* The box of a search with these options. NULL if there is no memory. The caller frees it. */
Space *auto_new_space(const AutoOptions *options);

/* The whole state, once a batch that was not cut has been told. A reader's search was just opened
 * with the same options, whose `starts` may be NULL. */
int auto_serialize(Auto *search, Codec *codec, starling_error *error);

#endif
