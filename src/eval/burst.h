/* A burst is the iterations that a search makes before its driver looks at the stop rules again. On
 * the host that is one iteration. A swarm that lives on one device makes many. */
#ifndef STARLING_EVAL_BURST_H
#define STARLING_EVAL_BURST_H

#include "kernels/common/launch.h"
#include "model/assessment.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct Burst {
    /* Given by the driver. */
    int64_t iteration; /* the number of the first */
    int64_t most_steps;
    StarlingStopRules stop_rules; /* the stop rules that a device can apply by itself */
    double best;                  /* the cost of `leader` */
    const void *leader;           /* the best point so far, in the layout's precision and pitch */

    /* Found by the solver. The arrays last until the next burst. */
    int steps;           /* the iterations made; 0 if the budget allowed none */
    bool is_cut;         /* by a stop rule; set by an `ask` whose forecast `tells_cuts` */
    bool is_partial;     /* its one step was only a part of an iteration */
    const double *costs; /* by step: the best cost after it */
    const void *points;  /* by step: the point with that cost, but only where the cost fell */
    double violation;    /* of those points */
    int64_t evaluations, nonfinite;
    const Assessment *assessment; /* of its one point, from a method that makes them; else NULL */
} Burst;

#endif
