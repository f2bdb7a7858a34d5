/* A gradient by the chain rule, from the end. `finish`, or a constraint, gives its derivatives by
 * the totals. Those become the weights with which the rows' gradients are summed, and that sum goes
 * back through `prepare`. */
#include "eval/derivatives/derivatives.h"

#include "kernels/common/weights.h"

#include <math.h>

typedef struct Chain {
    Problem *problem;
    const Layout *layout;
    const Request *request;
    const Gradients *wanted;
    Allocations memory;
    Adjoints outer; /* of the last function. Its values and gradients gather the results */
    double *totals; /* by point and total, as are the next three */
    Levels *levels;
    StarlingWeights *weights;
    double *slopes; /* of the last function by each total, over the scale */
    double *scales; /* by point: what its weights were divided by, to suit float32's range */
} Chain;

static int find_totals(Chain *chain, starling_error *error)
{
    const size_t count = (size_t)chain->wanted->count, totals = (size_t)chain->layout->total_count;
    double *costs = calloc_in(&chain->memory, count, sizeof *costs);
    chain->totals = calloc_in(&chain->memory, count * totals, sizeof(double));
    chain->levels = calloc_in(&chain->memory, count * totals, sizeof(Levels));
    TRY(allocations_status(&chain->memory, error));
    TRY(problem_evaluate(chain->problem,
                         &(Request){.count = chain->wanted->count,
                                    .points = chain->wanted->points,
                                    .rows = chain->request->rows,
                                    .is_untimed = true,
                                    .costs = costs,
                                    .totals = chain->totals,
                                    .levels = chain->layout->ranked_count ? chain->levels : NULL},
                         error));
    for (size_t i = 0; i < count; i++)
        memcpy(adjoint_totals(&chain->outer, (int64_t)i), chain->totals + i * totals,
               totals * sizeof(double));
    return 0;
}

/* Leaves each point's value as the first of its values. */
static int differentiate_outer(Chain *chain, starling_error *error)
{
    const Adjoints *outer = &chain->outer;
    const int of = chain->wanted->of, output = of == OF_THE_COST ? 0 : of;
    for (int i = 0; i < outer->count; i++)
        adjoint_seeds(outer, i)[output] = 1;
    TRY(adjoints_evaluate(&chain->problem->deployment,
                          of == OF_THE_COST ? STARLING_OBJECTIVE_ADJOINT
                                            : STARLING_CONSTRAINTS_ADJOINT,
                          outer, error));
    for (int i = 0; i < outer->count; i++)
        *adjoint_values(outer, i) = adjoint_values(outer, i)[output];
    return 0;
}

/* The rows' weighted values will stand in for the totals' part of the value. A plain term has the
 * weight 1. */
static void weigh_totals(const Chain *chain, int point)
{
    const Cost *cost = chain->problem->cost;
    const int64_t first = (int64_t)point * chain->layout->total_count;
    const double *slopes = adjoint_gradient(&chain->outer, point) + chain->layout->dimension;
    double scale = 0;
    for (int i = 0; i < cost->total_count; i++)
        scale = fmax(scale, fabs(slopes[i]));
    scale = chain->scales[point] = isnormal(scale) ? ldexp(1, ilogb(scale)) : 1;
    chain->slopes[first] = 1;
    for (int i = 0; i < cost->total_count; i++) {
        const int reduction = cost->totals[i].reduction;
        const double total = chain->totals[first + i];
        Levels *levels = &chain->levels[first + i];
        if (reduction == STARLING_MIN || reduction == STARLING_MAX)
            *levels = (Levels){{reduction == STARLING_MIN ? -total : total}, .count = 1};
        chain->slopes[first + i] = slopes[i] / scale;
        memcpy(chain->weights[first + i].levels, levels->values, sizeof levels->values);
        *adjoint_values(&chain->outer, point) -= slopes[i] == 0 ? 0 : slopes[i] * total;
    }
}

/* Moves `*level` to the kernel's nearest value, and adds the `bands` that have that or more. Gives
 * how often it occurs, and how many are higher. */
static double snap_level(const StarlingNeighbours *near, double *level, StarlingBandRange *bands,
                         double *higher)
{
    const bool is_above = near->above_ties != 0 &&
                          (near->below_ties == 0 || !(near->above - *level > *level - near->below));
    *level = is_above ? near->above : near->below;
    *bands = starling_join_bands(*bands, near->counted_bands);
    if (!is_above)
        *bands = starling_join_bands(*bands, near->below_bands);
    *higher = near->count - (is_above ? near->above_ties : 0);
    return is_above ? near->above_ties : near->below_ties;
}

/* Shares an ordered total's weight among its rows, after the first pass. */
static void share_weight(int reduction, const Levels *levels, const StarlingNeighbours *near,
                         StarlingWeights *weights)
{
    const double whole = weights->weight;
    double higher = 0;
    const double ties = snap_level(near, &weights->levels[0], &weights->bands, &higher);
    if (reduction == STARLING_QUANTILE) {
        weights->weight = 0;
        weights->tie_weights[0] = whole * levels->share / ties;
        weights->tie_weights[1] =
            whole * (1 - levels->share) /
            snap_level(near + 1, &weights->levels[1], &weights->bands, &higher);
    } else {
        weights->weight = whole / fmax(levels->count, higher);
        weights->tie_weights[0] = whole * fmax(1 - higher / levels->count, 0) / ties;
    }
}

static int sum_over_rows(Chain *chain, BandSums *items, starling_error *error)
{
    const Layout *layout = chain->layout;
    const int totals = layout->derivatives.ordered_totals;
    const int64_t length = starling_gradient_length(layout->inputs, totals);
    /* The first pass has no weights yet, and so works out no gradient. */
    if (totals)
        TRY(problem_sum_bands(chain->problem, chain->request, items, error));
    for (int64_t i = 0; i < (int64_t)items->count * layout->total_count; i++)
        chain->weights[i].weight = chain->slopes[i];
    for (int64_t i = 0; i < (int64_t)items->count * totals; i++) {
        const int reduction = chain->problem->cost->totals[i % totals].reduction;
        const double *numbers = items->sums + i / totals * length + layout->inputs + 1;
        if (reduction > STARLING_MEAN)
            share_weight(reduction, chain->levels + i,
                         (const StarlingNeighbours *)numbers + i % totals * STARLING_LEVELS,
                         chain->weights + i);
    }
    items->evaluations = layout->derivatives.evaluations - (chain->totals != NULL);
    return problem_sum_bands(chain->problem, chain->request, items, error);
}

static int prepare_inputs(Chain *chain, const Adjoints *inner, const void **prepared,
                          starling_error *error)
{
    void *inputs = calloc_in(&chain->memory, (size_t)inner->count,
                             (size_t)band_sums_sizes(chain->layout, ROWS_GRADIENT).input_bytes);
    if (!inputs)
        return NO_MEMORY(error);
    TRY(adjoints_evaluate(&chain->problem->deployment, STARLING_PREPARE_ADJOINT, inner, error));
    for (int i = 0; i < inner->count; i++)
        input_pack(chain->layout, adjoint_values(inner, i), inputs, i);
    *prepared = inputs;
    return 0;
}

/* Adds the rows' part to the outer values and gradients. */
static int add_rows(Chain *chain, starling_error *error)
{
    const Layout *layout = chain->layout;
    const int count = chain->wanted->count;
    const int64_t length = band_sums_sizes(layout, ROWS_GRADIENT).sum_count;
    chain->scales = calloc_in(&chain->memory, (size_t)count, sizeof(double));
    chain->slopes = calloc_in(&chain->memory, (size_t)count * layout->total_count, sizeof(double));
    chain->weights =
        calloc_in(&chain->memory, (size_t)count * layout->total_count, sizeof(StarlingWeights));
    BandSums items = {ROWS_GRADIENT, count, chain->wanted->points, chain->weights,
                      .sums = calloc_in(&chain->memory, (size_t)count, length * sizeof(double))};
    Adjoints inner;
    TRY(allocations_status(&chain->memory, error));
    TRY(adjoints_open(&inner, layout, chain->wanted->points, count, &chain->memory, error));
    for (int i = 0; i < count; i++)
        weigh_totals(chain, i);
    if (layout->is_prepared)
        TRY(prepare_inputs(chain, &inner, &items.inputs, error));
    TRY(sum_over_rows(chain, &items, error));
    for (int i = 0; i < count; i++)
        memcpy(adjoint_seeds(&inner, i), items.sums + i * length, layout->inputs * sizeof(double));
    if (layout->is_prepared)
        TRY(adjoints_evaluate(&chain->problem->deployment, STARLING_PREPARE_ADJOINT, &inner,
                              error));
    for (int i = 0; i < count; i++) {
        const double *part = (layout->is_prepared ? adjoint_gradient : adjoint_seeds)(&inner, i);
        for (int d = 0; d < layout->dimension; d++)
            adjoint_gradient(&chain->outer, i)[d] += chain->scales[i] * part[d];
        /* A square's weight is twice its value. */
        *adjoint_values(&chain->outer, i) += chain->scales[i] *
                                             items.sums[i * length + layout->inputs] /
                                             (chain->problem->cost->least_squares ? 2 : 1);
    }
    return 0;
}

static int follow_chain(Chain *chain, starling_error *error)
{
    Problem *problem = chain->problem;
    const Gradients *wanted = chain->wanted;
    const int64_t n = chain->layout->dimension;
    const bool reads_rows = wanted->of == OF_THE_COST
                                ? chain->layout->has_rows
                                : problem->deployment.generated.relations[wanted->of].reads_totals;
    TRY(adjoints_open(&chain->outer, chain->layout, wanted->points, wanted->count, &chain->memory,
                      error));
    if (reads_rows && problem->cost->total_count)
        TRY(find_totals(chain, error));
    if (!reads_rows || problem->cost->total_count)
        TRY(differentiate_outer(chain, error));
    if (reads_rows)
        TRY(add_rows(chain, error));
    else if (!problem->pool->cluster->link.rank)
        problem->partitioner.usage[0].evaluations +=
            (int64_t)wanted->count * chain->layout->derivatives.evaluations;
    for (int i = 0; i < wanted->count; i++) {
        const double value = *adjoint_values(&chain->outer, i);
        for (int64_t d = 0; d < n; d++)
            wanted->gradients[i * n + d] =
                isfinite(value) ? adjoint_gradient(&chain->outer, i)[d] : NAN;
        if (wanted->values)
            wanted->values[i] = value;
    }
    return 0;
}

int gradients_evaluate(Problem *problem, const Request *request, starling_error *error)
{
    Chain chain = {problem, problem->layout, request, .wanted = request->gradients};
    const int status = follow_chain(&chain, error);
    allocations_free(&chain.memory);
    return status;
}
