#include "methods/plain_pso.h"

#include "backend/cpu/host_move.h"
#include "base/host.h"
#include "base/number.h"
#include "model/transform.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/common/cost_order.h"

enum { COORDINATES_A_TASK = 1 << 13 };

static int per_task(const Swarm *swarm)
{
    return (int)divide_up(COORDINATES_A_TASK, swarm->layout.pitch);
}

int swarm_open(Swarm *swarm, const Layout *layout, const SwarmPlan *plan, starling_error *error)
{
    const size_t size = (size_t)plan->size, bytes = (size_t)point_bytes(layout);
    TRY(host_check_swarm(plan->size * share_particle_bytes(layout), error));
    *swarm = (Swarm){.layout = *layout,
                     .plan = *plan,
                     .particles = {calloc(size, bytes), calloc(size, bytes), calloc(size, bytes),
                                   calloc(size, sizeof(double)), calloc(size, 1)},
                     .costs = calloc(size, sizeof(double)),
                     .best = INFINITY,
                     .leader = calloc(1, bytes)};
    const StarlingParticles *particles = &swarm->particles;
    if (!particles->position || !particles->previous || !particles->memory ||
        !particles->best_cost || !particles->at_best || !swarm->costs || !swarm->leader)
        return NO_MEMORY(error);
    int64_t threads = smaller(divide_up(plan->size, per_task(swarm)), team_default_threads());
    return team_open((int)threads - 1, &swarm->movers, error);
}

void swarm_close(Swarm *swarm)
{
    team_close(swarm->movers);
    free(swarm->particles.position);
    free(swarm->particles.previous);
    free(swarm->particles.memory);
    free(swarm->particles.best_cost);
    free(swarm->particles.at_best);
    free(swarm->costs);
    free(swarm->leader);
}

typedef struct Moving {
    const Swarm *swarm;
    Move move;
} Moving;

static void move_part(void *context, int64_t task, int thread)
{
    (void)thread;
    const Moving *moving = context;
    const Swarm *swarm = moving->swarm;
    int first = (int)task * per_task(swarm);
    host_move(swarm->layout.precision, &moving->move, first,
              (int)smaller(per_task(swarm), swarm->plan.size - first));
}

static Batch batch_of(Swarm *swarm, const void *points)
{
    for (int i = 0; swarm->best == INFINITY && i < swarm->plan.size; i++)
        swarm->particles.best_cost[i] = INFINITY;
    return (Batch){.points = points,
                   .count = swarm->plan.size,
                   .to_beat = swarm->best < INFINITY ? swarm->particles.best_cost : NULL,
                   .costs = swarm->costs};
}

Batch swarm_ask(Swarm *swarm, int64_t iteration)
{
    void *older = swarm->particles.previous;
    swarm->particles.previous = swarm->particles.position;
    swarm->particles.position = older;
    Moving moving = {swarm,
                     {&swarm->plan.rule, &swarm->particles, swarm->plan.lower, swarm->plan.upper,
                      swarm->best < INFINITY ? swarm->leader : NULL, swarm->layout.pitch,
                      iteration}};
    team_run_shared(swarm->movers, divide_up(swarm->plan.size, per_task(swarm)), move_part,
                    &moving);
    return batch_of(swarm, swarm->particles.position);
}

Batch swarm_ask_again(Swarm *swarm)
{
    const StarlingParticles *particles = &swarm->particles;
    const int64_t bytes = point_bytes(&swarm->layout);
    for (int i = 0; i < swarm->plan.size; i++)
        if (particles->at_best[i])
            memcpy((char *)particles->memory + i * bytes, (char *)particles->position + i * bytes,
                   (size_t)bytes);
    swarm->best = INFINITY;
    return batch_of(swarm, particles->memory);
}

void swarm_tell(Swarm *swarm, const Batch *batch)
{
    const StarlingParticles *particles = &swarm->particles;
    const int64_t bytes = point_bytes(&swarm->layout);
    int64_t leader = -1;
    swarm->nonfinite = 0;
    for (int i = 0; i < swarm->plan.size; i++) {
        double cost = starling_rank(batch->costs[i]);
        starling_update_personal_best(particles, i, particles->best_cost[i], cost);
        if (batch->points == particles->memory)
            particles->at_best[i] = cost == INFINITY;
        swarm->nonfinite += cost == INFINITY;
        if (cost < swarm->best) {
            swarm->best = cost;
            leader = i;
        }
    }
    if (leader >= 0)
        memcpy(swarm->leader, (const char *)batch->points + leader * bytes, (size_t)bytes);
}

void swarm_serialize_leader(const Layout *layout, double *best, void *leader, Codec *codec)
{
    codec_doubles(codec, best, 1);
    codec_require(codec, *best > -INFINITY);
    point_serialize(layout, leader, *best < INFINITY, codec);
}

/* A particle that is at its best point has not copied that to its memory yet. */
void swarm_serialize_particles(const Layout *layout, const StarlingParticles *particles, int count,
                               Codec *codec)
{
    for (int64_t i = 0, at = 0; i < count; i++, at += point_bytes(layout)) {
        char *position = (char *)particles->position + at;
        bool at_best = particles->at_best[i];
        codec_flag(codec, &at_best);
        particles->at_best[i] = at_best;
        codec_doubles(codec, &particles->best_cost[i], 1);
        point_serialize(layout, position, true, codec);
        point_serialize(layout, (char *)particles->previous + at, false, codec);
        point_serialize(layout,
                        at_best && !codec->is_reading ? position : (char *)particles->memory + at,
                        true, codec);
    }
}
