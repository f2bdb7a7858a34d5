/* What a search asks of whatever evaluates its points, and what it gets back. */
#ifndef STARLING_EVAL_REQUEST_H
#define STARLING_EVAL_REQUEST_H

#include "model/layout.h"

/* Points around which the normal equations of least squares are wanted; see StarlingJacobians. */
typedef struct Jacobians {
    int count;
    const void *points; /* every one within the bounds, in use or not */
    const int *tables;
    double *sums; /* by Jacobian and product */
} Jacobians;

/* The points, and the numbers in a table, that each Jacobian has room for. */
static inline int jacobian_points(const Layout *layout)
{
    return 2 * layout->dimension + 1;
}

/* The sums of each Jacobian. */
static inline int jacobian_products(const Layout *layout)
{
    return starling_triangle(layout->dimension + 1);
}

/* So many of `jacobians` from `first` on, in the same arrays. */
Jacobians jacobians_part(const Jacobians *jacobians, const Layout *layout, int first, int count);

typedef enum RowSet {
    ALL_ROWS,
    SAMPLED_ROWS, /* those of the evaluator's latest `draw_sample` */
    ROW_SETS
} RowSet;

/* The arrays are the asker's, and must last until every point has had its reply. As with Ceres's
 * Evaluator, each output is optional: one that is NULL is not computed. */
typedef struct Request {
    int64_t first_id; /* point i has the id first_id + i */
    int64_t count;
    const void *points; /* in the layout's precision and pitch */
    RowSet rows;
    /* NULL, or a cost for each point. One that cannot beat it may get any cost that is no lower. */
    const double *to_beat;
    bool is_uncounted; /* left out of the devices' usage, as the work on standard errors is */
    bool is_untimed;   /* unlike the usual requests, so its time must not move the split */

    double *costs;
    double *totals; /* with the costs; for each point as in StarlingTallies.given */
    /* For each point, the value of each of the evaluator's relations, and then the size of each, of
     * which an equality's tolerance is a share. Without `costs`, those that read totals mean
     * nothing. */
    double *constraints;
    /* For each point, by how much it misses constraints that only the evaluator knows. An evaluator
     * that has none leaves these as they are. */
    double *violations;
    /* Further points, around each of which J'J, J'r and r'r of the residuals are wanted. */
    const Jacobians *normal_equations;
} Request;

/* Points whose outputs have been written. Replies may come in any order, and the one that completes
 * a request also brings its normal equations. */
typedef struct Reply {
    int64_t first_id, count;
} Reply;

/* Makes a request's `points` from `count` points in doubles, or with `values` NULL from the middle
 * of the bounds. Free them. NULL if there is no memory. */
void *pack_points(const Cost *cost, const Layout *layout, const double *values, int64_t count);

#endif
