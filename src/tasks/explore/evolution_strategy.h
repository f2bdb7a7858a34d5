/* CMA-ES, the evolution strategy that adapts its covariance matrix, with active updates. The rates
 * are those of Hansen's tutorial (arXiv:1604.00772). Beyond MOST_CORRELATED coordinates the matrix
 * is diagonal.
 *
 * It works without bounds. Its space is folded into the box by reflection, with the folds rounded,
 * so that an optimum on a bound is a smooth one, and no plateau lies beyond it. One that has to
 * stay wide would blur an optimum near a bound with its mirror image, and end between the two. It
 * `clips` instead, and its user adds strategy_penalty to the costs.
 *
 * It keeps no best point, so a lucky draw of a noisy cost does not hold it.
 * Unlike a task's, its size may change from one generation to the next. */
#ifndef STARLING_TASKS_EXPLORE_EVOLUTION_STRATEGY_H
#define STARLING_TASKS_EXPLORE_EVOLUTION_STRATEGY_H

#include "base/allocations.h"
#include "tasks/explore/population.h"

enum { MOST_CORRELATED = 128 };

typedef struct Strategy {
    const UnitBox *box;
    bool clips;
    bool learns_fast; /* for creases, where the step shrinks before the covariance has adapted */
    uint64_t stream, drawn; /* the name of its random stream, and how far this generation begins */
    int64_t generation;
    double step;        /* which multiplies the lengths */
    double *mean;       /* before folding */
    double *paths;      /* two: that of the step, and that of the covariance */
    double *covariance; /* n by n, or its diagonal */
    double *axes, *lengths;
    double *scratch;
    Ranked *ranking; /* scratch */
} Strategy;

/* Takes the arrays for generations of up to `most_size` from `memory`. */
Strategy strategy_open(const UnitBox *box, int most_size, Allocations *memory);

/* Begins anew around a `point` of the box, with the deviation `step` along every axis. */
void strategy_start(Strategy *strategy, const double *point, double step, uint64_t stream);

/* Writes member `index` of the present generation, before folding. */
void strategy_member(const Strategy *strategy, int index, double *point);

/* Folds such a point into the box, and snaps it. */
void strategy_fold(const Strategy *strategy, double *point);

/* At most the squared distance of member `index` from the box, in deviations along each coordinate.
 */
double strategy_penalty(const Strategy *strategy, int index);

/* A member, folded. */
static inline void strategy_point(const Strategy *strategy, int index, double *point)
{
    strategy_member(strategy, index, point);
    strategy_fold(strategy, point);
}

/* Member `index` as a standard normal vector, in directions that do not turn with the axes. It
 * lasts until the strategy is next used. */
const double *strategy_direction(const Strategy *strategy, int index);

/* Ends a generation, whose `size` members have these `scores`. There are at least 4. The mean moves
 * towards those that rank best, or else by the members' `gradient_weights`, whose sum is 0 and
 * whose squares' is about 1. */
void strategy_advance(Strategy *strategy, const Score *scores, const double *gradient_weights,
                      int size);

/* Whether its members are so near each other that the cost cannot tell them apart. */
bool strategy_has_converged(const Strategy *strategy);

void strategy_serialize(Strategy *strategy, Codec *codec);

#endif
