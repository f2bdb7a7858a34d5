/* How two evaluated points compare: the lower violation of the constraints wins, and between equal
 * violations the lower cost. */
#ifndef STARLING_MODEL_SCORE_H
#define STARLING_MODEL_SCORE_H

#include "model/portable.h"

#include <math.h>
#include <stdbool.h>

/* The cost is the one that a search lowers: see cost_sign. If it is not finite, both members are
 * infinite. */
typedef struct Score {
    double violation, cost;
} Score;

#define NO_SCORE (LITERAL(Score){INFINITY, INFINITY})

static inline Score score_of(double cost, double violation)
{
    return isfinite(cost) && violation < INFINITY
               ? LITERAL(Score){violation > 0 ? violation : 0, cost + 0.0}
               : NO_SCORE;
}

static inline bool score_better(Score a, Score b)
{
    return a.violation < b.violation || (a.violation == b.violation && a.cost < b.cost);
}

/* The cost from which a point is sure not to beat `score`. A feasible point may have any cost and
 * still be better than an infeasible one. */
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

/* The magnitude of the violation while there is one, and then of the cost. */
static inline double score_size(Score score)
{
    return score.violation > 0 ? score.violation : fabs(score.cost);
}

#endif
