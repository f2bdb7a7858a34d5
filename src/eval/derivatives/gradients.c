/* A gradient by the chain rule, from the end. `finish`, or a constraint, gives its derivatives by
 * the totals. Those become the weights with which the rows' gradients are summed, and that sum goes
 * back through `prepare`. */
#include "eval/derivatives/derivatives.h"

#include "kernels/common/weights.h"

#include <math.h>

/* Stands for that of an infinite width. It is not 0, so the kernel still finds the lowest value. */
static const double LEAST_SHARPNESS = 1e-30;

typedef struct Chain {
    Problem *problem;
    const Layout *layout;
    const Request *request;
    const Gradients *wanted;
    Allocations memory;

    /* By point and total. */
    double *totals; /* the soft ones once they are known */
    Levels *levels;
    double *widths;           /* 0 for a total that is not soft */
    StarlingWeights *shares;  /* the weights, for a slope of 1 by each total */
    StarlingWeights *weights; /* for the function at work */

    double *sums;   /* by point: those of the latest pass */
    Adjoints outer; /* of the function at work. Its values and gradients gather the results */
    double *scales; /* by point: what its weights were divided by, to suit float32's range */
} Chain;

static bool reads_rows(const Problem *problem, int of)
{
    return of == OF_THE_COST ? problem->layout->has_rows
                             : problem->deployment.generated.relations[of].reads_totals;
}

bool gradients_need_totals(const Problem *problem, const Gradients *wanted)
{
    for (int i = 0; problem->cost->total_count && i < wanted->functions; i++)
        if (reads_rows(problem, wanted->of + i))
            return true;
    return false;
}

/* A gradient's evaluations, less that of its totals, go to the last pass. */
static int sum_over_rows(const Chain *chain, const StarlingWeights *weights, int evaluations,
                         starling_error *error)
{
    const BandSums items = {ROWS_GRADIENT, chain->wanted->count, chain->wanted->points,
                            weights,       chain->sums,          evaluations};
    return problem_sum_bands(chain->problem, chain->request, &items, error);
}

/* ---- How each total is shared among the rows ---- */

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

/* Shares an ordered total among its rows, after the first pass. */
static void share_weight(int reduction, const Levels *levels, const StarlingNeighbours *near,
                         StarlingWeights *weights)
{
    double higher = 0;
    const double ties = snap_level(near, &weights->levels[0], &weights->bands, &higher);
    if (reduction == STARLING_QUANTILE) {
        weights->weight = 0;
        weights->tie_weights[0] = levels->share / ties;
        weights->tie_weights[1] = (1 - levels->share) / snap_level(near + 1, &weights->levels[1],
                                                                   &weights->bands, &higher);
    } else {
        weights->weight = 1 / fmax(levels->count, higher);
        weights->tie_weights[0] = fmax(1 - higher / levels->count, 0) / ties;
    }
}

/* The same for a soft one, whose value it also changes. Returns the range of its values, in the
 * form of a width. Where they do not come near 0 from the side of the level, that is relative. */
static double share_softly(int reduction, double width, const StarlingNeighbours *near,
                           StarlingWeights *weights, double *total)
{
    const double level = weights->levels[0], range = level - near->above;
    const double rise = width < INFINITY ? width * log(near->count) : 0;
    const double factor = weights->is_norm ? exp(rise / level) : 1;
    weights->weight = width < INFINITY ? factor / near->count : 0;
    weights->bands = near->counted_bands;
    *total =
        weights->is_norm ? *total * factor : *total + (reduction == STARLING_MIN ? -rise : rise);
    return 2 * fabs(level) > range ? -range / fabs(level) : range;
}

static void set_levels(const Chain *chain)
{
    const int totals = chain->layout->total_count;
    const double *width = chain->wanted->widths;
    for (int64_t i = 0; i < (int64_t)chain->wanted->count * totals; i++) {
        const Total *total = &chain->problem->cost->totals[i % totals];
        if (total_is_extreme(total)) {
            const double value = chain->totals[i];
            chain->levels[i] =
                (Levels){{total->reduction == STARLING_MIN ? -value : value}, .count = 1};
            const double given = width ? *width++ : 0;
            chain->shares[i].is_norm = given < 0 && value != 0;
            chain->widths[i] = fabs(chain->shares[i].is_norm ? given * value : given);
        }
        memcpy(chain->shares[i].levels, chain->levels[i].values, sizeof chain->shares->levels);
        if (chain->widths[i] != 0)
            chain->shares[i].sharpness = fmax(1 / chain->widths[i], LEAST_SHARPNESS);
    }
}

/* The first pass has no weights yet, and so works out no gradient. */
static int share_totals(const Chain *chain, starling_error *error)
{
    const Layout *layout = chain->layout;
    const int totals = layout->total_count;
    const int64_t length = band_sums_sizes(layout, ROWS_GRADIENT).sum_count;
    if (chain->totals && layout->derivatives.ordered_totals) {
        set_levels(chain);
        TRY(sum_over_rows(chain, chain->shares, 0, error));
    }
    for (int64_t i = 0, extreme = 0; i < (int64_t)chain->wanted->count * totals; i++) {
        const Total *total = &chain->problem->cost->totals[i % totals];
        const StarlingNeighbours *near =
            (const StarlingNeighbours *)(chain->sums + i / totals * length + layout->inputs + 1);
        if (total->reduction <= STARLING_MEAN || !chain->totals)
            chain->shares[i].weight = 1;
        else if (chain->widths[i] == 0)
            share_weight(total->reduction, chain->levels + i, near + i % totals * STARLING_LEVELS,
                         chain->shares + i);
        else
            chain->wanted->ranges[extreme] = share_softly(total->reduction, chain->widths[i],
                                                          near + i % totals * STARLING_LEVELS,
                                                          chain->shares + i, chain->totals + i);
        extreme += total_is_extreme(total);
    }
    return 0;
}

/* ---- One function's gradients ---- */

/* Leaves each point's value as the first of its values. */
static int differentiate_outer(const Chain *chain, int of, starling_error *error)
{
    const Adjoints *outer = &chain->outer;
    const int64_t output = of == OF_THE_COST ? 0 : of, totals = chain->layout->total_count;
    for (int i = 0; i < outer->count; i++) {
        adjoint_seeds(outer, i)[output] = 1;
        if (chain->totals)
            memcpy(adjoint_totals(outer, i), chain->totals + i * totals, totals * sizeof(double));
    }
    TRY(adjoints_evaluate(&chain->problem->deployment,
                          of == OF_THE_COST ? STARLING_OBJECTIVE_ADJOINT
                                            : STARLING_CONSTRAINTS_ADJOINT,
                          outer, error));
    for (int i = 0; i < outer->count; i++)
        *adjoint_values(outer, i) = adjoint_values(outer, i)[output];
    return 0;
}

/* The rows' weighted values will stand in for the totals' part of the value, unless the totals are
 * soft. A plain term has the slope 1. Returns the point's blur. */
static double weigh_totals(const Chain *chain, int point)
{
    const Cost *cost = chain->problem->cost;
    const int64_t first = (int64_t)point * chain->layout->total_count;
    const double *slopes = adjoint_gradient(&chain->outer, point) + chain->layout->dimension;
    double scale = 0, blur = 0;
    for (int i = 0; i < cost->total_count; i++)
        scale = fmax(scale, fabs(slopes[i]));
    scale = chain->scales[point] = isnormal(scale) ? ldexp(1, ilogb(scale)) : 1;
    chain->weights[first] = chain->shares[first];
    for (int i = 0; i < cost->total_count; i++) {
        StarlingWeights *weights = &chain->weights[first + i];
        *weights = chain->shares[first + i];
        weights->weight *= slopes[i] / scale;
        for (int level = 0; level < STARLING_LEVELS; level++)
            weights->tie_weights[level] *= slopes[i] / scale;
        if (slopes[i] == 0)
            continue;
        blur += fabs(slopes[i]) * chain->widths[first + i];
        if (!chain->wanted->widths)
            *adjoint_values(&chain->outer, point) -= slopes[i] * chain->totals[first + i];
    }
    return blur;
}

/* Adds the rows' part to the outer values and gradients. */
static int add_rows(Chain *chain, int function, starling_error *error)
{
    const Layout *layout = chain->layout;
    const Gradients *wanted = chain->wanted;
    const int64_t length = band_sums_sizes(layout, ROWS_GRADIENT).sum_count;
    Adjoints inner;
    TRY(adjoints_open(&inner, layout, wanted->points, wanted->count, &chain->memory, error));
    for (int i = 0; i < wanted->count; i++) {
        const double blur = weigh_totals(chain, i);
        if (wanted->widths)
            wanted->blurs[i * wanted->functions + function] = blur;
    }
    TRY(sum_over_rows(chain, chain->weights,
                      layout->derivatives.evaluations - (chain->totals && !function), error));
    for (int i = 0; i < wanted->count; i++)
        memcpy(adjoint_seeds(&inner, i), chain->sums + i * length, layout->inputs * sizeof(double));
    if (layout->is_prepared)
        TRY(adjoints_evaluate(&chain->problem->deployment, STARLING_PREPARE_ADJOINT, &inner,
                              error));
    for (int i = 0; i < wanted->count; i++) {
        const double *part = (layout->is_prepared ? adjoint_gradient : adjoint_seeds)(&inner, i);
        for (int d = 0; d < layout->dimension; d++)
            adjoint_gradient(&chain->outer, i)[d] += chain->scales[i] * part[d];
        /* A square's weight is twice its value. */
        if (!wanted->widths || !chain->totals)
            *adjoint_values(&chain->outer, i) += chain->scales[i] *
                                                 chain->sums[i * length + layout->inputs] /
                                                 (layout->is_squared ? 2 : 1);
    }
    return 0;
}

static int follow_chain(Chain *chain, int function, starling_error *error)
{
    Problem *problem = chain->problem;
    const Gradients *wanted = chain->wanted;
    const int64_t n = chain->layout->dimension;
    const bool has_rows = reads_rows(problem, wanted->of + function);
    TRY(adjoints_open(&chain->outer, chain->layout, wanted->points, wanted->count, &chain->memory,
                      error));
    if (!has_rows || problem->cost->total_count)
        TRY(differentiate_outer(chain, wanted->of + function, error));
    if (has_rows)
        TRY(add_rows(chain, function, error));
    else if (!problem->pool->cluster->link.rank)
        problem->partitioner.usage[0].evaluations +=
            (int64_t)wanted->count * chain->layout->derivatives.evaluations;
    for (int64_t i = 0, at = function; i < wanted->count; i++, at += wanted->functions) {
        const double value = *adjoint_values(&chain->outer, i);
        for (int64_t d = 0; d < n; d++)
            wanted->gradients[at * n + d] =
                isfinite(value) ? adjoint_gradient(&chain->outer, i)[d] : NAN;
        if (wanted->values)
            wanted->values[at] = value;
        if (wanted->widths && !has_rows)
            wanted->blurs[at] = 0;
    }
    return 0;
}

static int follow_chains(Chain *chain, starling_error *error)
{
    const Layout *layout = chain->layout;
    const size_t count = (size_t)chain->wanted->count, totals = count * layout->total_count;
    Allocations *memory = &chain->memory;
    if (layout->has_rows) {
        chain->widths = calloc_in(memory, totals, sizeof(double));
        chain->shares = calloc_in(memory, totals, sizeof(StarlingWeights));
        chain->weights = calloc_in(memory, totals, sizeof(StarlingWeights));
        chain->sums = calloc_in(memory, count,
                                band_sums_sizes(layout, ROWS_GRADIENT).sum_count * sizeof(double));
        chain->scales = calloc_in(memory, count, sizeof(double));
        TRY(allocations_status(memory, error));
        TRY(share_totals(chain, error));
    }
    for (int function = 0; function < chain->wanted->functions; function++)
        TRY(follow_chain(chain, function, error));
    return 0;
}

int gradients_evaluate(Problem *problem, const Request *request, double *totals, Levels *levels,
                       starling_error *error)
{
    Chain chain = {problem, problem->layout, request, request->gradients, .levels = levels};
    chain.totals = totals;
    const int status = follow_chains(&chain, error);
    allocations_free(&chain.memory);
    return status;
}
