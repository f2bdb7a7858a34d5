/* The traced code is a second reading of the user's C, so it is trusted only if it gives the values
 * that the compiled C does. They may differ by rounding, and by a small share of how much the
 * values differ from point to point.
 *
 * A cost that jumps can have those values and yet a slope that misleads. The result of a bisection
 * is a fine staircase, whose exact slope is 0. So such a cost's gradient is also compared with
 * differences, along a few groups of coordinates. */
#include "eval/derivatives/derivatives.h"

#include "model/points.h"

#include <math.h>

enum { STEPS = 8, DRAWN_POINTS = 2 * STEPS, COMPARED_POINTS = 3, SEED = 2, MOST_GROUPS = 8 };

/* Steps are shares of the variables' ranges, each four times the one before. */
static const double SHORTEST_STEP = 1e-6, STEADY_SHARE = 0.02, DOUBTS_ALLOWED = 10;
static const double SHARE_OF_SLOPE[] = {[FLOAT64] = 1e-3, [FLOAT32] = 3e-2};

static const double SHARE_OF_VALUE[] = {[FLOAT64] = 1e-11, [FLOAT32] = 1e-5},
                    SHARE_OF_SPREAD[] = {[FLOAT64] = 1e-8, [FLOAT32] = 1e-3};

typedef struct Comparison {
    Problem *problem;
    char *points;
    double costs[DRAWN_POINTS], *constraints, *gradients;
    char *probes;   /* as many as the points */
    double *values; /* scratch: a point's coordinates */
} Comparison;

/* Evaluates the drawn points as written, and moves those with a finite cost to the front. */
static int find_finite(Comparison *comparison, int *count, starling_error *error)
{
    const Layout *layout = comparison->problem->layout;
    const int64_t bytes = point_bytes(layout), numbers = constraint_numbers(layout);
    for (int i = 0; i < DRAWN_POINTS; i++) {
        point_draw(comparison->problem->cost, SEED, i, comparison->gradients);
        point_pack(layout, comparison->problem->cost, comparison->gradients,
                   comparison->points + i * bytes);
    }
    TRY(problem_evaluate(comparison->problem,
                         &(Request){.count = DRAWN_POINTS,
                                    .points = comparison->points,
                                    .is_uncounted = true,
                                    .is_untimed = true,
                                    .costs = comparison->costs,
                                    .constraints = numbers ? comparison->constraints : NULL},
                         error));
    for (int i = 0; i < DRAWN_POINTS && *count < COMPARED_POINTS; i++) {
        if (!isfinite(comparison->costs[i]))
            continue;
        memmove(comparison->points + *count * bytes, comparison->points + i * bytes, (size_t)bytes);
        memmove(comparison->constraints + *count * numbers, comparison->constraints + i * numbers,
                numbers * sizeof(double));
        comparison->costs[(*count)++] = comparison->costs[i];
    }
    return 0;
}

/* The `written` values are `step` apart. */
static int compare(const Comparison *comparison, int of, int count, const double *written,
                   int64_t step, bool *agree, starling_error *error)
{
    const Precision precision = comparison->problem->layout->precision;
    double traced[COMPARED_POINTS], least = INFINITY, most = -INFINITY;
    const Gradients wanted = {count,           of, 1, comparison->points, comparison->gradients,
                              .values = traced};
    TRY(problem_evaluate(comparison->problem,
                         &(Request){.is_uncounted = true, .is_untimed = true, .gradients = &wanted},
                         error));
    for (int i = 0; i < count; i++) {
        least = fmin(least, written[i * step]);
        most = fmax(most, written[i * step]);
    }
    for (int i = 0; i < count; i++)
        *agree &= !isfinite(written[i * step]) ||
                  fabs(traced[i] - written[i * step]) <=
                      SHARE_OF_VALUE[precision] * fabs(written[i * step]) +
                          SHARE_OF_SPREAD[precision] * (most - least);
    return 0;
}

/* How far coordinate `d` of `variable` moves for a step of 1 along its group's direction. Signs
 * alternate. */
static double direction_of(const Cost *cost, const Variable *variable, int d)
{
    if (!variable_has_slope(variable))
        return 0;
    return (cost->usual_upper[d] - cost->usual_lower[d]) * (d / MOST_GROUPS % 2 ? -1 : 1);
}

/* Sets `*misleads` if three steps in a row agree on another slope than the exact one. */
static int compare_slope(const Comparison *comparison, int point, int group, bool *misleads,
                         starling_error *error)
{
    const Cost *cost = comparison->problem->cost;
    const Layout *layout = comparison->problem->layout;
    const double *gradient = comparison->gradients + (int64_t)point * layout->dimension;
    double costs[DRAWN_POINTS], spans[STEPS] = {0}, exact[STEPS] = {0}, size[STEPS] = {0};
    for (int i = 0; i < DRAWN_POINTS; i++) {
        const double step = ldexp(i % 2 ? SHORTEST_STEP : -SHORTEST_STEP, i / 2 * 2);
        char *probe = comparison->probes + i * point_bytes(layout);
        point_unpack(layout, comparison->points + point * point_bytes(layout), comparison->values);
        const Variable *variable = cost->variables;
        for (int d = group; d < layout->dimension; d += MOST_GROUPS) {
            while (d >= variable->offset + variable->count)
                variable++;
            const double before = comparison->values[d];
            comparison->values[d] =
                fmin(fmax(before + step * direction_of(cost, variable, d), cost->lower[d]),
                     cost->upper[d]);
            const double move = comparison->values[d] - before,
                         change = move == 0 ? 0 : move * gradient[d];
            exact[i / 2] += i % 2 ? change : -change;
            size[i / 2] += fabs(change);
        }
        spans[i / 2] += fabs(step);
        point_pack(layout, cost, comparison->values, probe);
    }
    TRY(problem_evaluate(comparison->problem,
                         &(Request){.count = DRAWN_POINTS,
                                    .points = comparison->probes,
                                    .is_uncounted = true,
                                    .is_untimed = true,
                                    .costs = costs},
                         error));
    double slopes[STEPS];
    for (int64_t i = 0; i < STEPS; i++)
        slopes[i] = (costs[2 * i + 1] - costs[2 * i]) / spans[i];
    for (int i = 1; i + 1 < STEPS; i++) {
        const double doubt = fabs(slopes[i] - slopes[i - 1]) + fabs(slopes[i] - slopes[i + 1]);
        const double allowed =
            DOUBTS_ALLOWED * doubt + SHARE_OF_SLOPE[layout->precision] * size[i] / spans[i];
        *misleads |= doubt < STEADY_SHARE * fabs(slopes[i]) &&
                     fabs(slopes[i] - exact[i] / spans[i]) > allowed;
    }
    return 0;
}

/* One point may lie beside a jump by chance, so it takes most of them. */
static int compare_slopes(const Comparison *comparison, int count, bool *mislead,
                          starling_error *error)
{
    int votes = 0;
    for (int point = 0; point < count; point++) {
        bool misleads = false;
        for (int group = 0;
             !misleads && group < smaller(comparison->problem->layout->dimension, MOST_GROUPS);
             group++)
            TRY(compare_slope(comparison, point, group, &misleads, error));
        votes += misleads;
    }
    *mislead = 2 * votes > count;
    return 0;
}

static int compare_all(Comparison *comparison, const char **doubt, starling_error *error)
{
    const Layout *layout = comparison->problem->layout;
    int count = 0;
    bool agree = true, slopes_mislead = false;
    TRY(find_finite(comparison, &count, error));
    if (count)
        TRY(compare(comparison, OF_THE_COST, count, comparison->costs, 1, &agree, error));
    if (agree && layout->derivatives.may_jump)
        TRY(compare_slopes(comparison, count, &slopes_mislead, error));
    for (int i = 0;
         count && layout->derivatives.has_constraint_gradients && i < layout->relation_count; i++)
        TRY(compare(comparison, i, count, comparison->constraints + i, constraint_numbers(layout),
                    &agree, error));
    *doubt =
        !count   ? "the cost is not finite at any of the points at which its trace is checked"
        : !agree ? "the traced code gave other values than the written code, as a cost does that "
                   "magnifies rounding or keeps state"
        : slopes_mislead
            ? "the cost changes in small jumps, as with a bisection, which its exact slope misses"
            : NULL;
    return 0;
}

int derivatives_verify(Problem *problem, const char **doubt, starling_error *error)
{
    const Layout *layout = problem->layout;
    Allocations memory = {0};
    Comparison comparison = {
        problem,
        calloc_in(&memory, DRAWN_POINTS, (size_t)point_bytes(layout)),
        .constraints =
            calloc_in(&memory, DRAWN_POINTS, constraint_numbers(layout) * sizeof(double)),
        .gradients = calloc_in(&memory, COMPARED_POINTS, layout->dimension * sizeof(double)),
        calloc_in(&memory, DRAWN_POINTS, (size_t)point_bytes(layout)),
        calloc_in(&memory, (size_t)layout->dimension, sizeof(double))};
    const int status = memory.failed ? NO_MEMORY(error) : compare_all(&comparison, doubt, error);
    allocations_free(&memory);
    return status;
}
