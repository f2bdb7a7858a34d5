#include "eval/program.h"

#include "model/transform.h"

#include <stdlib.h>

enum { RECORD_BYTES = 1 << 20, MOST_STEPS = 4096, MOST_SCRATCH_BYTES = 256 << 20 };

/* Local memory interleaves the scratch of a warp's threads. But the driver reserves it for all the
 * threads that a card can run, which only a large swarm repays, and a cap may not allow. */
PsoLayout pso_replica_layout(const Cost *cost, const Layout *layout, int64_t particles,
                             bool is_capped)
{
    enum { LARGE_SWARM = 1 << 15, MOST_LOCAL_BYTES = 4096 };
    PsoLayout pso = transform_pso_layout(cost, layout);
    pso.has_local_scratch =
        pso_scratch_bytes(layout) <=
        (particles < LARGE_SWARM || is_capped ? STARLING_MOST_LOCAL_BYTES : MOST_LOCAL_BYTES);
    return pso;
}

static void *take(Program *program, int64_t count, size_t bytes)
{
    return count ? arena_take(&program->scratch, count * (int64_t)bytes, DEVICE_MEMORY) : NULL;
}

static void take_for_plan(Program *program)
{
    const Cost *cost = program->cost;
    const Layout *layout = program->layout;
    RepairRules *rules = &program->pso.launch.plan.repair;
    int64_t listed = 0;
    for (int i = 0; i < cost->variable_count; i++)
        listed += cost->variables[i].values ? cost->variables[i].value_count : 0;
    program->pso.listed = take(program, listed, sizeof(double));
    rules->map.axes = take(program, layout->pso.axes, sizeof(Axis));
    rules->box.coordinates = take(program, layout->pso.axes, sizeof(Coordinate));
    rules->box.is_equality = take(program, layout->relation_count, sizeof(bool));
    rules->relations = take(program, layout->equality_count, sizeof(int));
    rules->is_equality = take(program, layout->equality_count, sizeof(bool));
}

/* A CPU's threads have their scratch with the code. */
static void take_for_gpu(Program *program)
{
    PsoLaunch *launch = &program->pso.launch;
    const int64_t count = program->workload.count, bytes = pso_scratch_bytes(program->layout);
    launch->has_improved = take(program, count, sizeof(bool));
    launch->candidates = take(program, count, sizeof(RankedParticle));
    launch->finalists = take(program, count, sizeof(RankedParticle));
    if (program->layout->pso.has_local_scratch)
        return;
    launch->scratch_threads =
        (int)round_up(smaller(MOST_SCRATCH_BYTES / bytes, count), PSO_THREADS);
    launch->scratch = take(program, launch->scratch_threads, (size_t)bytes);
}

void pso_replica_take_memory(Program *program)
{
    const Layout *layout = program->layout;
    const int64_t count = program->workload.count, runs = program->workload.pso_runs;
    const int64_t cells = count * layout->pso.axes, bytes = point_bytes(layout);
    const int64_t steps = smaller(
        larger(RECORD_BYTES / (runs * (bytes + (int64_t)sizeof(PsoRecord))), 1), MOST_STEPS);
    program->pso = (PsoReplica){.most_steps = (int)steps};
    PsoLaunch *launch = &program->pso.launch;
    take_for_plan(program);
    launch->states = take(program, runs, sizeof(PsoState));
    launch->positions = take(program, cells, sizeof(double));
    launch->velocities = take(program, cells, sizeof(double));
    launch->bests = take(program, cells, sizeof(double));
    launch->scores = take(program, count, sizeof(Score));
    launch->active = take(program, runs, sizeof(PsoActiveRun));
    launch->last_step = take(program, 1, sizeof(int));
    launch->points = take(program, count, (size_t)bytes);
    launch->costs = take(program, count, sizeof(double));
    launch->violations = take(program, layout->relation_count ? count : 0, sizeof(double));
    launch->records =
        arena_take(&program->scratch, steps * runs * (int64_t)sizeof(PsoRecord), VISIBLE_MEMORY);
    launch->leaders = arena_take(&program->scratch, steps * runs * bytes, VISIBLE_MEMORY);
    if (program->target.processor == PROCESSOR_GPU)
        take_for_gpu(program);
}

static int send(Program *program, const void *to, const void *from, int64_t count, size_t bytes,
                starling_error *error)
{
    return count ? device_copy(program->device, to, from, count * (int64_t)bytes, error) : 0;
}

/* `axes` is a copy of the map's, and is made to point to the device's listed values. */
static int send_axes(Program *program, const BoxMap *map, Axis *axes, starling_error *error)
{
    double *next = program->pso.listed;
    for (int i = 0; i < map->dimension; i++) {
        const Axis *own = &map->axes[i];
        axes[i] = *own;
        if (!own->values)
            continue;
        const bool is_sent = i && own->variable == own[-1].variable;
        const int count = is_sent ? 0 : own->variable->value_count;
        axes[i].values = is_sent ? axes[i - 1].values : next;
        TRY(send(program, next, own->values, count, sizeof(double), error));
        next += count;
    }
    return send(program, program->pso.launch.plan.repair.map.axes, axes, map->dimension,
                sizeof *axes, error);
}

int pso_replica_send_plan(Program *program, const PsoPlan *plan, starling_error *error)
{
    const RepairRules *from = &plan->repair, places = program->pso.launch.plan.repair;
    RepairRules *to = &program->pso.launch.plan.repair;
    program->pso.launch.plan = *plan;
    to->map.axes = places.map.axes;
    to->box.coordinates = places.box.coordinates;
    to->box.is_equality = places.box.is_equality;
    to->relations = places.relations;
    to->is_equality = places.is_equality;
    Axis *axes = calloc((size_t)from->map.dimension, sizeof *axes);
    const int status = axes ? send_axes(program, &from->map, axes, error) : NO_MEMORY(error);
    free(axes);
    TRY(status);
    TRY(send(program, to->box.coordinates, from->box.coordinates, from->map.dimension,
             sizeof(Coordinate), error));
    TRY(send(program, to->box.is_equality, from->box.is_equality, from->box.constraint_count,
             sizeof(bool), error));
    TRY(send(program, to->relations, from->relations, from->count, sizeof(int), error));
    TRY(send(program, to->is_equality, from->is_equality, from->count, sizeof(bool), error));
    return device_wait(program->device, error);
}

int pso_replica_copy(Program *program, int run, const PsoSwarm *swarm, bool to_device,
                     starling_error *error)
{
    const PsoLaunch *launch = &program->pso.launch;
    const int64_t size = swarm->rules->size, cells = size * swarm->rules->dimension;
    const int64_t row = swarm->rules->dimension * (int64_t)sizeof(double);
    /* The first iteration writes all but the starts before it reads them. */
    const int64_t bytes = swarm->state->iteration ? size * row : 0;
    const struct {
        void *there, *here;
        int64_t bytes;
    } arrays[] = {{launch->positions + run * cells, swarm->positions,
                   larger(bytes, swarm->state->start_count * row)},
                  {launch->velocities + run * cells, swarm->velocities, bytes},
                  {launch->bests + run * cells, swarm->bests, bytes},
                  {launch->scores + run * size, swarm->scores, size * (int64_t)sizeof(Score)}};
    for (int i = 0; i < COUNT_OF(arrays); i++)
        TRY(send(program, to_device ? arrays[i].there : arrays[i].here,
                 to_device ? arrays[i].here : arrays[i].there, arrays[i].bytes, 1, error));
    return send(program, launch->states + run, swarm->state, to_device, sizeof(PsoState), error);
}
