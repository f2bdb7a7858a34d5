/* Applies a caller's starling_limits, which are the stop rules of MATLAB's particleswarm. Their
 * stall rule differs from a job's: it compares the best cost with that of a fixed number of
 * iterations ago. */
#ifndef STARLING_SEARCH_LIMITS_H
#define STARLING_SEARCH_LIMITS_H

#include "search/outcome.h"

/* Start from {0}, and free `gains`. */
typedef struct LimitTracker {
    Text gains;          /* the iteration and cost of each improvement, oldest first */
    size_t oldest;       /* the bytes of those that have left the window */
    double gain_seconds; /* of the latest */
} LimitTracker;

/* Takes the outcome and its `progress` after a burst, and returns the result's `stop` or NULL. If
 * it `is_provisional`, because the search is on a sample of the rows, stalls are counted from now.
 */
const char *limits_observe(LimitTracker *tracker, const starling_limits *limits,
                           const Outcome *outcome, Score progress, bool is_provisional);

#endif
