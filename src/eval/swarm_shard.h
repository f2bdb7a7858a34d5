/* One device's part of a resident swarm. It has room for the whole swarm, so that the split can
 * change without taking memory. It is used in resident_swarm.c. */
#ifndef STARLING_EVAL_SWARM_SHARD_H
#define STARLING_EVAL_SWARM_SHARD_H

#include "eval/sub_batch.h"

typedef struct SwarmShard {
    StarlingSwarmLaunch launch; /* `first` and `count` are the particles that the device has */
    StarlingBurstState *state;  /* on the host, with the leader's point after it */
    int most_steps;             /* that the launch's logs have room for */
} SwarmShard;

/* Takes the part's memory for a swarm of `size` particles, from the program's scratch arena. */
void swarm_shard_take_memory(Program *program, int64_t size);

#endif
