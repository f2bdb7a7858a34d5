/* A classic swarm that lives on the devices, for costs without rows. One device runs whole bursts
 * of iterations by itself. Several hold a share each, meet after every iteration to agree on the
 * leader, and hand particles over when the balancer moves the split. */
#ifndef STARLING_EVAL_RESIDENT_SWARM_H
#define STARLING_EVAL_RESIDENT_SWARM_H

#include "eval/problem.h"
#include "eval/swarm_share.h"

typedef struct Resident Resident;

/* Some iterations of a search. The arrays last until the next burst. */
typedef struct Burst {
    /* Given. */
    int64_t iteration; /* of the first step */
    int64_t most_steps;
    StarlingWatch watch;
    double best;
    const void *leader;

    /* Found. */
    int steps;
    const double *costs; /* by step: the cost of its best point */
    const void *points;  /* by step: its point, but only where the cost fell */
    int64_t evaluations, nonfinite;

    /* Found by a search on the host, where they apply. */
    double violation;
    int64_t least;    /* the evaluations that the next iteration needs */
    int64_t reserved; /* those set aside for the end, while the search is on a sample of the rows */
    const char *stop; /* a reason of the algorithm's own */
} Burst;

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
