/* The position update of plain PSO on the host, for CPU devices and for a swarm on the host. */
#ifndef STARLING_BACKEND_CPU_HOST_MOVE_H
#define STARLING_BACKEND_CPU_HOST_MOVE_H

#include "data/column.h"
#include "kernels/common/launch.h"

typedef struct Move {
    const StarlingPsoParameters *rule;
    const StarlingParticles *particles; /* as starling_particles_at gives them for this iteration */
    const void *lower, *upper;
    const void *leader; /* NULL draws the first positions */
    int pitch;
    int64_t iteration;
} Move;

void host_move_float32(const Move *move, int first, int count);
void host_move_float64(const Move *move, int first, int count);

/* Moves particles first to first + count - 1. Threads may move different particles at once. */
static inline void host_move(Precision precision, const Move *move, int first, int count)
{
    (precision == FLOAT32 ? host_move_float32 : host_move_float64)(move, first, count);
}

#endif
