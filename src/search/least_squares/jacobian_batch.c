#include "search/least_squares/jacobian_batch.h"

#include "base/number.h"
#include "tasks/finite_differences.h"

#include <string.h>

enum { GROUP = STARLING_MOST_COLUMNS_A_JACOBIAN / 2 };

/* The axes of one part, which rise, and their columns. */
typedef struct Part {
    int count;
    int axes[STARLING_MOST_COLUMNS_A_JACOBIAN], columns[STARLING_MOST_COLUMNS_A_JACOBIAN];
} Part;

/* If all the coordinates fit, each has the column of its own number. */
static Part part_of(const Transform *transform, int number)
{
    const bool all_fit = jacobian_width(transform->layout) == transform->layout->dimension;
    int second = 1;
    while (starling_triangle(second) <= number)
        second++;
    const int groups[] = {number - starling_triangle(second - 1), second};
    Part part = {0};
    for (int i = 0; i < 2 * GROUP; i++) {
        const int axis = groups[i / GROUP] * GROUP + i % GROUP;
        if (axis >= transform->dimension)
            break;
        part.axes[i] = axis;
        part.columns[part.count++] = all_fit ? transform_coordinate(transform, axis) : i;
    }
    return part;
}

int jacobian_batch_open(JacobianBatch *batch, const Transform *transform, int capacity,
                        Allocations *memory, starling_error *error)
{
    const Layout *layout = transform->layout;
    const int parts =
        (int)larger(starling_triangle((int)divide_up(transform->dimension, GROUP) - 1), 1);
    const size_t count = (size_t)capacity * parts;
    *batch = (JacobianBatch){
        transform,
        capacity,
        parts,
        {0, calloc_in(memory, count * jacobian_points(layout), (size_t)point_bytes(layout)),
         calloc_in(memory, count * jacobian_table_length(layout), sizeof(int)),
         calloc_in(memory, count, jacobian_products(layout) * sizeof(double))},
        calloc_in(memory, (size_t)capacity, transform->dimension * sizeof(double)),
        calloc_in(memory, (size_t)transform->dimension, sizeof(double))};
    return allocations_status(memory, error);
}

/* Adds the points of a column's difference, and returns its step. */
static double add_difference(JacobianBatch *batch, const Jacobians *own, const double *differences,
                             int axis, int column)
{
    const Transform *transform = batch->transform;
    int *table = (int *)own->tables;
    double ends[2];
    for (int side = 0; side < 2; side++) {
        const double position = differences[(1 + side) * transform->dimension + axis];
        const int point = table[1 + 2 * column + side] =
            position == differences[axis] ? 0 : table[0]++;
        ends[side] =
            transform_set_axis(transform, axis, position,
                               (char *)own->points + point * point_bytes(transform->layout));
    }
    batch->slopes[axis] = transform_slope(transform, axis, ends[0] / 2 + ends[1] / 2);
    return (ends[1] - ends[0]) / batch->slopes[axis];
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

void jacobian_batch_add(JacobianBatch *batch, const double *differences)
{
    const Transform *transform = batch->transform;
    const Layout *layout = transform->layout;
    const bool is_exact = layout->derivatives.has_jacobian;
    const int64_t bytes = point_bytes(layout);
    double *steps =
        batch->steps + (int64_t)(batch->jacobians.count / batch->parts) * transform->dimension;
    for (int number = 0; number < batch->parts; number++) {
        const Part part = part_of(transform, number);
        const Jacobians own =
            jacobians_part(&batch->jacobians, layout, batch->jacobians.count++, 1);
        int *table = memset((int *)own.tables, 0, jacobian_table_length(layout) * sizeof *table);
        transform_from_box(transform, differences, (void *)own.points);
        for (int point = 1; point < jacobian_points(layout); point++)
            memcpy((char *)own.points + point * bytes, own.points, (size_t)bytes);
        table[0] = !is_exact ? 1
                   : number  ? 0
                             : differences_evaluations(transform->dimension, differences);
        for (int i = 0; i < part.count; i++)
            steps[part.axes[i]] = (is_exact ? add_exact_column : add_difference)(
                batch, &own, differences, part.axes[i], part.columns[i]);
    }
}

/* An exact slope can be infinite, as that of a square root is at a bound of 0. Such a column is
 * left out, so that the others still count. */
static void read_part(const JacobianBatch *batch, const Part *part, const double *products,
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

void jacobian_batch_read(const JacobianBatch *batch, int index, double *sums)
{
    const Transform *transform = batch->transform;
    for (int number = 0; number < batch->parts; number++) {
        const Part part = part_of(transform, number);
        const Jacobians own =
            jacobians_part(&batch->jacobians, transform->layout, index * batch->parts + number, 1);
        read_part(batch, &part, own.sums, batch->steps + (int64_t)index * transform->dimension,
                  sums);
    }
}
