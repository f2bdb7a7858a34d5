#include "eval/swarm_share.h"

#include "backend/cuda/launch_shape.h"
#include "base/number.h"

#include "kernels/common/random.h"

enum { LOG_BYTES = 1 << 20, MOST_STEPS = 4096 };

static int64_t control_bytes(const Layout *layout)
{
    return (int64_t)sizeof(StarlingBurstState) + point_bytes(layout);
}

void share_take(Share *share, Code *code, int64_t size, Arena *arena)
{
    const Layout *layout = &code->layout;
    *share = (Share){code, .control = arena_take(arena, control_bytes(layout), HOST_MEMORY)};
    StarlingSwarmLaunch *launch = &share->launch;
    const int64_t bytes = point_bytes(layout);
    char *positions = arena_take(arena, 2 * size * bytes, DEVICE_MEMORY);
    launch->particles.position = positions;
    launch->particles.previous = positions ? positions + size * bytes : NULL;
    launch->particles.memory = arena_take(arena, size * bytes, DEVICE_MEMORY);
    launch->particles.best_cost = arena_take(arena, size * (int64_t)sizeof(double), DEVICE_MEMORY);
    launch->particles.at_best = arena_take(arena, size, DEVICE_MEMORY);
    launch->candidates = arena_take(arena, size * (int64_t)sizeof(int), DEVICE_MEMORY);
    launch->lower = arena_take(arena, bytes, DEVICE_MEMORY);
    launch->upper = arena_take(arena, bytes, DEVICE_MEMORY);
    launch->control = arena_take(arena, control_bytes(layout), DEVICE_MEMORY);
    launch->slots = arena_take(arena, plan_slot_bytes(layout), DEVICE_MEMORY);
    share->most_steps = (int)smaller(larger(LOG_BYTES / bytes, 1), MOST_STEPS);
    launch->log_costs =
        arena_take(arena, share->most_steps * (int64_t)sizeof(double), VISIBLE_MEMORY);
    launch->log_points = arena_take(arena, share->most_steps * bytes, VISIBLE_MEMORY);
}

int share_start(Share *share, const SwarmPlan *plan, starling_error *error)
{
    Device *device = share->code->device;
    share->launch.rule = plan->rule;
    share->launch.keys = starling_philox_keys(plan->rule.seed);
    share->launch.count = 0;
    const int64_t bytes = point_bytes(&share->code->layout);
    TRY(device->backend->copy(device, (void *)share->launch.lower, plan->lower, bytes, error));
    TRY(device->backend->copy(device, (void *)share->launch.upper, plan->upper, bytes, error));
    return device->backend->wait(device, error);
}

int share_advance(Share *share, starling_error *error)
{
    Device *device = share->code->device;
    StarlingBurstState *control = share->control;
    *control =
        (StarlingBurstState){.best = control->best, .watch = control->watch, .lowest_key = ~0ULL};
    TRY(device->backend->copy(device, share->launch.control, control,
                              control_bytes(&share->code->layout), error));
    TRY(device->backend->advance(share->code, &share->launch, error));
    TRY(device->backend->wait(device, error));
    return device->backend->copy(device, control, share->launch.control, sizeof *control, error);
}

int64_t share_particle_bytes(const Layout *layout)
{
    return 3 * point_bytes(layout) + (int64_t)sizeof(double) + 1;
}

StarlingParticles share_parcel(const Layout *layout, void *parcel, int count)
{
    const int64_t bytes = count * point_bytes(layout);
    char *start = parcel;
    double *costs = (double *)(start + 3 * bytes);
    return (StarlingParticles){start, start + bytes, start + 2 * bytes, costs,
                               (unsigned char *)(costs + count)};
}

int share_transfer(Share *share, int first, int count, void *parcel, bool to_host,
                   starling_error *error)
{
    Device *device = share->code->device;
    const StarlingParticles *particles = &share->launch.particles;
    const int64_t bytes = point_bytes(&share->code->layout);
    const struct {
        void *array;
        int64_t each;
    } parts[] = {{particles->position, bytes},
                 {particles->previous, bytes},
                 {particles->memory, bytes},
                 {particles->best_cost, sizeof(double)},
                 {particles->at_best, 1}};
    char *host = parcel;
    for (int i = 0; i < COUNT_OF(parts); i++) {
        char *there = (char *)parts[i].array + first * parts[i].each;
        TRY(device->backend->copy(device, to_host ? host : there, to_host ? there : host,
                                  count * parts[i].each, error));
        host += count * parts[i].each;
    }
    return device->backend->wait(device, error);
}
