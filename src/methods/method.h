/* An optimisation algorithm, and the registry of them.
 *
 * A method works in the unit box. It is asked for a batch of points and told their costs, and knows
 * nothing of variables, devices, stop rules or files. Its points must follow from its setup and
 * from what it has been told, so that a seed gives one result. One thread at a time uses it. */
#ifndef STARLING_METHODS_METHOD_H
#define STARLING_METHODS_METHOD_H

#include "base/allocations.h"
#include "model/assessment.h"
#include "tasks/finite_differences.h"
#include "tasks/gradients.h"
#include "tasks/group_equations.h"
#include "tasks/pso/parameters.h"

#include <stddef.h>

/* What one run of a method starts from. What it points to outlives the run. */
typedef struct MethodSetup {
    int dimension;                 /* at least 1 */
    const Coordinate *coordinates; /* NULL if all are real */
    double noise;                  /* the relative rounding error of a cost; 0 is DBL_EPSILON */
    uint64_t seed;
    int size;            /* the evaluations in an iteration, and the most in a batch */
    int least_batch;     /* smaller ones would waste the evaluator */
    int lookahead;       /* if not 0, it gives a point at a time, and plans so many ahead */
    double target;       /* the job's, or minus infinity */
    int objective_count; /* 0 for one cost */
    bool least_squares;  /* the run may ask for normal equations */
    bool are_equations_exact;
    const GroupAxes *groups;  /* of a global fit, whose normal equations are then by group */
    int64_t residuals;        /* of such a fit */
    int gradient_evaluations; /* that exact gradients count as; 0 if there are none to ask for */
    int constraint_count;     /* these four as in UnitBox */
    const bool *is_equality;
    int extreme_count;
    Fidelity fidelity;
    int start_count;
    const double *starts; /* points to evaluate first, one after another */
    const PsoParameters *pso;
    Allocations *memory; /* for whatever the run keeps to its end */
} MethodSetup;

/* The arrays are the method's, and valid until it is told. The caller fills those that are not
 * const. */
typedef struct MethodBatch {
    int count;
    const double *points; /* one after another */
    const double
        *to_beat; /* a point that cannot beat this may be given any cost no lower. May be NULL */
    double *costs;
    double *violations; /* zero unless the caller sets them */

    double *objectives; /* with several: each point's, as the search lowers them */

    /* Points that later batches will have, in their order, and that no batch has had here before.
     */
    int upcoming_count;
    const double *upcoming;
    const bool *upcoming_is_repaired;

    /* Each of these may be NULL. Without `is_repaired`, all the points are. */
    double *constraints;     /* for each point, the value of each */
    const bool *is_repaired; /* by point; see repair.h */
    double *repaired_points; /* where the points were evaluated, if there are constraints */
    int *repair_calls;       /* by point: of a caller's constraint function */

    int jacobian_count; /* see finite_differences.h for the next two */
    const double *differences;
    double *sums;

    int gradient_count;
    const double *gradient_points; /* see gradient_point_length */
    double *gradients; /* see gradients_length; by position, and 0 along an axis with levels */

    int64_t evaluations; /* of all three; over the size only if one derivative alone is */
    bool is_partial;     /* the iteration goes on after this batch */
    bool is_cut;         /* with more evaluations allowed, it would have been larger */
} MethodBatch;

/* What a method knows of its best point. */
typedef struct MethodFindings {
    bool is_exhausted;   /* every point has been evaluated, so it cannot go on */
    bool was_found_once; /* none of several independent searches has come there too */
    const bool *is_flat; /* by axis: the cost does not depend on it there. NULL if none is known */
    bool is_unpolished;
    bool is_confirmed;     /* by several independent searches, and most of those that have ended */
    int optimum_count;     /* while its costs are estimates: the best of the points at which its */
    const double *optima;  /* searches have ended, in no order */
    bool awaits_agreement; /* it is polished, and on no plateau or other place of doubt */
    bool is_noise_irregular; /* it is skewed, or larger in some places than in others */
    int lost_draws;          /* of the last ones of a noisy cost: those that were not finite */
} MethodFindings;

/* The feasible members of a population that no other beats in every objective, in the order of
 * the first. */
typedef struct MethodFront {
    int count;
    const double *points, *objectives; /* each one member after another */
} MethodFront;

/* The size and the stop rules of a job that does not give them. */
typedef struct MethodDefaults {
    int size;
    int size_a_coordinate; /* if not 0, and it makes a smaller size */
    int iterations_a_coordinate, fewest_iterations, stall_iterations;
} MethodDefaults;

typedef struct Method {
    const char *name; /* in swarm.algorithm */
    const char *keys; /* those of `swarm` that not every method has, each between spaces */
    MethodDefaults defaults;
    bool splits_batches;       /* it can give less than a whole batch, to fit a budget */
    bool uses_derivatives;     /* it asks for gradients and normal equations where it may */
    bool repairs_inequalities; /* its points are moved onto broken inequalities; see repair.h */
    bool samples_rows;         /* unless swarm.coarse_to_fine says otherwise */
    bool searches_magnitudes;  /* see transform_open */

    /* The least particles that it keeps whatever the size of a batch. May be NULL. */
    int (*fewest_particles)(int dimension);

    /* Whether it can meet equalities by their values, without repair. May be NULL. */
    bool (*meets_equalities)(int dimension, int constraint_count);

    /* Starts a run, which lasts until the setup's `memory` is freed. */
    int (*open)(const MethodSetup *setup, void **state, starling_error *error);

    /* Gives a batch of at most `most` evaluations, or of none if that is too few to go on. */
    int (*ask)(void *state, int64_t most, MethodBatch *batch, starling_error *error);
    /* Takes the latest batch back with its costs, violations, sums and gradients. */
    int (*tell)(void *state, const MethodBatch *batch, starling_error *error);

    /* Called between a tell and an ask when the cost has changed a little, so that the scores so
     * far no longer hold. It goes on from `best`, which `is_own` if it was its own best point. */
    int (*forget)(void *state, const double *best, bool is_own, starling_error *error);
    /* Called between a tell and an ask, with a point from elsewhere that is better than its best.
     * May be NULL. */
    int (*offer)(void *state, const double *point, Score score, starling_error *error);
    /* Called between a tell and an ask, to say what the costs are from now on. May be NULL. */
    void (*set_accuracy)(void *state, Accuracy accuracy);
    /* Called between a tell and an ask, with the relative rounding error of the costs from now on.
     * May be NULL. */
    void (*set_noise)(void *state, double noise);
    /* The result's `stop` if the method's own stop rule holds, or NULL. It can still go on. */
    const char *(*settled)(const void *state);
    /* Lasts until the next tell. May be NULL. */
    MethodFindings (*findings)(const void *state);
    /* Points to each particle's best point and its score, `size` of each. May be NULL. */
    void (*personal_bests)(const void *state, const double **points, const Score **scores);

    /* After a tell: gives the point that stands as its best. NULL if that is the one with the
     * lowest score so far. */
    Assessment (*assess)(const void *state, const double **point);
    /* With several objectives. Lasts until the next tell. */
    MethodFront (*front)(const void *state);
    /* After a stop: whether it wants another batch, to assess its best point. With a budget of so
     * many evaluations, those batches take at most `concluding_evaluations`. Both may be NULL. */
    bool (*conclude)(void *state);
    int64_t (*concluding_evaluations)(int64_t budget);

    /* Writes or reads the whole state between a tell and an ask. A reader's state was just opened
     * with the same setup. If it sets the codec's `has_lost_search`, call `forget` next. */
    int (*serialize)(void *state, Codec *codec, starling_error *error);
} Method;

extern const Method AUTO_METHOD, CLASSIC_METHOD, MATLAB_METHOD;

/* These stand in for `auto` on a noisy cost, and on several objectives. */
extern const Method NOISY_METHOD, PARETO_METHOD;

/* Polishes the point that `forget` gives it, as `auto` would, and has then settled. On estimates it
 * settles as soon as it has learnt the curvature. After a `forget` with its own point it goes on,
 * and keeps that. No job names it. */
extern const Method POLISH_METHOD;

/* Stands in for either of those on a global fit. After a `forget` it only polishes. */
extern const Method GLOBAL_FIT_METHOD;

/* Ends with NULL. Checkpoints store a method's place here, so a new one goes last. */
extern const Method *const METHODS[];

/* The most gradients that a batch of `size` evaluations can hold, if `each` counts as so many. */
static inline int most_gradients(int size, int each)
{
    return size / each + 1;
}

/* The unit box of a run with this setup, in its `memory`. NULL if there is no memory. */
UnitBox *method_new_box(const MethodSetup *setup);

#endif
