#include "tasks/group_equations.h"

#include "tasks/linear_algebra.h"

#include <string.h>

UnitBox group_box(const GroupAxes *groups, const UnitBox *whole, int group, int first, int end)
{
    UnitBox box = *whole;
    box.dimension = end - first;
    box.coordinates = groups->coordinates + (ptrdiff_t)group * groups->width + first;
    return box;
}

void group_gather(const GroupAxes *groups, int group, int first, int end, const double *point,
                  double *part)
{
    const int *axes = groups->axes + (ptrdiff_t)group * groups->width;
    for (int column = first; column < end; column++)
        *part++ = axes[column] < 0 ? 0.5 : point[axes[column]];
}

void group_scatter(const GroupAxes *groups, int group, int first, int end, const double *part,
                   double *point)
{
    const int *axes = groups->axes + (ptrdiff_t)group * groups->width;
    for (int column = first; column < end; column++)
        if (axes[column] >= 0)
            point[axes[column]] = part[column - first];
}

/* Writes the differences of the shared columns or of a group's own. */
static void difference_columns(const GroupAxes *groups, const UnitBox *whole, int group,
                               bool is_shared, const double *point, const double *sums,
                               bool central, double *differences)
{
    const ptrdiff_t width = groups->width;
    const int first = is_shared ? 0 : groups->shared,
              end = is_shared ? groups->shared : groups->width;
    const UnitBox box = group_box(groups, whole, group, 0, groups->width);
    double part[MOST_GROUP_COLUMNS], own[3 * MOST_GROUP_COLUMNS];
    group_gather(groups, group, 0, groups->width, point, part);
    differences_around(&box, part, sums && isfinite(sums[width * width + width]) ? sums : NULL,
                       central, own);
    for (ptrdiff_t side = 1; side < 3; side++)
        group_scatter(groups, group, first, end, own + side * width + first,
                      differences + side * whole->dimension);
}

/* The shared axes go by the sums of all the groups. */
void group_differences(const GroupAxes *groups, const UnitBox *box, const double *point,
                       const double *sums, bool central, double *differences)
{
    const ptrdiff_t length = group_sums_length(groups);
    for (ptrdiff_t side = 0; side < 3; side++)
        memcpy(differences + side * box->dimension, point, (size_t)box->dimension * sizeof *point);
    for (int group = 0; group < groups->count; group++)
        difference_columns(groups, box, group, false, point, sums ? sums + group * length : NULL,
                           central, differences);
    double all[MOST_GROUP_COLUMNS * (MOST_GROUP_COLUMNS + 1) + 1];
    for (ptrdiff_t column = 0; sums && column < groups->width; column++)
        all[column * (groups->width + 1)] =
            column < groups->shared ? group_curvature(groups, sums, 0, (int)column) : 0;
    all[length - 1] = 0;
    for (int group = 0; sums && group < groups->count; group++)
        all[length - 1] += sums[(group + 1) * length - 1];
    difference_columns(groups, box, 0, true, point, sums ? all : NULL, central, differences);
}

bool group_column_moves(const GroupAxes *groups, int dimension, const double *differences,
                        int column, int side)
{
    for (ptrdiff_t group = 0; group < (column < groups->shared ? 1 : groups->count); group++) {
        const int axis = groups->axes[group * groups->width + column];
        if (axis >= 0 && differences[(ptrdiff_t)(1 + side) * dimension + axis] != differences[axis])
            return true;
    }
    return false;
}

double group_curvature(const GroupAxes *groups, const double *sums, int group, int column)
{
    const bool is_shared = column < groups->shared;
    double curvature = 0;
    for (int own = is_shared ? 0 : group; own < (is_shared ? groups->count : group + 1); own++)
        curvature +=
            sums[own * group_sums_length(groups) + (ptrdiff_t)column * (groups->width + 1)];
    return curvature;
}

bool group_block_factor(GroupBlock *block, const GroupAxes *groups, int group, const double *sums,
                        const double *point, double damping)
{
    const ptrdiff_t width = groups->width, shared = groups->shared, n = width - shared;
    block->groups = groups;
    block->sums = sums += group * group_sums_length(groups);
    for (ptrdiff_t i = 0; i < n; i++) {
        const ptrdiff_t column = shared + i, place = group * width + column;
        const double *row = sums + column * width + shared;
        const int axis = groups->axes[place];
        block->moves[i] = axis >= 0 && row[i] >= DBL_MIN && row[i] < INFINITY &&
                          !(point && unit_blocks_descent(&groups->coordinates[place], point[axis],
                                                         sums[width * width + column]));
        for (ptrdiff_t j = 0; j < i; j++)
            block->factor[i * n + j] = block->moves[i] && block->moves[j] ? row[j] : 0;
        block->factor[i * n + i] = block->moves[i] ? row[i] * (1 + damping) : 1;
    }
    if (algebra_factor((int)n, block->factor))
        return true;
    for (ptrdiff_t i = 0; i < n * n; i++) {
        block->factor[i] = i % (n + 1) == 0;
        block->moves[i % n] = false;
    }
    return false;
}

/* Of the own column `i` with a shared `column`, or with the residuals. */
static double product_with(const GroupBlock *block, ptrdiff_t i, ptrdiff_t column)
{
    const ptrdiff_t width = block->groups->width, own = block->groups->shared + i;
    return block->moves[i]
               ? block->sums[column == width ? width * width + own : own * width + column]
               : 0;
}

void group_block_solve(const GroupBlock *block, int column, double *response)
{
    const int n = block->groups->width - block->groups->shared;
    for (int i = 0; i < n; i++)
        response[i] = product_with(block, i, column);
    algebra_solve(n, block->factor, response);
}

void group_block_eliminate(const GroupBlock *block, double *responses, double *reduced)
{
    const ptrdiff_t width = block->groups->width, shared = block->groups->shared,
                    n = width - shared;
    for (ptrdiff_t row = 0; row <= shared; row++) {
        const ptrdiff_t column = row < shared ? row : width;
        double *response = responses + row * n;
        group_block_solve(block, (int)column, response);
        for (ptrdiff_t other = 0; other <= row; other++) {
            double part = 0;
            for (ptrdiff_t i = 0; i < n; i++)
                part += response[i] * product_with(block, i, other < shared ? other : width);
            reduced[row * shared + other] +=
                other == shared ? part : block->sums[column * width + other] - part;
        }
    }
}
