/* How much rounding there is in the cost near its best point. Over very many rows in float32, that
 * may be a good part of the rise at one standard error. */
#ifndef STARLING_SEARCH_UNCERTAINTY_COST_ROUNDING_H
#define STARLING_SEARCH_UNCERTAINTY_COST_ROUNDING_H

#include "eval/evaluator.h"

typedef struct CostRounding {
    double deviation;
    double level; /* the usual cost there. A search's best is the luckiest, and so lower */
} CostRounding;

/* From points that are a few roundings from `point`, where the search's cost is `cost`. */
int cost_rounding_measure(Evaluator *evaluator, const double *point, double cost,
                          CostRounding *rounding, starling_error *error);

#endif
