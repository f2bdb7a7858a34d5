/* A classic swarm that lives on the devices, for costs without rows. One device runs whole bursts
 * of iterations by itself. Several hold a share each, meet after every iteration to agree on the
 * leader, and hand particles over when the balancer moves the split. */
#ifndef STARLING_EVAL_RESIDENT_SWARM_H
#define STARLING_EVAL_RESIDENT_SWARM_H

#include "eval/burst.h"
#include "eval/problem.h"
#include "eval/swarm_share.h"

typedef struct Resident Resident;

/* The problem has been admitted for this swarm. Close the swarm even if this fails. */
int resident_open(Problem *problem, const SwarmPlan *plan, Resident **swarm, starling_error *error);
void resident_close(Resident *swarm);

int resident_advance(Resident *swarm, Burst *burst, starling_error *error);

typedef void (*ParticleVisitor)(void *context, const StarlingParticles *particles, int count);

/* Brings the particles, as `iteration` left them, to the host in parts and in their order. Or else
 * has the visitor fill the parts, for a swarm that was just opened. */
int resident_visit(Resident *swarm, int64_t iteration, bool fills, ParticleVisitor visitor,
                   void *context, starling_error *error);

#endif
