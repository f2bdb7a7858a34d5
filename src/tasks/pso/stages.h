/* The parts of the stages in launch.h that are the same on a CPU and on a GPU. */
#ifndef STARLING_TASKS_PSO_STAGES_H
#define STARLING_TASKS_PSO_STAGES_H

#include "tasks/pso/launch.h"
#include "tasks/pso/move.h"
#include "tasks/repair/serial.h"

/* `scratch` has REPAIR_SCRATCH_LENGTH numbers. */
static inline void pso_constrain(const PsoLaunch *launch, const RepairRules *rules, int item,
                                 Relator relator, double *scratch)
{
    const int size = launch->plan.rules.size;
    const PsoSwarm swarm = pso_active_swarm(launch, item / size);
    launch->violations[item] = repair_point(
        rules, relator, swarm.positions + (int64_t)(item % size) * rules->map.dimension,
        pso_point(launch, item), scratch);
}

/* Scores a particle's point, and returns as pso_take_score. */
static inline bool pso_score(const PsoLaunch *launch, const PsoSwarm *swarm, int active,
                             int particle)
{
    const int item = pso_item(launch, active, particle);
    const Score score = score_of(launch->plan.sign * launch->costs[item],
                                 launch->violations ? launch->violations[item] : 0);
    if (score.cost == INFINITY)
        ATOMIC_ADD(&launch->active[active].nonfinite, 1);
    return pso_take_score(swarm, particle, score);
}

static inline int64_t pso_record_index(const PsoLaunch *launch, int active)
{
    return (int64_t)launch->step * launch->active_count + active;
}

/* Where the point of a run's new leader goes. */
static inline char *pso_leader(const PsoLaunch *launch, int active)
{
    return launch->leaders +
           pso_record_index(launch, active) * box_map_point_bytes(&launch->plan.repair.map);
}

/* Ends the iteration of a run that has been ranked. The stop rules here overlook the progress of a
 * violation, so they may end a burst early. The host has the last word. */
static inline void pso_conclude(const PsoLaunch *launch, const PsoSwarm *swarm, int active)
{
    PsoActiveRun *own = &launch->active[active];
    const RankedParticle leader = pso_ranked(swarm, swarm->state->ranking[0]);
    const double cost = leader.score.violation > 0 ? INFINITY : leader.score.cost;
    bool is_last = starling_check_stop(&own->stop_rules, cost, swarm->state->iteration);
    pso_end_iteration(swarm->rules, swarm->state, leader.score);
    is_last |= launch->plan.stops_itself && pso_has_stalled(swarm->rules, swarm->state);
    launch->records[pso_record_index(launch, active)] =
        LITERAL(PsoRecord){leader, own->nonfinite, is_last};
    own->nonfinite = own->candidates = 0;
    if (is_last)
        *launch->last_step = launch->step;
}

#endif
