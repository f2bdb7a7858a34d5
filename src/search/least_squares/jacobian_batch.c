#include "search/least_squares/jacobian_batch.h"

#include "base/number.h"
#include "tasks/finite_differences.h"

#include <string.h>

enum { SET = STARLING_MOST_COLUMNS_A_JACOBIAN / 2 };

/* The axes of one part, which rise, and their columns. */
typedef struct JacobianPart {
    int count;
    int axes[STARLING_MOST_COLUMNS_A_JACOBIAN], columns[STARLING_MOST_COLUMNS_A_JACOBIAN];
} JacobianPart;

/* If all the coordinates fit, each has the column of its own number. */
static JacobianPart part_of(const Transform *transform, int number)
{
    const bool all_fit = jacobian_width(transform->layout) == transform->layout->dimension;
    int second = 1;
    while (starling_triangle(second) <= number)
        second++;
    const int sets[] = {number - starling_triangle(second - 1), second};
    JacobianPart part = {0};
    for (int i = 0; i < 2 * SET; i++) {
        const int axis = sets[i / SET] * SET + i % SET;
        if (axis >= transform->dimension)
            break;
        part.axes[i] = axis;
        part.columns[part.count++] = all_fit ? transform_coordinate(transform, axis) : i;
    }
    return part;
}

static int list_group_axes(const Transform *transform, GroupAxes *groups, Allocations *memory,
                           starling_error *error)
{
    const Cost *cost = transform->cost;
    const int count = transform->layout->groups.count, width = transform->layout->groups.width;
    int *axes = calloc_in(memory, (size_t)count * width, sizeof *axes);
    *groups = (GroupAxes){count, width, width, axes,
                          calloc_in(memory, (size_t)count * width, sizeof(Coordinate))};
    if (!axes || !groups->coordinates)
        return NO_MEMORY(error);
    for (int i = 0; i < cost->variable_count; i++)
        groups->shared -= cost->variables[i].per != NULL;
    int axis = 0, shared = 0, own = groups->shared;
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count;
         own += v++->per != NULL) {
        for (int i = 0; i < v->count; i++) {
            const bool is_searched = axis < transform->dimension &&
                                     transform_coordinate(transform, axis) == v->offset + i;
            const bool is_free = is_searched && !transform->coordinates[axis].levels;
            for (ptrdiff_t group = v->per ? i : 0; group < (v->per ? i + 1 : count); group++) {
                const ptrdiff_t place = group * width + (v->per ? own : shared);
                axes[place] = is_free ? axis : -1;
                groups->coordinates[place] =
                    is_free ? transform->coordinates[axis] : (Coordinate){.levels = 1};
            }
            axis += is_searched;
            shared += !v->per;
        }
    }
    return 0;
}

int jacobian_batch_open(JacobianBatch *batch, const Transform *transform, int capacity,
                        Allocations *memory, starling_error *error)
{
    const Layout *layout = transform->layout;
    const int parts =
        layout->groups.count
            ? 1
            : (int)larger(starling_triangle((int)divide_up(transform->dimension, SET) - 1), 1);
    const size_t count = (size_t)capacity * parts;
    *batch = (JacobianBatch){
        transform,
        capacity,
        parts,
        {0, calloc_in(memory, count * jacobian_points(layout), (size_t)point_bytes(layout)),
         calloc_in(memory, count * jacobian_table_length(layout), sizeof(int)),
         calloc_in(memory, count, jacobian_products(layout) * sizeof(double))},
        calloc_in(memory, (size_t)capacity, transform->dimension * sizeof(double)),
        calloc_in(memory, (size_t)transform->dimension, sizeof(double)),
        .sums_length = layout->groups.count ? (size_t)layout->groups.count *
                                                  normal_equations_length(layout->groups.width)
                                            : normal_equations_length(transform->dimension)};
    TRY(allocations_status(memory, error));
    return layout->groups.count ? list_group_axes(transform, &batch->groups, memory, error) : 0;
}

/* Moves an axis in the points of its column's difference, and returns its step. */
static double set_difference(JacobianBatch *batch, const Jacobians *own, const double *differences,
                             int axis, int column)
{
    const Transform *transform = batch->transform;
    double ends[2];
    for (int side = 0; side < 2; side++)
        ends[side] = transform_set_axis(
            transform, axis, differences[(ptrdiff_t)(1 + side) * transform->dimension + axis],
            (char *)own->points +
                own->tables[1 + 2 * column + side] * point_bytes(transform->layout));
    batch->slopes[axis] = transform_slope(transform, axis, ends[0] / 2 + ends[1] / 2);
    return (ends[1] - ends[0]) / batch->slopes[axis];
}

/* Adds the points of a column's difference, and returns its step. */
static double add_difference(JacobianBatch *batch, const Jacobians *own, const double *differences,
                             int axis, int column)
{
    int *table = (int *)own->tables;
    for (int side = 0; side < 2; side++)
        if (differences[(1 + side) * batch->transform->dimension + axis] != differences[axis])
            table[1 + 2 * column + side] = table[0]++;
    return set_difference(batch, own, differences, axis, column);
}

/* One pair of points moves a column's axis in every group, as Curtis, Powell and Reid did for
 * sparse Jacobians. */
static void add_group_columns(JacobianBatch *batch, const Jacobians *own, const double *differences,
                              double *steps)
{
    const GroupAxes *groups = &batch->groups;
    int *table = (int *)own->tables;
    for (int column = 0; column < groups->width; column++) {
        for (int side = 0; side < 2; side++)
            if (group_column_moves(groups, batch->transform->dimension, differences, column, side))
                table[1 + 2 * column + side] = table[0]++;
        for (ptrdiff_t group = 0; group < (column < groups->shared ? 1 : groups->count); group++) {
            const int axis = groups->axes[group * groups->width + column];
            if (axis >= 0)
                steps[axis] = set_difference(batch, own, differences, axis, column);
        }
    }
}

/* An exact column is the difference over a step of 1 in the variable. */
static double add_exact_column(JacobianBatch *batch, const Jacobians *own,
                               const double *differences, int axis, int column)
{
    const Transform *transform = batch->transform;
    const double *below = differences + transform->dimension, *above = below + transform->dimension;
    ((int *)own->tables)[1 + column] = transform_coordinate(transform, axis);
    batch->slopes[axis] = transform_slope(
        transform, axis,
        transform_set_axis(transform, axis, differences[axis], (void *)own->points));
    return below[axis] == above[axis] ? 0 : 1 / batch->slopes[axis];
}

void jacobian_batch_add(JacobianBatch *batch, const double *differences, StarlingMeasure measure)
{
    const Transform *transform = batch->transform;
    const Layout *layout = transform->layout;
    const bool is_exact = layout->derivatives.has_jacobian;
    const int64_t bytes = point_bytes(layout);
    double *steps =
        batch->steps + (int64_t)(batch->jacobians.count / batch->parts) * transform->dimension;
    for (int number = 0; number < batch->parts; number++) {
        const JacobianPart part =
            batch->groups.count ? (JacobianPart){0} : part_of(transform, number);
        const Jacobians own =
            jacobians_part(&batch->jacobians, layout, batch->jacobians.count++, 1);
        int *table = memset((int *)own.tables, 0, jacobian_table_length(layout) * sizeof *table);
        transform_from_box(transform, differences, (void *)own.points);
        for (int point = 1; point < jacobian_points(layout); point++)
            memcpy((char *)own.points + point * bytes, own.points, (size_t)bytes);
        table[0] = !is_exact ? 1
                   : number  ? 0
                             : differences_evaluations(transform->dimension, differences);
        table[jacobian_table_length(layout) - 1] = (int)measure;
        add_group_columns(batch, &own, differences, steps);
        for (int i = 0; i < part.count; i++)
            steps[part.axes[i]] = (is_exact ? add_exact_column : add_difference)(
                batch, &own, differences, part.axes[i], part.columns[i]);
    }
}

/* An exact slope can be infinite, as that of a square root is at a bound of 0. Such a column is
 * left out, so that the others still count. */
static void read_part(const JacobianBatch *batch, const JacobianPart *part, const double *products,
                      const double *steps, double *sums)
{
    const Layout *layout = batch->transform->layout;
    const int64_t n = batch->transform->dimension;
    const double *with_residual = products + starling_triangle(jacobian_width(layout));
    double own[STARLING_MOST_COLUMNS_A_JACOBIAN];
    for (int i = 0; i < part->count; i++) {
        const double *row = products + starling_triangle(part->columns[i]);
        const bool is_left_out =
            layout->derivatives.has_jacobian && !isfinite(row[part->columns[i]]);
        own[i] = is_left_out ? 0 : steps[part->axes[i]];
        for (int j = 0; j <= i; j++)
            sums[part->axes[i] * n + part->axes[j]] =
                own[i] && own[j] ? row[part->columns[j]] / own[i] / own[j] : 0;
        sums[n * n + part->axes[i]] = own[i] ? with_residual[part->columns[i]] / own[i] : 0;
    }
    sums[n * n + n] = with_residual[jacobian_width(layout)];
}

static void read_groups(const GroupAxes *groups, const double *products, const double *steps,
                        double *sums)
{
    const ptrdiff_t width = groups->width;
    for (ptrdiff_t group = 0; group < groups->count; group++, sums += group_sums_length(groups)) {
        double factors[MOST_GROUP_COLUMNS + 1];
        for (ptrdiff_t i = 0; i <= width; i++) {
            const int axis = i < width ? groups->axes[group * width + i] : -1;
            factors[i] = i == width ? 1 : axis >= 0 && steps[axis] ? 1 / steps[axis] : 0;
            for (ptrdiff_t j = 0; j <= i; j++, products++)
                sums[i * width + j] =
                    factors[i] && factors[j] ? *products * factors[i] * factors[j] : 0;
        }
    }
}

void jacobian_batch_read(const JacobianBatch *batch, int index, double *sums)
{
    const Transform *transform = batch->transform;
    if (batch->groups.count) {
        read_groups(&batch->groups,
                    jacobians_part(&batch->jacobians, transform->layout, index, 1).sums,
                    batch->steps + (int64_t)index * transform->dimension, sums);
        return;
    }
    for (int number = 0; number < batch->parts; number++) {
        const JacobianPart part = part_of(transform, number);
        const Jacobians own =
            jacobians_part(&batch->jacobians, transform->layout, index * batch->parts + number, 1);
        read_part(batch, &part, own.sums, batch->steps + (int64_t)index * transform->dimension,
                  sums);
    }
}

int jacobian_batch_evaluate(JacobianBatch *batch, Evaluator *evaluator, const double *differences,
                            StarlingMeasure measure, double *sums, starling_error *error)
{
    batch->jacobians.count = 0;
    jacobian_batch_add(batch, differences, measure);
    TRY(evaluator_evaluate(
        evaluator, &(Request){.is_uncounted = true, .normal_equations = &batch->jacobians}, error));
    jacobian_batch_read(batch, 0, sums);
    return 0;
}
