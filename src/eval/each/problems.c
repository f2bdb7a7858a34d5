#include "eval/each/problems.h"

#include "model/points.h"
#include "model/transform.h"
#include "tasks/hops.h"

/* The kinds of axes, in the order that the search has them. */
typedef enum AxisKind { AXIS_REAL, AXIS_LEVELS, AXIS_PERMUTED, AXIS_KINDS } AxisKind;

static AxisKind kind_of(const Coordinate *coordinate)
{
    return coordinate->is_permuted ? AXIS_PERMUTED : coordinate->levels ? AXIS_LEVELS : AXIS_REAL;
}

/* Puts the axes in the order of their kinds, and counts each kind. */
static int sort_axes(Transform *transform, int *counts, Allocations *memory, starling_error *error)
{
    const size_t count = (size_t)transform->dimension;
    Axis *axes = calloc_in(memory, count, sizeof *axes);
    Coordinate *coordinates = calloc_in(memory, count, sizeof *coordinates);
    TRY(allocations_status(memory, error));
    for (size_t kind = 0, place = 0; kind < AXIS_KINDS; kind++)
        for (size_t i = 0; i < count; i++) {
            if (kind_of(&transform->coordinates[i]) != kind)
                continue;
            counts[kind]++;
            axes[place] = transform->axes[i];
            coordinates[place++] = transform->coordinates[i];
        }
    transform->axes = axes;
    transform->coordinates = coordinates;
    return 0;
}

static StarlingEachShape shape_of(const Transform *transform, const int *counts)
{
    const Layout *layout = transform->layout;
    const Cost *cost = transform->cost;
    StarlingEachShape shape = {transform->dimension,
                               counts[AXIS_REAL],
                               counts[AXIS_LEVELS],
                               layout->dimension,
                               layout->pitch,
                               layout->precision == FLOAT32,
                               transform->is_linear,
                               .is_in_order = true,
                               layout->relation_count,
                               cost->least_squares && !cost->maximize && counts[AXIS_REAL] &&
                                   layout->dimension <= MOST_EACH_FITTED,
                               .row_residuals = (int)larger(layout->row_residuals, 1),
                               .has_loss = cost->loss != STARLING_LINEAR};
    for (int i = 0; i < shape.axes; i++)
        shape.is_in_order &= transform->axes[i].coordinate == i;
    const int inputs = !layout->is_prepared ? 0 : shape.fits ? 2 * layout->dimension + 1 : 1;
    shape.cost_bytes = layout->given_count * (int)sizeof(double) +
                       inputs * layout->input_pitch * real_bytes(layout->precision);
    return shape;
}

static int check_size(const Cost *cost, const Layout *layout, const EachSettings *settings,
                      starling_error *error)
{
    enum { MOST_PREPARED = 1 << 16, MOST_RESIDUALS = 64 };
    if (layout->row_residuals > MOST_RESIDUALS)
        return BAD_INPUT(error,
                         "each: a row has %d residuals, and the limit is %d. Give each its own row",
                         layout->row_residuals, MOST_RESIDUALS);
    if (cost->dimension > MOST_EACH_COORDINATES)
        return BAD_INPUT(error, "each: the variables have %d numbers, and the limit is %d",
                         cost->dimension, MOST_EACH_COORDINATES);
    if (cost->prepared > MOST_PREPARED)
        return BAD_INPUT(error, "each: cost.prepared is %d, and the limit is %d", cost->prepared,
                         MOST_PREPARED);
    const int most_starts = each_round_attempts(settings->effort, 0) / 2;
    return settings->start_count <= most_starts
               ? 0
               : BAD_INPUT(error,
                           "each: there are %d start points, and the limit is %d. Each of "
                           "swarm.runs allows %d",
                           settings->start_count, most_starts, most_starts / settings->effort);
}

int each_problems_plan(EachProblems *problems, const Cost *cost, const GeneratedSource *generated,
                       const EachSettings *settings, starling_error *error)
{
    const Layout *layout = &generated->layout;
    Allocations *memory = &problems->memory;
    Transform transform;
    int counts[AXIS_KINDS] = {0};
    TRY(check_size(cost, layout, settings, error));
    TRY(transform_open(&transform, cost, layout, true, memory, error));
    TRY(sort_axes(&transform, counts, memory, error));
    const ptrdiff_t n = transform.dimension;
    double *starts = calloc_in(memory, (size_t)(settings->start_count * n) + 1, sizeof *starts);
    bool *is_equality = calloc_in(memory, (size_t)layout->relation_count + 1, sizeof *is_equality);
    TRY(allocations_status(memory, error));
    for (ptrdiff_t i = 0; i < settings->start_count; i++)
        transform_to_box(&transform, settings->starts + i * cost->dimension, starts + i * n);
    for (int i = 0; i < layout->relation_count; i++)
        is_equality[i] = generated->relations[i].is_equality;
    EachPlan *plan = &problems->plan;
    *plan = (EachPlan){
        shape_of(&transform, counts),
        {transform.dimension, .is_equality = is_equality,
         .keys = starling_philox_keys(settings->seed), .coordinates = transform.coordinates},
        transform.axes,
        transform.blank,
        starts,
        settings->start_count,
        .equalities = equality_rule(cost, layout->precision, settings->equality_tolerance),
        cost_sign(cost),
        settings->target,
        settings->most_evaluations,
        settings->effort,
        cost->absolute_sigma};
    plan->has_focus = hop_has_focus(&plan->box);
    for (int i = 0; i < n; i++)
        plan->is_wide |= transform.coordinates[i].halvings > FINE_HALVINGS;
    each_size_memory(plan);
    return 0;
}

void each_problems_free(EachProblems *problems)
{
    groups_free(&problems->groups);
    allocations_free(&problems->memory);
}
