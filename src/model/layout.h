/* The sizes of a cost's points, rows and totals, which its kernels and the host agree on. */
#ifndef STARLING_MODEL_LAYOUT_H
#define STARLING_MODEL_LAYOUT_H

#include "model/cost.h"

/* The most coordinates of a fit with normal equations: exact ones, and by finite differences. */
enum { MOST_FITTED = 1024, MOST_DIFFERENCED = 256 };

/* The exact derivatives that the kernels have. All zeros if they have none. */
typedef struct DerivativeLayout {
    bool has_gradient, has_constraint_gradients;
    bool has_jacobian;          /* of the residuals, for the normal equations */
    bool may_jump;              /* the cost may not be continuous */
    bool is_term_short;         /* a few copies of it and of its derivatives compile quickly */
    int evaluations;            /* that a gradient counts as, which is about its work */
    int width;                  /* see StarlingAdjointLaunch */
    int ordered_totals;         /* see starling_gradient_length */
    int point_slots, row_slots; /* the values that a point's function and a row's keep */
} DerivativeLayout;

/* A term that is rewritten around its sums of products; see kernels/common/products.h. All zeros if
 * it is not. */
typedef struct ProductLayout {
    int length; /* of the longest vector */
    int row_vectors, weight_vectors;
    int sum_count; /* the pairs of those that the term uses */
    int hoisted, intercepts;
    int rest_length;          /* in operations */
    bool is_gathered;         /* the factors of some row vector are not neighbours in one column */
    bool has_integers;        /* among the factors */
    bool rest_indexes_inputs; /* by the row */
    bool has_thresholds;      /* see compile/products/thresholds.h */
    bool avoids_tensor_cores;
    bool has_gradient_kernel; /* kernels/gpu/product_gradient.cu suits the term */
} ProductLayout;

static inline int pair_count(const ProductLayout *products)
{
    return products->row_vectors * products->weight_vectors;
}

/* From one weight vector to the next: whole slices, in either precision. */
static inline int vector_pitch(const ProductLayout *products)
{
    const int slice = STARLING_SLICE_BYTES / sizeof(float);
    return (products->length + slice - 1) / slice * slice;
}

static inline int first_hoisted(const ProductLayout *products)
{
    return products->weight_vectors * vector_pitch(products);
}

/* The numbers that starling_term_weights gives. */
static inline int weight_count(const ProductLayout *products)
{
    return first_hoisted(products) + products->hoisted;
}

/* What the stages of configurable PSO have as constants. All zeros if the code has no such stages.
 */
typedef struct PsoLayout {
    int axes;
    int moved_axes;         /* by repair */
    bool is_linear;         /* every axis is */
    bool has_local_scratch; /* a GPU thread's scratch for constraints is not in the launch's */
} PsoLayout;

/* The islands that a GPU's code has; see tasks/islands.h. All zeros if it has none. */
typedef struct IslandLayout {
    int axes, level_axes; /* the second are not those of permutations */
    int size;             /* of a swarm */
    bool is_plain;        /* every coordinate is a linear axis */
    bool may_wrap;        /* some axis is periodic */
    bool is_discrete;     /* every axis has levels */
    bool is_smooth;       /* none has, and there are no constraints, totals or prepared values */
    double operations;    /* see compile/work.h; infinite if they cannot all be counted */
    int multiprocessors;  /* that the first epochs fill */
    /* These three are by IslandKind. */
    int counts[2];         /* that fill a multiprocessor */
    int most_points[2];    /* that an island evaluates in a step */
    int64_t task_bytes[2]; /* that it keeps between launches */
} IslandLayout;

/* A global fit whose groups share only some variables, so that its normal equations are summed by
 * group. All zeros for any other cost. */
typedef struct GroupLayout {
    int count;
    int width; /* the shared coordinates, and one more for each variable that is per group */
    int field; /* of Row, with the row's group */
} GroupLayout;

typedef struct Layout {
    Precision precision;
    int dimension;
    int pitch;     /* reals from one point to the next: the dimension, with padding */
    bool has_draw; /* a point's coordinates are followed by the number of its draw, for DRAW */
    bool has_rows, has_generated, is_prepared, fast_math;
    bool has_one_copy; /* a GPU thread has one copy of the term, and so one particle */
    bool is_custom;    /* a kernel, a plugin or the caller evaluates the cost */
    bool has_kernel;   /* it is the first of those: cost.cuda */

    /* The dimension and the pitch of what a term is given: the point, or its prepared values. */
    int inputs, input_pitch;

    int total_count; /* 1 for a plain term */
    /* The tallies of one point; see StarlingTallies. A total's words end where the next one's
     * begin. */
    int first_words[MOST_TOTALS + 1], first_bins[MOST_TOTALS];
    int tally_words, ranked_count;
    int given_count; /* the numbers that `finish` is given: the totals, and their histograms' bins
                      */

    int column_count;
    int columns[STARLING_MOST_COLUMNS]; /* of the dataset, for each field of Row */
    int column_bytes[STARLING_MOST_COLUMNS];
    int64_t row_bytes;

    int objective_count; /* that the kernels give; 0 for one cost */
    int relation_count;  /* in the constraints */
    int equality_count;  /* among those */
    bool has_residuals;  /* the devices can form normal equations; see StarlingBandSums */
    int row_residuals;   /* of a fit; else 0 */
    bool lists_residuals, is_squared; /* see kernels/common/residuals.h */
    GroupLayout groups;
    DerivativeLayout derivatives;
    ProductLayout products;
    StarlingEachShape each; /* all zeros, unless the kernels are those of `each` and no others */
    PsoLayout pso;
    IslandLayout islands;
    int table_count;
    int64_t table_bytes[MOST_TABLES];
} Layout;

/* The sizes that follow from the cost alone. Generating its source fills in the others. */
Layout layout_of(const Cost *cost, bool has_rows, Precision precision);

/* Makes room in each point for the number of its draw. */
void layout_add_draw(Layout *layout);

/* Whether the kernels include that of kernels/common/constraints.h. */
static inline bool has_constraint_kernel(const Layout *layout)
{
    return layout->relation_count || layout->objective_count;
}

/* Whether the rows stay on the devices or stream through them. Those of `each` go there in batches.
 */
static inline bool places_rows(const Layout *layout)
{
    return layout->has_rows && !layout->each.axes;
}

/* Whether Starling's own kernels read all those rows for a point. */
static inline bool is_scanned(const Layout *layout)
{
    return places_rows(layout) && !layout->is_custom;
}

/* Whether its hop islands descend by gradients. */
static inline bool islands_descend(const Layout *layout)
{
    const DerivativeLayout *derivatives = &layout->derivatives;
    return layout->islands.is_smooth && derivatives->has_gradient &&
           derivatives->row_slots <= STARLING_MOST_GROUP_SLOTS &&
           (derivatives->has_jacobian || !layout->has_residuals);
}

static inline bool has_hop_islands(const Layout *layout)
{
    return islands_descend(layout) || layout->islands.is_discrete;
}

/* Whether a fit of this layout gets standard errors. */
static inline bool has_standard_errors(const Layout *layout)
{
    return layout->has_residuals && (layout->derivatives.has_jacobian || layout->groups.count ||
                                     layout->dimension <= MOST_DIFFERENCED);
}

/* The columns of each Jacobian that the evaluator sums. */
static inline int jacobian_width(const Layout *layout)
{
    return layout->groups.count ? layout->groups.width
           : layout->dimension < STARLING_MOST_COLUMNS_A_JACOBIAN
               ? layout->dimension
               : STARLING_MOST_COLUMNS_A_JACOBIAN;
}

/* Whether a GPU sums the gradient with the rewritten term. */
static inline bool has_product_gradient(const Layout *layout)
{
    return layout->derivatives.has_gradient && layout->products.has_gradient_kernel;
}

/* The numbers that a point's constraints give; see StarlingConstraintLaunch. */
static inline int64_t constraint_numbers(const Layout *layout)
{
    return 2 * (int64_t)layout->relation_count;
}

/* The numbers that such a launch writes for a point. */
static inline int64_t launch_numbers(const Layout *layout, const StarlingConstraintLaunch *launch)
{
    return launch->gives_objectives ? layout->objective_count : constraint_numbers(layout);
}

/* Moves the launch's arrays on by so many points. */
void launch_skip_points(const Layout *layout, StarlingConstraintLaunch *launch, int64_t count);

/* A rough count of the instructions in a term. */
static inline double term_work(const Layout *layout)
{
    return 16 + (double)layout->row_bytes / 3;
}

/* From one point to the next, in an array of them. */
static inline int64_t point_bytes(const Layout *layout)
{
    return (int64_t)layout->pitch * real_bytes(layout->precision);
}

#endif
