/* One device's share of a swarm that lives on the devices. It has room for the whole swarm, so that
 * the split can change without taking memory. Every function runs on the device's thread. */
#ifndef STARLING_EVAL_SWARM_SHARE_H
#define STARLING_EVAL_SWARM_SHARE_H

#include "backend/arena.h"

/* A swarm to be. The bounds are in the layout's precision and pitch. */
typedef struct SwarmPlan {
    StarlingRule rule;
    int size;
    const void *lower, *upper;
} SwarmPlan;

typedef struct Share {
    Code *code;
    StarlingSwarmLaunch launch;  /* its logs can be read after share_advance */
    StarlingBurstState *control; /* on the host, with the leader's point after it */
    int most_steps;
} Share;

/* Takes the memory for a swarm of `size`. The arena says whether that failed. */
void share_take(Share *share, Code *code, int64_t size, Arena *arena);

int share_start(Share *share, const SwarmPlan *plan, starling_error *error);

/* Runs launch.steps iterations from launch.iteration on launch.count particles from launch.first,
 * or fewer if the watch says so. The caller sets those, and the control's best, watch and leader;
 * afterwards the control has steps_done and nonfinite. */
int share_advance(Share *share, starling_error *error);

/* Copies particles from the device to `parcel` on the host, or back. */
int share_transfer(Share *share, int first, int count, void *parcel, bool to_host,
                   starling_error *error);

/* The size of a particle in a parcel. */
int64_t share_particle_bytes(const Layout *layout);

/* The arrays within a parcel of `count` particles. */
StarlingParticles share_parcel(const Layout *layout, void *parcel, int count);

#endif
