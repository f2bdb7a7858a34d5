/* Moves a batch's points onto the equality constraints before they are evaluated. Chance would
 * never put a point there. The algorithm is not told of the move, so it sees a cost that is smooth
 * in the whole box. Only constraints are evaluated here, so those that read totals take no part. */
#ifndef STARLING_SEARCH_REPAIR_H
#define STARLING_SEARCH_REPAIR_H

#include "pool/problem.h"
#include "search/troupe.h"

int repair_batch(Problem *problem, Troupe *troupe, starling_error *error);

#endif
