#include "eval/resident_swarm.h"

#include "eval/problem.h"
#include "kernels/common/random.h"

enum { LOG_BYTES = 1 << 20, MOST_STEPS = 4096, STAGING_BYTES = 8 << 20 };

struct Resident {
    Problem *problem;
    SwarmPlan plan;
    int capacity;                    /* of the next, in particles */
    _Alignas(double) char staging[]; /* on the way to or from a device: the arrays of
                                        StarlingParticles, in turn */
};

static int64_t state_bytes(const Layout *layout)
{
    return (int64_t)sizeof(StarlingBurstState) + point_bytes(layout);
}

void swarm_shard_take_memory(Program *program, int64_t size)
{
    const Layout *layout = program->layout;
    const int64_t bytes = point_bytes(layout);
    const int64_t steps = smaller(larger(LOG_BYTES / bytes, 1), MOST_STEPS);
    Arena *arena = &program->scratch;
    program->swarm = (SwarmShard){.state = arena_take(arena, state_bytes(layout), HOST_MEMORY),
                                  .most_steps = (int)steps};
    StarlingSwarmLaunch *launch = &program->swarm.launch;
    char *positions = arena_take(arena, 2 * size * bytes, DEVICE_MEMORY);
    launch->particles.position = positions;
    launch->particles.previous = positions ? positions + size * bytes : NULL;
    launch->particles.memory = arena_take(arena, size * bytes, DEVICE_MEMORY);
    launch->particles.best_cost = arena_take(arena, size * (int64_t)sizeof(double), DEVICE_MEMORY);
    launch->particles.at_best = arena_take(arena, size, DEVICE_MEMORY);
    launch->candidates = arena_take(arena, size * (int64_t)sizeof(int), DEVICE_MEMORY);
    launch->lower = arena_take(arena, bytes, DEVICE_MEMORY);
    launch->upper = arena_take(arena, bytes, DEVICE_MEMORY);
    launch->control = arena_take(arena, state_bytes(layout), DEVICE_MEMORY);
    launch->slots = arena_take(arena, swarm_slot_bytes(layout), DEVICE_MEMORY);
    launch->log_costs = arena_take(arena, steps * (int64_t)sizeof(double), VISIBLE_MEMORY);
    launch->log_points = arena_take(arena, steps * bytes, VISIBLE_MEMORY);
}

static int start_shard(ActiveDevice *active, void *context, starling_error *error)
{
    const SwarmPlan *plan = context;
    Program *program = active->work;
    StarlingSwarmLaunch *launch = &program->swarm.launch;
    launch->rule = plan->rule;
    launch->keys = starling_philox_keys(plan->rule.seed);
    launch->count = 0;
    const int64_t bytes = point_bytes(program->layout);
    TRY(device_copy(program->device, launch->lower, plan->lower, bytes, error));
    TRY(device_copy(program->device, launch->upper, plan->upper, bytes, error));
    return device_wait(program->device, error);
}

int resident_open(Problem *problem, const SwarmPlan *plan, Allocations *memory, Resident **swarm,
                  starling_error *error)
{
    const int64_t bytes = particle_bytes(problem->layout);
    const int64_t capacity = smaller(larger(STAGING_BYTES / bytes, 1), plan->size);
    if (!(*swarm = calloc_in(memory, 1, sizeof **swarm + capacity * bytes)))
        return NO_MEMORY(error);
    **swarm = (Resident){problem, *plan, (int)capacity};
    return deployment_run(&problem->deployment, start_shard, &(*swarm)->plan, error);
}

/* Some particles, between the staging buffer and one active device. */
typedef struct ParticleCopy {
    Resident *swarm;
    int index;
    Range range;
    bool to_host;
} ParticleCopy;

static int copy_on_device(ActiveDevice *active, void *context, starling_error *error)
{
    const ParticleCopy *copy = context;
    const Program *program = active->work;
    if (active->index != copy->index)
        return 0;
    const StarlingParticles *particles = &program->swarm.launch.particles;
    const int64_t bytes = point_bytes(program->layout);
    char *const arrays[] = {particles->position, particles->previous, particles->memory,
                            (char *)particles->best_cost, (char *)particles->at_best};
    const int64_t sizes[] = {bytes, bytes, bytes, sizeof(double), 1};
    char *host = copy->swarm->staging;
    for (int i = 0; i < COUNT_OF(arrays); host += copy->range.count * sizes[i++]) {
        char *there = arrays[i] + copy->range.first * sizes[i];
        TRY(device_copy(program->device, copy->to_host ? host : there, copy->to_host ? there : host,
                        copy->range.count * sizes[i], error));
    }
    return device_wait(program->device, error);
}

static int copy_particles(ParticleCopy copy, starling_error *error)
{
    return deployment_run(&copy.swarm->problem->deployment, copy_on_device, &copy, error);
}

/* Moves the particles that device `from` has, and that the new split gives to device `to`. */
static int hand_over(Resident *swarm, int from, int to, starling_error *error)
{
    const StarlingSwarmLaunch *held = &swarm->problem->programs[from].swarm.launch;
    const Range wanted = swarm->problem->partitioner.parts[to];
    const int64_t end = smaller((int64_t)held->first + held->count, wanted.first + wanted.count);
    for (int64_t first = larger(held->first, wanted.first); first < end; first += swarm->capacity) {
        const Range range = {first, smaller(end - first, swarm->capacity)};
        TRY(copy_particles((ParticleCopy){swarm, from, range, true}, error));
        TRY(copy_particles((ParticleCopy){swarm, to, range, false}, error));
    }
    return 0;
}

/* Afterwards the launch's logs and the state's `steps_done` and `nonfinite` can be read. */
static int advance_shard(ActiveDevice *active, void *context, starling_error *error)
{
    const Burst *burst = context;
    Program *program = active->work;
    StarlingSwarmLaunch *launch = &program->swarm.launch;
    StarlingBurstState *state = program->swarm.state;
    if (!launch->count)
        return 0;
    launch->iteration = burst->iteration;
    launch->steps = active->deployment->count > 1
                        ? 1
                        : (int)smaller(burst->most_steps, program->swarm.most_steps);
    *state = (StarlingBurstState){
        .best = burst->best, .stop_rules = burst->stop_rules, .lowest_key = ~0ULL};
    memcpy(state + 1, burst->leader, (size_t)point_bytes(program->layout));
    TRY(device_copy(program->device, launch->control, state, state_bytes(program->layout), error));
    TRY(program->device->backend->advance(active->code, launch, error));
    TRY(device_wait(program->device, error));
    return device_copy(program->device, state, launch->control, sizeof *state, error);
}

/* Devices have the particles in order, so the first with the lowest cost has the lowest index. */
static void collect(Problem *problem, Burst *burst)
{
    burst->costs = NULL;
    burst->evaluations = burst->nonfinite = 0;
    for (const Program *p = problem->programs; p < problem->programs + problem->deployment.count;
         p++) {
        const SwarmShard *shard = &p->swarm;
        if (!shard->launch.count)
            continue;
        const int64_t evaluations = (int64_t)shard->launch.count * shard->state->steps_done;
        p->usage->evaluations += evaluations;
        burst->evaluations += evaluations;
        burst->nonfinite += (int64_t)shard->state->nonfinite;
        if (!burst->costs || shard->launch.log_costs[0] < burst->costs[0]) {
            burst->steps = shard->state->steps_done;
            burst->costs = shard->launch.log_costs;
            burst->points = shard->launch.log_points;
        }
    }
}

int resident_advance(Resident *swarm, Burst *burst, starling_error *error)
{
    Problem *problem = swarm->problem;
    Partitioner *partitioner = &problem->partitioner;
    partition_devices(partitioner, WORK_POINTS, (Range){0, swarm->plan.size});
    for (int from = 0; from < partitioner->count; from++)
        for (int to = 0; to < partitioner->count; to++)
            if (from != to)
                TRY(hand_over(swarm, from, to, error));
    for (int i = 0; i < partitioner->count; i++) {
        partitioner->shares[i] = partitioner->parts[i].count;
        problem->programs[i].swarm.launch.first = (int)partitioner->parts[i].first;
        problem->programs[i].swarm.launch.count = (int)partitioner->parts[i].count;
    }
    TRY(problem_compute_parts(problem, advance_shard, burst, error));
    collect(problem, burst);
    partition_record(partitioner, 1);
    return 0;
}

/* The first device is filled with the whole swarm, and hands over with the next burst. */
int resident_visit(Resident *swarm, int64_t iteration, bool fills, ParticleVisitor visitor,
                   void *context, starling_error *error)
{
    Problem *problem = swarm->problem;
    if (fills) {
        problem->programs[0].swarm.launch.first = 0;
        problem->programs[0].swarm.launch.count = swarm->plan.size;
    }
    for (int i = 0; i < problem->deployment.count; i++) {
        const StarlingSwarmLaunch *held = &problem->programs[i].swarm.launch;
        for (int64_t done = 0; done < held->count; done += swarm->capacity) {
            const Range range = {held->first + done, smaller(held->count - done, swarm->capacity)};
            const int64_t bytes = range.count * point_bytes(problem->layout);
            char *start = swarm->staging;
            double *costs = (double *)(start + 3 * bytes);
            const StarlingParticles particles = starling_particles_at(
                (StarlingParticles){start, start + bytes, start + 2 * bytes, costs,
                                    (unsigned char *)(costs + range.count)},
                iteration);
            if (fills)
                memset(start, 0, (size_t)(range.count * particle_bytes(problem->layout)));
            else
                TRY(copy_particles((ParticleCopy){swarm, i, range, true}, error));
            visitor(context, &particles, (int)range.count);
            if (fills)
                TRY(copy_particles((ParticleCopy){swarm, i, range, false}, error));
        }
    }
    return 0;
}
