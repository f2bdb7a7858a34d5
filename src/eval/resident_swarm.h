/* A resident swarm is plain PSO that lives on the devices, for costs without rows. One device runs
 * whole bursts of iterations by itself. Several hold a shard of the particles each, meet after
 * every iteration to agree on the leader, and hand particles over when the split moves. */
#ifndef STARLING_EVAL_RESIDENT_SWARM_H
#define STARLING_EVAL_RESIDENT_SWARM_H

#include "eval/burst.h"
#include "model/layout.h"

typedef struct Problem Problem;
typedef struct Resident Resident;

/* A swarm to be. The bounds are in the layout's precision and pitch. */
typedef struct SwarmPlan {
    StarlingPsoParameters rule;
    int size;
    const void *lower, *upper;
} SwarmPlan;

/* The size of one particle in all the arrays of StarlingParticles. */
static inline int64_t particle_bytes(const Layout *layout)
{
    return 3 * point_bytes(layout) + (int64_t)sizeof(double) + 1;
}

/* Starts a swarm on a problem that has been admitted for it. The particles get their positions in
 * the first burst, or from resident_visit. The host's part is in `memory`, and the devices' stays
 * with the problem. */
int resident_open(Problem *problem, const SwarmPlan *plan, Allocations *memory, Resident **swarm,
                  starling_error *error);

/* Runs the iterations that `burst` asks for, or fewer, and fills in what they found. */
int resident_advance(Resident *swarm, Burst *burst, starling_error *error);

typedef void (*ParticleVisitor)(void *context, const StarlingParticles *particles, int count);

/* For checkpoints. Brings the particles, as `iteration` left them, to `visitor` on the host, some
 * at a time and in their order. With `fills` the visitor writes them instead, and they go to a
 * swarm that was just opened. */
int resident_visit(Resident *swarm, int64_t iteration, bool fills, ParticleVisitor visitor,
                   void *context, starling_error *error);

#endif
