/* Moves a batch's points onto the constraints that they break, before they are evaluated. Chance
 * would never put a point on an equality, and seldom in a corner. The algorithm is not told of the
 * move, so it sees a cost that is continuous in the whole box. Only constraints are evaluated here,
 * so those that read totals take no part. Inequalities take part only for `auto`. */
#ifndef STARLING_SEARCH_REPAIR_H
#define STARLING_SEARCH_REPAIR_H

#include "eval/problem.h"
#include "search/multistart.h"

int repair_batch(Problem *problem, Multistart *multistart, starling_error *error);

#endif
