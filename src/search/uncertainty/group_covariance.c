/* With D a group's own block, W = D^-1 B its responses to the shared columns, and S the Schur
 * complement, two axes have the covariance v' S^-1 w, and that of D^-1 too if they are one group's.
 * A shared axis has a unit vector for v, and an own one its row of -W. */
#include "search/uncertainty/group_covariance.h"

#include "tasks/linear_algebra.h"

/* Each curvature is raised by this share, so that a singular matrix has an inverse too. */
static const double RIDGE = 1e-13;

/* A variance that is inflated by more than this comes largely from the ridge. */
static const double SINGULAR = 1e11;

typedef struct Inversion {
    const FitSums *fit;
    const GroupAxes *groups;
    Inverse *inverse;
    ptrdiff_t count;          /* of the axes */
    double *reduced;          /* S, and then its factor */
    double *vectors, *solved; /* by axis: v, and S^-1 v */
    double *curvatures;       /* by axis */
} Inversion;

/* Writes the group's v, and adds its D^-1 to the inverse. */
static void take_group(const Inversion *work, int group)
{
    const GroupAxes *groups = work->groups;
    const ptrdiff_t shared = groups->shared, n = groups->width - shared;
    const int *axes = groups->axes + (ptrdiff_t)group * groups->width + shared;
    GroupBlock block;
    double responses[(MOST_GROUP_COLUMNS / 2 + 1) * (MOST_GROUP_COLUMNS / 2 + 1)];
    group_block_factor(&block, groups, group, work->fit->sums, NULL, RIDGE);
    group_block_eliminate(&block, responses, work->reduced);
    for (ptrdiff_t i = 0; i < n; i++) {
        if (!block.moves[i])
            continue;
        double column[MOST_GROUP_COLUMNS] = {0};
        column[i] = 1;
        algebra_solve((int)n, block.factor, column);
        work->curvatures[axes[i]] =
            group_curvature(groups, work->fit->sums, group, (int)(shared + i));
        work->inverse->variances[axes[i]] = column[i];
        for (ptrdiff_t j = 0; work->inverse->matrix && j < n; j++)
            if (block.moves[j])
                work->inverse->matrix[axes[i] * work->count + axes[j]] = column[j];
        for (ptrdiff_t k = 0; k < shared; k++)
            work->vectors[axes[i] * shared + k] = -responses[k * n + i];
    }
}

static bool factor_shared(const Inversion *work)
{
    const GroupAxes *groups = work->groups;
    const ptrdiff_t shared = groups->shared;
    for (ptrdiff_t k = 0; k < shared; k++) {
        const double curvature = group_curvature(groups, work->fit->sums, 0, (int)k);
        work->reduced[k * (shared + 1)] += curvature ? RIDGE * curvature : 1;
        if (!curvature)
            continue;
        work->curvatures[groups->axes[k]] = curvature;
        work->vectors[groups->axes[k] * shared + k] = 1;
    }
    return algebra_factor(groups->shared, work->reduced);
}

static void add_shared(const Inversion *work)
{
    const int shared = work->groups->shared;
    const ptrdiff_t n = work->count;
    Inverse *inverse = work->inverse;
    memcpy(work->solved, work->vectors, (size_t)(n * shared) * sizeof(double));
    for (ptrdiff_t i = 0; i < n; i++) {
        algebra_solve(shared, work->reduced, work->solved + i * shared);
        inverse->variances[i] +=
            algebra_dot(shared, work->solved + i * shared, work->vectors + i * shared);
        for (ptrdiff_t j = 0; inverse->matrix && j <= i; j++)
            inverse->matrix[i * n + j] +=
                algebra_dot(shared, work->solved + i * shared, work->vectors + j * shared);
    }
}

static void restore_units(const Inversion *work)
{
    Inverse *inverse = work->inverse;
    const ptrdiff_t n = work->count;
    double *units = work->curvatures;
    for (ptrdiff_t i = 0; i < n; i++) {
        inverse->rank += work->curvatures[i] > 0;
        inverse->inflation[i] =
            work->curvatures[i] > 0 ? work->curvatures[i] * inverse->variances[i] : INFINITY;
        units[i] =
            inverse->exists && inverse->inflation[i] < SINGULAR ? work->fit->batch->slopes[i] : NAN;
        inverse->variances[i] *= units[i] * units[i];
        for (ptrdiff_t j = 0; inverse->matrix && j <= i; j++)
            inverse->matrix[j * n + i] = inverse->matrix[i * n + j] *= units[i] * units[j];
    }
}

int group_covariance_invert(const FitSums *fit, bool is_whole, Inverse *inverse,
                            Allocations *memory, starling_error *error)
{
    const GroupAxes *groups = &fit->batch->groups;
    const size_t n = (size_t)fit->batch->transform->dimension, shared = (size_t)groups->shared;
    int *coordinates = calloc_in(memory, n, sizeof *coordinates);
    *inverse = (Inverse){
        (int)n, coordinates, is_whole ? calloc_in(memory, n * n, sizeof(double)) : NULL,
        calloc_in(memory, n, sizeof(double)), .inflation = calloc_in(memory, n, sizeof(double))};
    const Inversion work = {
        fit,
        groups,
        inverse,
        (ptrdiff_t)n,
        calloc_in(memory, normal_equations_length(groups->shared), sizeof(double)),
        calloc_in(memory, n * shared + 1, sizeof(double)),
        calloc_in(memory, n * shared + 1, sizeof(double)),
        calloc_in(memory, n, sizeof(double))};
    TRY(allocations_status(memory, error));
    for (int axis = 0; axis < inverse->count; axis++)
        coordinates[axis] = transform_coordinate(fit->batch->transform, axis);
    for (int group = 0; group < groups->count; group++)
        take_group(&work, group);
    if ((inverse->exists = factor_shared(&work)))
        add_shared(&work);
    restore_units(&work);
    return 0;
}
