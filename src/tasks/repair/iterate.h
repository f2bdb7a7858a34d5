/* The steps that move one point onto the constraints, by sequential linearisation. Each step
 * projects the original point onto the constraints as their Jacobian predicts them. The Jacobian
 * starts from forward differences and is kept up by Broyden's rank-one update, so a step costs one
 * evaluation. The caller evaluates the constraints between these functions, and gives their
 * `values` as StarlingConstraintLaunch has them. This folder is also compiled for GPUs.
 *
 * That need not converge for a point far from a curved constraint. So with a caller's equalities
 * the steps are Gauss-Newton ones: each projects the latest point, on a fresh Jacobian until it is
 * feasible. */
#ifndef STARLING_TASKS_REPAIR_ITERATE_H
#define STARLING_TASKS_REPAIR_ITERATE_H

#include "model/box_map.h"
#include "model/relation.h"
#include "tasks/repair/projection.h"

enum { REPAIR_MOST_STEPS = 30 };

typedef struct RepairRules {
    UnitBox box; /* with all the relations */
    BoxMap map;
    EqualityRule equality;
    int count;               /* of the relations that take part */
    const int *relations;    /* their numbers */
    const bool *is_equality; /* by those */
    int moved_count;         /* of the axes without levels that those may read */
    const int *moved;        /* their numbers. The other axes take no part */
    bool is_gauss_newton;
} RepairRules;

/* One point on its way to the constraints. Its positions and its Jacobian have only the moved axes.
 */
typedef struct Iterate {
    double *origin;       /* where it began, in the box */
    void *point;          /* the nearest to feasible so far */
    double *repaired;     /* the same on all the axes of the box, or NULL */
    int *calls;           /* for the caller's own use */
    double *unit, *trial; /* where it is, and where it tries next; periodic ones are not wrapped */
    double *values;       /* by relation, at `unit` */
    double *scales;       /* by relation: from a value to a distance in the box */
    double *jacobian;     /* by relation and axis */
    double first, distance, least; /* from being feasible: of `origin`, of `unit` and of `point` */
    double margin;                 /* how many roundings inside an inequality it aims */
    int failures;                  /* in a row */
} Iterate;

/* The doubles that an iterate keeps, and the `work` that a step needs, for m relations and n moved
 * axes.
 */
#define ITERATE_LENGTH(m, n) (2 * (int64_t)(m) + (3 + (int64_t)(m)) * (n))
#define ITERATE_WORK_LENGTH(m, n) ((int64_t)(m) + (n) + PROJECTION_WORK_LENGTH(m, n))

/* `position` has all the axes of the box, and `numbers` ITERATE_LENGTH doubles. */
Iterate iterate_open(const RepairRules *rules, const double *position, void *point,
                     double *numbers);

/* Takes the values at the iterate's point, and says whether that needs repair. */
bool iterate_is_broken(const RepairRules *rules, Iterate *iterate, const double *values);

/* The first moves `probe`, a copy of the iterate's point, along the moved axis with this number.
 * The second takes the values there, and fills that column of the Jacobian. */
void iterate_probe(const RepairRules *rules, const Iterate *iterate, int axis, void *probe);
void iterate_take_slopes(const RepairRules *rules, const Iterate *iterate, int axis,
                         const double *values);

/* Call this when the first Jacobian is complete. */
void iterate_start(const RepairRules *rules, Iterate *iterate);

/* Moves `probe`, which has the point's other coordinates, to the next point to try, and says
 * whether that is worth trying. */
bool iterate_propose(const RepairRules *rules, Iterate *iterate, void *probe, double *work);

/* Takes the values at that probe. */
void iterate_take_step(const RepairRules *rules, Iterate *iterate, const void *probe,
                       const double *values, double *work);

/* The doubles that serial.h needs for m of all the `relations`, and points of `pitch` reals. */
#define REPAIR_SCRATCH_LENGTH(relations, m, pitch)                                                 \
    (2 * (int64_t)(relations) +                                                                    \
     ((m) ? (pitch) + ITERATE_LENGTH(m, pitch) + ITERATE_WORK_LENGTH(m, pitch) : 0))

#endif
