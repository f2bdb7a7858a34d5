/* Configurable PSO on a device: its memory, and the stages of an iteration.
 *
 * The swarms' arrays have every run. The runs that have not dropped out are the active ones, and an
 * item is a particle of one of those, counted through them in order. */
#ifndef STARLING_TASKS_PSO_LAUNCH_H
#define STARLING_TASKS_PSO_LAUNCH_H

#include "tasks/pso/swarm.h"
#include "tasks/repair/iterate.h"

/* The cost's own kernel runs between the second and the third. */
typedef enum PsoStage {
    PSO_MOVE,      /* moves all the items, and writes their points */
    PSO_CONSTRAIN, /* repairs the points from `first` to `end`, and writes their violations */
    PSO_SCORE,     /* takes all the items' scores */
    PSO_CONCLUDE, /* completes their personal bests, ranks each active run, and writes its record */
    PSO_STAGES
} PsoStage;

enum {
    PSO_THREADS = 128, /* in a GPU's block */
    PSO_RANKING_THREADS = PSO_MOST_RANKED,
    PSO_COPIES_AT_ONCE = 8 /* coordinates of personal bests, by one thread */
};

typedef struct PsoActiveRun {
    StarlingStopRules stop_rules;
    int run;
    int nonfinite, candidates; /* counted during an iteration, and 0 between two */
} PsoActiveRun;

/* What an iteration of one run has found. */
typedef struct PsoRecord {
    RankedParticle leader;
    int nonfinite;
    bool is_last; /* a stop rule may hold, so the burst ends here */
} PsoRecord;

/* What the stages need to know of a job. */
typedef struct PsoPlan {
    PsoRules rules;
    RepairRules repair; /* which has the box, its map and the relations */
    double sign;        /* see cost_sign */
    bool has_permutation;
    bool stops_itself; /* as in SearchOptions */
} PsoPlan;

typedef struct PsoLaunch {
    PsoPlan plan;

    PsoState *states; /* these five by run */
    double *positions, *velocities, *bests;
    Score *scores;

    PsoActiveRun *active;
    int active_count;
    int step;       /* the iteration's number within its burst */
    int *last_step; /* later ones do nothing */

    char *points; /* these six by item */
    double *costs, *violations;
    bool *has_improved; /* these three only on a GPU */
    RankedParticle *candidates, *finalists;

    /* By step and active run. A point is written only where the leader has improved, and is right
     * only on the device that evaluated it. */
    PsoRecord *records;
    char *leaders;

    /* PSO_SCORE does the work of PSO_CONSTRAIN, which saves a launch. That is for a device on its
     * own, without equalities or `scratch`. */
    bool constrains_late;

    int first, end;
    int per_block;   /* the particles of a GPU's block, which are of one run */
    double *scratch; /* for so many GPU threads, or NULL if theirs is local */
    int scratch_threads;
} PsoLaunch;

static inline PsoSwarm pso_active_swarm(const PsoLaunch *launch, int active)
{
    const PsoRules *rules = &launch->plan.rules;
    const int run = launch->active[active].run;
    const int64_t first = (int64_t)run * rules->size, cell = first * rules->dimension;
    return LITERAL(PsoSwarm){rules,
                             launch->states + run,
                             launch->positions + cell,
                             launch->velocities + cell,
                             launch->bests + cell,
                             launch->scores + first};
}

static inline int pso_item(const PsoLaunch *launch, int active, int particle)
{
    return active * launch->plan.rules.size + particle;
}

static inline char *pso_point(const PsoLaunch *launch, int item)
{
    return launch->points + item * box_map_point_bytes(&launch->plan.repair.map);
}

#endif
