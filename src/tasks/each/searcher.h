/* A searcher is a thread at work on one problem. It evaluates points and derivatives by itself, and
 * keeps the best point that it has seen. */
#ifndef STARLING_TASKS_EACH_SEARCHER_H
#define STARLING_TASKS_EACH_SEARCHER_H

#include "tasks/each/launch.h"
#include "tasks/finite_differences.h"
#include "tasks/task.h"

#include <string.h>

/* A GPU keeps a searcher in registers only if all that it is given to is inlined. */
#define SEARCHER_INLINE STARLING_INLINE

#ifdef STARLING_GPU
#define GROUP_FUNCTION(searcher, name) starling_group_##name
#else
#define GROUP_FUNCTION(searcher, name) (searcher)->launch->functions.name
#endif

typedef struct Workspace {
    double *position, *best; /* by axis: of the point to evaluate, and of the best so far */
    char *points;            /* the first is that of `position`; see starling_make_probe */
    double *relations, *request;
    double *by_coordinate; /* a gradient, or the products of a fit */
    int *items;            /* of a permutation */
    size_t bytes;
} Workspace;

typedef struct Searcher {
    const EachLaunch *launch;
    const EachPlan *plan;
    StarlingEachShape shape;
    StarlingGroup group;
    Workspace at;
    Score score; /* of the best */
    int64_t evaluations, most_evaluations;
    bool has_slopes;
} Searcher;

static inline Workspace workspace_lay_out(StarlingEachShape shape, void *memory)
{
    const size_t n = (size_t)shape.axes;
    ArrayPacker packer = {memory, 0};
    Workspace at;
    at.position = PACK_ARRAY(&packer, n, double);
    at.best = PACK_ARRAY(&packer, n, double);
    at.points = PACK_ARRAY(&packer, (size_t)((shape.fits ? 3 : 1) * each_point_bytes(shape)), char);
    at.relations = PACK_ARRAY(&packer, 2 * (size_t)shape.relation_count, double);
    at.request = PACK_ARRAY(&packer, differences_length(shape.axes), double);
    at.by_coordinate = PACK_ARRAY(
        &packer, (size_t)(shape.fits ? starling_triangle(shape.dimension + 1) : shape.dimension),
        double);
    at.items = PACK_ARRAY(&packer, n - (size_t)(shape.real_axes + shape.level_axes), int);
    at.bytes = packer.bytes;
    return at;
}

/* The box of `count` axes from `first`. */
SEARCHER_INLINE UnitBox each_box(const EachPlan *plan, int first, int count)
{
    UnitBox box = plan->box;
    box.dimension = count;
    box.coordinates += first;
    box.constraint_count = each_shape(plan).relation_count;
    box.noise = each_shape(plan).is_single ? FLT_EPSILON : DBL_EPSILON;
    box.extreme_count = 0;
    box.accuracy = LITERAL(Accuracy){FIDELITY_WHOLE, 0};
    return box;
}

SEARCHER_INLINE EachBest *each_best_at(const EachLaunch *launch, char *bests, int64_t index)
{
    return (EachBest *)(bests + index * each_best_bytes(each_shape(&launch->plan)));
}

SEARCHER_INLINE double *each_positions(const EachBest *best)
{
    return (double *)(best + 1);
}

SEARCHER_INLINE void each_copy_positions(StarlingEachShape shape, double *to, const double *from)
{
    for (int i = 0; i < shape.axes; i++)
        to[i] = from[i];
}

SEARCHER_INLINE void each_set_value(StarlingEachShape shape, void *point, int coordinate,
                                    double value)
{
    if (shape.is_single)
        ((float *)point)[coordinate] = (float)value;
    else
        ((double *)point)[coordinate] = value;
}

SEARCHER_INLINE double each_value(StarlingEachShape shape, const void *point, int coordinate)
{
    return shape.is_single ? ((const float *)point)[coordinate]
                           : ((const double *)point)[coordinate];
}

/* For a problem of the launch's batch. It has seen no point. */
SEARCHER_INLINE Searcher searcher_open(const EachLaunch *launch, int problem, EachMemory memory)
{
    const StarlingEachShape shape = each_shape(&launch->plan);
    const int64_t *starts = launch->row_starts + problem;
    const Searcher searcher = {launch,
                               &launch->plan,
                               shape,
                               {&launch->columns, starts[0] - launch->first_row,
                                (int)(starts[1] - starts[0]), memory.cost},
                               workspace_lay_out(shape, memory.workspace),
                               NO_SCORE,
                               0,
                               INT64_MAX,
                               each_best_at(launch, launch->bests, problem)->has_slopes};
    for (int d = 0; d < shape.pitch; d++)
        each_set_value(shape, searcher.at.points, d, each_value(shape, launch->plan.blank, d));
    return searcher;
}

SEARCHER_INLINE int searcher_coordinate(const Searcher *searcher, int axis)
{
    return searcher->shape.is_in_order ? axis : searcher->plan->axes[axis].coordinate;
}

SEARCHER_INLINE double searcher_value(const Searcher *searcher, int axis, double position)
{
    const Axis *own = &searcher->plan->axes[axis];
    return searcher->shape.is_linear ? axis_linear_value(own, position) : axis_value(own, position);
}

/* The derivative of an axis's value by its position, at the point. */
SEARCHER_INLINE double searcher_slope(const Searcher *searcher, int axis)
{
    const Axis *own = &searcher->plan->axes[axis];
    return searcher->shape.is_linear
               ? own->span
               : axis_slope(own, each_value(searcher->shape, searcher->at.points,
                                            searcher_coordinate(searcher, axis)));
}

/* Snaps the position, and writes its point. */
SEARCHER_INLINE void searcher_set_point(const Searcher *searcher)
{
    const StarlingEachShape shape = searcher->shape;
    const Coordinate *coordinates = searcher->plan->box.coordinates;
    double *position = searcher->at.position;
    int axis = 0;
    for (; axis < shape.real_axes + shape.level_axes; axis++) {
        if (axis >= shape.real_axes)
            position[axis] = unit_snap(&coordinates[axis], position[axis]);
        each_set_value(shape, searcher->at.points, searcher_coordinate(searcher, axis),
                       searcher_value(searcher, axis, position[axis]));
    }
    for (int count; axis < shape.axes; axis += count) {
        count = (int)coordinates[axis].levels;
        unit_snap_order(count, position + axis, searcher->at.items);
        for (int place = 0; place < count; place++)
            each_set_value(shape, searcher->at.points, searcher_coordinate(searcher, axis) + place,
                           searcher->at.items[place]);
    }
}

/* Evaluates the position. */
SEARCHER_INLINE Evaluation searcher_evaluate(Searcher *searcher)
{
    const EachPlan *plan = searcher->plan;
    const int count = searcher->shape.relation_count;
    double *relations = searcher->at.relations, violation = 0;
    searcher_set_point(searcher);
    const double cost =
        GROUP_FUNCTION(searcher, cost)(&searcher->group, searcher->at.points, relations);
    for (int k = 0; k < count; k++)
        violation += relation_miss(plan->equalities, plan->box.is_equality[k], relations[k],
                                   relations[count + k]);
    const Score score = score_of(plan->sign * cost, violation);
    searcher->evaluations++;
    if (score_better(score, searcher->score)) {
        searcher->score = score;
        each_copy_positions(searcher->shape, searcher->at.best, searcher->at.position);
    }
    return LITERAL(Evaluation){score, relations};
}

/* What an exact derivative counts as. */
enum { SLOPE_EVALUATIONS = 3 };

/* Writes the exact gradient by the real axes, at the positions that those have in the request. */
SEARCHER_INLINE void searcher_gradient(Searcher *searcher, double *gradient)
{
    for (int i = 0; i < searcher->shape.real_axes; i++)
        searcher->at.position[i] = searcher->at.request[i];
    searcher_set_point(searcher);
    GROUP_FUNCTION(searcher, gradient)
    (&searcher->group, searcher->at.points, searcher->at.by_coordinate);
    for (int i = 0; i < searcher->shape.real_axes; i++)
        gradient[i] = searcher->plan->sign * searcher_slope(searcher, i) *
                      searcher->at.by_coordinate[searcher_coordinate(searcher, i)];
    searcher->evaluations += SLOPE_EVALUATIONS;
}

SEARCHER_INLINE int64_t searcher_jacobian_evaluations(const Searcher *searcher)
{
    return searcher->has_slopes ? SLOPE_EVALUATIONS : 2 * searcher->shape.real_axes + 1;
}

/* The request has the differences of finite_differences.h, around the point. */
SEARCHER_INLINE void searcher_difference(const Searcher *searcher, StarlingMeasure measure)
{
    const StarlingEachShape shape = searcher->shape;
    for (int side = 1; side <= 2; side++) {
        char *point = searcher->at.points + side * each_point_bytes(shape);
        for (int d = 0; d < shape.dimension; d++)
            each_set_value(shape, point, d, each_value(shape, searcher->at.points, d));
        for (int i = 0; i < shape.real_axes; i++)
            each_set_value(
                shape, point, searcher_coordinate(searcher, i),
                searcher_value(searcher, i, searcher->at.request[side * shape.real_axes + i]));
    }
    GROUP_FUNCTION(searcher, differenced_products)
    (&searcher->group, searcher->at.points, measure, searcher->at.by_coordinate);
}

/* Writes the `sums` of the normal equations by the real axes, at the latest point. Without exact
 * slopes the request has the differences. */
SEARCHER_INLINE void searcher_normal_equations(Searcher *searcher, StarlingMeasure measure,
                                               double *sums)
{
    const int n = searcher->shape.real_axes;
    double *products = searcher->at.by_coordinate;
    if (searcher->has_slopes)
        GROUP_FUNCTION(searcher, exact_products)
    (&searcher->group, searcher->at.points, measure, products);
    else searcher_difference(searcher, measure);
    const double *by_residual = products + starling_triangle(searcher->shape.dimension);
    UNROLL_IF_SMALL
    for (int i = 0; i < n; i++) {
        const int coordinate = searcher_coordinate(searcher, i);
        const double slope = searcher_slope(searcher, i);
        for (int j = 0; j <= i; j++)
            sums[i * n + j] =
                slope * searcher_slope(searcher, j) *
                products[starling_triangle(coordinate) + searcher_coordinate(searcher, j)];
        sums[n * n + i] = slope * by_residual[coordinate];
    }
    sums[n * n + n] = by_residual[searcher->shape.dimension];
    searcher->evaluations += searcher_jacobian_evaluations(searcher);
}

#endif
