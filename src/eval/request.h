/* What a search asks of whatever evaluates its points, and what it gets back. */
#ifndef STARLING_EVAL_REQUEST_H
#define STARLING_EVAL_REQUEST_H

#include "model/layout.h"

/* Points around which the normal equations of least squares are wanted; see StarlingBandSums. They
 * are exact if the layout has a Jacobian. */
typedef struct Jacobians {
    int count;
    const void *points; /* every one within the bounds, in use or not */
    const int *tables;
    double *sums; /* by Jacobian and product */
} Jacobians;

/* The numbers in the table of each Jacobian. */
static inline int jacobian_table_length(const Layout *layout)
{
    return 2 * jacobian_width(layout) + 2;
}

/* The points that it has room for. */
static inline int jacobian_points(const Layout *layout)
{
    return layout->derivatives.has_jacobian ? 1 : 2 * jacobian_width(layout) + 1;
}

/* Its sums, which are a triangle, or one for each group. */
static inline int64_t jacobian_products(const Layout *layout)
{
    return starling_triangle(jacobian_width(layout) + 1) *
           (int64_t)(layout->groups.count ? layout->groups.count : 1);
}

/* So many of `jacobians` from `first` on, in the same arrays. */
Jacobians jacobians_part(const Jacobians *jacobians, const Layout *layout, int first, int count);

enum { OF_THE_COST = -1 };

/* Points at which exact gradients are wanted: those of `functions` functions from `of` on. The
 * relations follow the cost. The layout must have such gradients. */
typedef struct Gradients {
    int count;
    int of; /* OF_THE_COST, or the number of a relation */
    int functions;
    const void *points;
    double *gradients; /* by point, function and coordinate; NaN where the value is not finite */
    double *values;    /* NULL, or by point and function the value that the traced code gives */

    /* NULL, or by point and extreme, which is a total that is a maximum or a minimum. One whose
     * width is not 0 is made soft, as kernels/common/weights.h says, with the inverse of that width
     * as its sharpness. A negative one asks for a p-norm, and is relative to the total. With an
     * infinite width it stays as it is, and has no gradient. */
    const double *widths;
    double *ranges; /* beside each width that is not 0: how far the total's values are apart, in the
                       form that suits it */
    double *blurs;  /* by point and function: the widths, each times the function's slope by it */
} Gradients;

/* Where an ordered total lies among its values; see kernels/common/weights.h. */
typedef struct Levels {
    double
        values[2]; /* the last that a top mean takes, or a quantile's upper and lower neighbour */
    double count;  /* of the values in a top mean */
    double share;  /* of a quantile's upper neighbour */
} Levels;

/* The subsets are those of the evaluator's latest `draw_subset` for each. */
typedef enum RowSet { ALL_ROWS, SMALL_SUBSET, LARGE_SUBSET, ROW_SETS } RowSet;

/* The values that each total has among the rows that are read, which may be a subset. */
typedef struct TotalValues {
    bool has_sample; /* eval/select/ has a sample of these rows */
    double sizes[MOST_TOTALS];
    double fractions[MOST_TOTALS]; /* of a ranked total, in place of its own */
    double scales[MOST_TOTALS];    /* from a histogram's counts to those of all the rows */
} TotalValues;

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
    bool may_reuse;    /* a single point may be the one that was last evaluated on all the rows */

    double *costs;
    double *totals; /* with the costs; for each point as in StarlingTallies.given */
    Levels *levels; /* with the totals; by point and total, and set only for the ranked ones */
    /* For each point, the value of each of the evaluator's relations, and then the size of each, of
     * which an equality's tolerance is a share. Without `costs`, those that read totals mean
     * nothing. */
    double *constraints;
    /* For each point, by how much it misses constraints that only the evaluator knows. An evaluator
     * that has none leaves these as they are. */
    double *violations;
    /* Further points, around each of which J'J, J'r and r'r of the residuals are wanted. */
    const Jacobians *normal_equations;
    const Gradients *gradients; /* further points again */
    const TotalValues *values;  /* NULL for those of the rows */
    double *objectives;         /* with the costs, which are then each point's first of these */
    /* So many more follow in `points`. Later requests will want their costs, so slow calls may
     * begin now. No earlier request has had them as upcoming. */
    int64_t upcoming;
} Request;

/* Points whose outputs have been written. Replies may come in any order, and the one that completes
 * a request also brings its normal equations and gradients. */
typedef struct Reply {
    int64_t first_id, count;
} Reply;

/* Makes a request's `points` from `count` points in doubles, or with `values` NULL from the middle
 * of the bounds. Free them. NULL if there is no memory. */
void *pack_points(const Cost *cost, const Layout *layout, const double *values, int64_t count);

/* The same from the random points of a `seed`, each of which is there `copies` times in a row. */
void *draw_packed_points(const Cost *cost, const Layout *layout, uint64_t seed, int count,
                         int copies);

#endif
