/* One run of configurable PSO, and what it learns from an iteration's scores. The files of this
 * folder are the whole of `classic` with options and of `matlab`. The library and the GPU's kernels
 * both compile them, and get the same bits. */
#ifndef STARLING_TASKS_PSO_SWARM_H
#define STARLING_TASKS_PSO_SWARM_H

#include "model/score.h"
#include "model/unit_box.h"
#include "tasks/pso/parameters.h"

enum {
    PSO_STALL_ITERATIONS = 20,
    /* matlab's inertia doubles below the first, and halves above the second. */
    PSO_FEW_FAILURES = 2,
    PSO_MANY_FAILURES = 5,
    PSO_MOST_RANKED = 256
};

/* What all the runs of a search have in common. */
typedef struct PsoRules {
    PsoParameters parameters;
    bool is_matlab;
    int size, dimension;
    int ranked; /* see pso_ranked_count */
} PsoRules;

typedef struct RankedParticle {
    Score score; /* of its personal best */
    int particle;
} RankedParticle;

typedef struct PsoState {
    uint64_t seed;
    int64_t iteration; /* the number that are complete */
    uint64_t links;    /* names the random numbers of the random topology */
    int start_count;   /* so many particles are given their first positions */
    Score best;

    double inertia; /* this and the next three change only for matlab */
    int neighbours, failures;
    Score recent[PSO_STALL_ITERATIONS + 1];

    int ranking[PSO_MOST_RANKED]; /* the best `ranked` particles, in order */
    RankedParticle last_ranked;
} PsoState;

typedef struct PsoSwarm {
    const PsoRules *rules;
    PsoState *state;
    double *positions, *velocities, *bests; /* by particle and axis */
    Score *scores;                          /* of the personal bests */
} PsoSwarm;

/* Ties go to the particle with the lower index. It has no branch, so a GPU can overlap many. */
static inline bool pso_precedes(RankedParticle a, RankedParticle b)
{
    const bool by_cost = (a.score.cost < b.score.cost) |
                         ((a.score.cost == b.score.cost) & (a.particle < b.particle));
    return (a.score.violation < b.score.violation) |
           ((a.score.violation == b.score.violation) & by_cost);
}

static inline RankedParticle pso_ranked(const PsoSwarm *swarm, int particle)
{
    return LITERAL(RankedParticle){swarm->scores[particle], particle};
}

static inline int pso_fewest_neighbours(const PsoRules *rules)
{
    return (int)fmax(2.0, floor(rules->size * rules->parameters.neighbour_share));
}

/* For matlab, so many that its smallest neighbourhood expects to hold 24 of them, if there is room.
 * It then holds none less than once in 1e10 times. */
static inline int pso_ranked_count(const PsoRules *rules)
{
    if (!rules->is_matlab)
        return 1;
    const int most = rules->size < PSO_MOST_RANKED ? rules->size : (int)PSO_MOST_RANKED;
    const int64_t wanted = 24 * (int64_t)rules->size / pso_fewest_neighbours(rules);
    return wanted < most ? (int)wanted : most;
}

/* Takes a particle's new score, and says whether its position must become its personal best. Until
 * it has had a finite score, that is wherever it is. */
static inline bool pso_take_score(const PsoSwarm *swarm, int particle, Score score)
{
    const Score before = swarm->scores[particle];
    if (!score_better(score, before) && before.cost < INFINITY)
        return false;
    swarm->scores[particle] = score;
    return true;
}

/* Fills the ranking by insertion. A GPU's block finds the same one in parallel. */
static inline void pso_rank(const PsoSwarm *swarm)
{
    int *ranking = swarm->state->ranking;
    const int count = swarm->rules->ranked;
    for (int particle = 0; particle < swarm->rules->size; particle++) {
        const RankedParticle own = pso_ranked(swarm, particle);
        int place = particle < count ? particle : count;
        for (; place && pso_precedes(own, pso_ranked(swarm, ranking[place - 1])); place--)
            if (place < count)
                ranking[place] = ranking[place - 1];
        if (place < count)
            ranking[place] = particle;
    }
    swarm->state->last_ranked = pso_ranked(swarm, ranking[count - 1]);
}

static inline void pso_adapt(const PsoRules *rules, PsoState *state, bool has_improved)
{
    const int fewest = pso_fewest_neighbours(rules);
    state->neighbours = has_improved                               ? fewest
                        : state->neighbours < rules->size - fewest ? state->neighbours + fewest
                                                                   : rules->size;
    state->failures += has_improved ? -(state->failures > 0) : state->failures < INT32_MAX;
    const double factor = state->failures < PSO_FEW_FAILURES    ? 2
                          : state->failures > PSO_MANY_FAILURES ? 0.5
                                                                : 1;
    state->inertia =
        clamp(state->inertia * factor, rules->parameters.other_inertia, rules->parameters.inertia);
}

/* Ends an iteration after which the swarm's best score is `best`. */
static inline void pso_end_iteration(const PsoRules *rules, PsoState *state, Score best)
{
    const bool has_improved = score_better(best, state->best);
    state->best = best;
    state->links += rules->is_matlab || !has_improved;
    state->recent[state->iteration++ % (PSO_STALL_ITERATIONS + 1)] = best;
    if (rules->is_matlab)
        pso_adapt(rules, state, has_improved);
}

/* Whether matlab's own stop rule holds. */
static inline bool pso_has_stalled(const PsoRules *rules, const PsoState *state)
{
    const double tolerance = 1e-6;
    const Score oldest = state->recent[state->iteration % (PSO_STALL_ITERATIONS + 1)];
    return rules->is_matlab && oldest.cost < INFINITY &&
           score_gap(oldest, state->best) < tolerance * fmax(1.0, score_size(state->best));
}

#endif
