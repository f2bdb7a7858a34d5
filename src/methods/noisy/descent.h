/* One search of a noisy cost, from one start: an evolution strategy that stays just wide enough for
 * the differences within it to show through the noise, and whose means are then averaged.
 *
 * Each generation begins with a few draws at the descent's centre. They measure the noise, and give
 * a cost that no selection has made lucky. */
#ifndef STARLING_METHODS_NOISY_DESCENT_H
#define STARLING_METHODS_NOISY_DESCENT_H

#include "methods/noisy/draws.h"
#include "methods/noisy/search_gradient.h"

enum {
    LARGEST_GENERATION = 1 << 13,
    MOST_SIZED_COORDINATES = 64 /* beyond which sizes do not grow */
};

typedef struct NoisyDescent {
    Strategy strategy;
    int least_size;
    double size;         /* of a generation, before rounding */
    double variance;     /* of a draw at the centre, lately; NaN until it is known */
    double noise_share;  /* of the differences between its members, lately */
    double blurred;      /* the generations in which that share has been large, lately */
    double *centre;      /* its answer: the strategy's means, averaged while noise moves them */
    bool is_centre_lost; /* it had no finite or feasible cost, so a member stands in for it */
    int64_t evaluations;
    double largest_deviation;  /* among draws at the centre, lately, with a far longer memory */
    Evidence skew, unevenness; /* of the noise. They are kept from one start to the next */
    SearchGradient gradient;
} NoisyDescent;

NoisyDescent noisy_descent_open(const UnitBox *box, int least_size, Allocations *memory);

void noisy_descent_start(NoisyDescent *descent, const double *start, double step, int size,
                         uint64_t stream);

/* The members of the present generation, and the draws at the centre that come before them. In a
 * blurred one, the last two members repeat the first two. */
int noisy_descent_members(const NoisyDescent *descent);
int noisy_descent_draws(const NoisyDescent *descent);

void noisy_descent_member(const NoisyDescent *descent, int index, double *point);

/* Writes the centre as a point of the box. */
void noisy_descent_centre(const NoisyDescent *descent, double *point);

/* Ends a generation. The members' `scores` are overwritten, and have room for two of the largest.
 */
void noisy_descent_advance(NoisyDescent *descent, const Draws *at_centre, Score *scores);

/* Whether the draws so far show that the noise is skewed, or uneven from place to place. */
bool noisy_descent_has_irregular_noise(const NoisyDescent *descent);

/* Takes the `other`'s evidence of skew if that is clear and its own is not. A descent that has
 * converged gets few evaluations, and would be slow to see rare draws by itself. */
void noisy_descent_learn_skew(NoisyDescent *descent, const NoisyDescent *other);

/* Whether it has converged, or can go on only by many more evaluations. */
bool noisy_descent_has_arrived(const NoisyDescent *descent);

void noisy_descent_serialize(NoisyDescent *descent, Codec *codec);

#endif
