/* A classic swarm on the host. It is asked for a batch of points and told their costs, and takes
 * the same steps as a swarm that lives on the devices. */
#ifndef STARLING_METHODS_PLAIN_PSO_H
#define STARLING_METHODS_PLAIN_PSO_H

#include "base/team.h"
#include "eval/program.h"
#include "eval/swarm_share.h"
#include "model/codec.h"

typedef struct Swarm {
    Layout layout;
    SwarmPlan plan;
    StarlingParticles particles;
    double *costs; /* of the latest batch */
    double best;   /* infinite while there is no leader */
    void *leader;
    int64_t nonfinite; /* in the latest batch */
    Team *movers;
} Swarm;

/* Close the swarm even if this fails. */
int swarm_open(Swarm *swarm, const Layout *layout, const SwarmPlan *plan, starling_error *error);
void swarm_close(Swarm *swarm);

/* Moves the particles. Each has its own best cost to beat. */
Batch swarm_ask(Swarm *swarm, int64_t iteration);

/* The particles' best points, for when the cost has changed. Their old costs are forgotten. */
Batch swarm_ask_again(Swarm *swarm);

/* Takes the costs that the latest batch now holds. */
void swarm_tell(Swarm *swarm, const Batch *batch);

/* A swarm on the host and one on the devices have one form: the leader, and then the particles. */
void swarm_serialize_leader(const Layout *layout, double *best, void *leader, Codec *codec);
void swarm_serialize_particles(const Layout *layout, const StarlingParticles *particles, int count,
                               Codec *codec);

#endif
