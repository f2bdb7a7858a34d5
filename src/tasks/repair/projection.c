#include "tasks/repair/projection.h"

#include "tasks/linear_algebra.h"

#include <string.h>

enum { MOST_ROUNDS = 12 };
static const double RIDGE = 1e-12;

/* The flags are 1 or 0. */
typedef struct Work {
    double *normal, *multipliers, *is_active; /* by constraint */
    double *is_free, *row;                    /* by axis */
} Work;

static const double *row_of(const LinearConstraints *linear, int k)
{
    return linear->jacobian + (ptrdiff_t)k * linear->dimension;
}

static double value_at(const LinearConstraints *linear, int k, const double *point)
{
    double value = linear->values[k];
    for (int axis = 0; axis < linear->dimension; axis++)
        value += row_of(linear, k)[axis] * (point[axis] - linear->base[axis]);
    return value;
}

/* Moves the free axes from the origin onto the active constraints. */
static bool project(const LinearConstraints *linear, const Work *work, const double *origin,
                    double *point)
{
    const int m = linear->count, n = linear->dimension;
    for (int axis = 0; axis < n; axis++)
        point[axis] = work->is_free[axis] ? origin[axis] : point[axis];
    int size = 0;
    for (int k = 0; k < m; k++)
        size += work->is_active[k] != 0;
    for (int k = 0, i = 0; k < m; i += work->is_active[k++] != 0) {
        if (!work->is_active[k])
            continue;
        for (int axis = 0; axis < n; axis++)
            work->row[axis] = row_of(linear, k)[axis] * work->is_free[axis];
        double *entry = work->normal + (ptrdiff_t)i * size;
        for (int j = 0; j <= k; j++)
            if (work->is_active[j])
                *entry++ = algebra_dot(n, work->row, row_of(linear, j));
        entry[-1] = entry[-1] > 0 ? entry[-1] * (1 + RIDGE) : 1;
        work->multipliers[i] = -value_at(linear, k, point);
    }
    if (!algebra_factor(size, work->normal))
        return false;
    algebra_solve(size, work->normal, work->multipliers);
    for (int k = 0, i = 0; k < m; i += work->is_active[k++] != 0)
        for (int axis = 0; work->is_active[k] && axis < n; axis++)
            point[axis] += work->multipliers[i] * row_of(linear, k)[axis] * work->is_free[axis];
    return true;
}

/* Drops the inequalities whose multipliers have the wrong sign from the active set. If there are
 * none, it adds those that the point breaks, and fixes the axes on which it has left the box. Says
 * whether the set has changed. */
static bool revise(const LinearConstraints *linear, const Work *work, double *point)
{
    bool has_dropped = false, has_added = false;
    for (int k = 0, i = 0; k < linear->count; k++)
        if (work->is_active[k] && work->multipliers[i++] > 0 && !linear->is_equality[k])
            work->is_active[k] = 0, has_dropped = true;
    for (int k = 0; !has_dropped && k < linear->count; k++)
        if (!work->is_active[k] && value_at(linear, k, point) > 0)
            work->is_active[k] = 1, has_added = true;
    for (int axis = 0; axis < linear->dimension; axis++) {
        if (linear->coordinates[linear->axes[axis]].periodic ||
            (point[axis] >= 0 && point[axis] <= 1))
            continue;
        point[axis] = clamp(point[axis], 0, 1);
        work->is_free[axis] = has_dropped;
        has_added = true;
    }
    return has_dropped || has_added;
}

void project_onto_constraints(const LinearConstraints *linear, const double *origin, double *memory,
                              double *point)
{
    const ptrdiff_t m = linear->count, n = linear->dimension;
    double *const vectors = memory + m * m;
    const Work work = {memory, vectors, vectors + m, vectors + 2 * m, vectors + 2 * m + n};
    memcpy(point, origin, n * sizeof *point);
    for (int axis = 0; axis < n; axis++)
        work.is_free[axis] = 1;
    for (int k = 0; k < m; k++)
        work.is_active[k] = linear->is_equality[k] || value_at(linear, k, origin) > 0;
    for (int round = 0; round < MOST_ROUNDS && project(linear, &work, origin, point) &&
                        revise(linear, &work, point);)
        round++;
}
