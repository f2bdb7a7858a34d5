/* What the library and the kernels of `each` agree on. A group is the rows of one of its problems.
 */
#ifndef STARLING_KERNELS_COMMON_EACH_LAUNCH_H
#define STARLING_KERNELS_COMMON_EACH_LAUNCH_H

#include "kernels/common/launch.h"

/* A term whose derivative keeps more values has none in a group. */
#define STARLING_MOST_GROUP_SLOTS 128

enum {
    STARLING_MOST_TOTALS = 32,
    STARLING_EACH_THREADS = 64, /* in a GPU block */
    STARLING_EACH_BLOCKS = 6,   /* that a multiprocessor runs at once */
    STARLING_GROUP_PADDING = 8  /* real rows that must follow a group, for a CPU's last vector */
};

/* The sizes of a search, which a GPU's code has as constants. The axes of its box are in the order
 * of their kinds: real, with levels, and of permutations. */
typedef struct StarlingEachShape {
    int axes, real_axes, level_axes;
    int dimension, pitch, is_single; /* of a point */
    int is_linear;                   /* every axis is */
    int is_in_order;                 /* every axis has the number of its coordinate */
    int relation_count;
    int fits; /* the reals are polished by Levenberg-Marquardt, and have standard errors */
    int row_residuals, has_loss; /* of a fit */
    /* The parts of a thread's memory; see EachMemory. A task is one that polishes or explores, and
     * the last rounds explore with larger populations. */
    int cost_bytes, workspace_bytes, fit_bytes, polish_bytes, explore_bytes, last_explore_bytes;
} StarlingEachShape;

/* The rows of some groups, one after another. A common column has those of one, for them all. */
typedef struct StarlingGroupColumns {
    double fractions[STARLING_MOST_TOTALS]; /* of the ranked totals */
    unsigned char is_common[STARLING_MOST_COLUMNS];
#ifdef STARLING_COLUMN_COUNT
    const unsigned char *at[STARLING_COLUMN_COUNT + 1];
#else
    const unsigned char *at[STARLING_MOST_COLUMNS + 1];
#endif
} StarlingGroupColumns;

typedef struct StarlingGroup {
    const StarlingGroupColumns *columns;
    long long first; /* row */
    int rows;
    void *memory; /* `cost_bytes` of the thread's own: the histograms' bins, and prepared values */
} StarlingGroup;

/* The functions of group_cost.h, as a CPU's library finds them. */
typedef struct StarlingGroupFunctions {
    double (*cost)(const StarlingGroup *group, const void *point, double *relations);
    int (*has_slopes)(const StarlingGroup *group, const void *point);
    void (*gradient)(const StarlingGroup *group, const void *point, double *gradient);
    void (*exact_products)(const StarlingGroup *group, const void *point, int measure,
                           double *products);
    void (*differenced_products)(const StarlingGroup *group, const void *points, int measure,
                                 double *products);
} StarlingGroupFunctions;

#endif
