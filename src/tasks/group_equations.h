/* The normal equations of a global fit, in which each group's residuals depend on some shared axes
 * and some of its own. They are those of finite_differences.h for each group in turn, over that
 * group's columns. Eliminating the groups' own columns leaves the Schur complement on the shared
 * ones, so all the work is linear in the groups. */
#ifndef STARLING_TASKS_GROUP_EQUATIONS_H
#define STARLING_TASKS_GROUP_EQUATIONS_H

#include "tasks/finite_differences.h"

enum { MOST_GROUP_COLUMNS = STARLING_MOST_COLUMNS_A_JACOBIAN };

/* All zeros for any other cost. */
typedef struct GroupAxes {
    int count, width;
    int shared; /* the first columns */
    /* These two are by group and column. A fixed coordinate has the axis -1, and a single level. */
    const int *axes;
    Coordinate *coordinates;
} GroupAxes;

/* The numbers in the normal equations of one group. */
static inline ptrdiff_t group_sums_length(const GroupAxes *groups)
{
    return (ptrdiff_t)normal_equations_length(groups->width);
}

/* The columns of a `group` from `first` to `end` - 1, as a box with the other members of `whole`.
 */
UnitBox group_box(const GroupAxes *groups, const UnitBox *whole, int group, int first, int end);

/* These copy such columns from a `point` with every axis to `part`, and back. */
void group_gather(const GroupAxes *groups, int group, int first, int end, const double *point,
                  double *part);
void group_scatter(const GroupAxes *groups, int group, int first, int end, const double *part,
                   double *point);

/* As differences_around. */
void group_differences(const GroupAxes *groups, const UnitBox *box, const double *point,
                       const double *sums, bool central, double *differences);

/* Whether any group has a position on this `side` of a `column`: 0 for below, and 1 for above. */
bool group_column_moves(const GroupAxes *groups, int dimension, const double *differences,
                        int column, int side);

/* The curvature along a `column`: that of one group, or for a shared one that of all. */
double group_curvature(const GroupAxes *groups, const double *sums, int group, int column);

/* One group's own block D of J'J, factored. */
typedef struct GroupBlock {
    const GroupAxes *groups;
    const double *sums;             /* the group's */
    bool moves[MOST_GROUP_COLUMNS]; /* by own column; one that does not is held */
    double factor[MOST_GROUP_COLUMNS * MOST_GROUP_COLUMNS];
} GroupBlock;

/* Raises each curvature by the share `damping`. With a `point`, an axis is held if it is on a bound
 * that its slope leads beyond. All are held, and it returns false, if the block is not positive
 * definite. */
bool group_block_factor(GroupBlock *block, const GroupAxes *groups, int group, const double *sums,
                        const double *point, double damping);

/* Writes the inverse of D times the products of the own columns with a shared `column`, or with the
 * residuals if that is the width. */
void group_block_solve(const GroupBlock *block, int column, double *response);

/* Writes those `responses` for each shared column and then for the residuals, and adds the group's
 * part to the `reduced` normal equations of the shared columns. Their r'r gains the fall that the
 * own columns alone predict. */
void group_block_eliminate(const GroupBlock *block, double *responses, double *reduced);

/* The numbers in one group's `responses`. */
static inline ptrdiff_t group_responses_length(const GroupAxes *groups)
{
    return (ptrdiff_t)(groups->shared + 1) * (groups->width - groups->shared);
}

#endif
