/* The calls of a checked cost's functions: their points and arguments, and the totals so far. */
#ifndef STARLING_COMMANDS_BOUNDS_TRIAL_H
#define STARLING_COMMANDS_BOUNDS_TRIAL_H

#include "commands/bounds/checked_cost.h"

enum { TRIAL_POINTS = 12 };

/* One total over the rows that were run at one point. */
typedef struct TrialTotal {
    double value, count;
    double *bins; /* of a histogram */
} TrialTotal;

typedef struct TrialPoint {
    void *x, *input; /* the second is what terms get: `x`, or its prepared values */
    int64_t rows;    /* that are in its totals */
    TrialTotal totals[MOST_TOTALS];
} TrialPoint;

/* Start from {cost, layout, rows}. */
typedef struct BoundsTrial {
    const Cost *cost;
    const Layout *layout;
    const Dataset *rows;
    CheckedCost checked;
    Allocations memory;
    TrialPoint points[TRIAL_POINTS];

    /* The arguments of the user's functions, each a region. */
    void *x, *prepared, *out;
    char *row, *totals;
    double *bins[MOST_TOTALS], *constraints;

    /* The call under way, for a message. Each is -1 if it has none. */
    int point;
    int64_t row_number;

    int64_t unset_prepared; /* the first that `prepare` has left unset, from 1; or 0 */
} BoundsTrial;

/* Once the cost is loaded: chooses the points, makes the arguments and reads the tables. */
int trial_set_up(BoundsTrial *trial, starling_error *error);

/* The rest are called within checked_cost_run. */

/* Runs `prepare` at a point, if the cost has it. */
void trial_prepare(BoundsTrial *trial, int point);

/* Makes row `number` the present one. It is at `index` in the `columns`, which are by field, and
 * NULL for a generated one. */
void trial_take_row(BoundsTrial *trial, char *const *columns, int64_t index, int64_t number);

/* Runs `term` or `terms` on the present row, and adds that to the point's totals if it `counts`. */
void trial_run_terms(BoundsTrial *trial, int point, bool counts);

/* Runs `cost` or `finish` at a point, and then the functions among the constraints. */
void trial_finish(BoundsTrial *trial, int point);

#endif
