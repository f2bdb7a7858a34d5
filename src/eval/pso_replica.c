#include "eval/program.h"

#include "model/transform.h"

enum { RECORD_BYTES = 1 << 20, MOST_STEPS = 4096, MOST_SCRATCH_BYTES = 256 << 20 };

/* Local memory interleaves the scratch of a warp's threads. But the driver reserves it for all the
 * threads that a card can run, which only a large swarm repays, and a cap may not allow. */
PsoLayout pso_replica_layout(const Cost *cost, const GeneratedSource *generated, int64_t particles,
                             bool is_capped)
{
    enum { LARGE_SWARM = 1 << 15, MOST_LOCAL_BYTES = 4096 };
    const Layout *layout = &generated->layout;
    PsoLayout pso = transform_pso_layout(cost, layout, generated->readers);
    pso.has_local_scratch =
        pso_scratch_bytes(layout) <=
        (particles < LARGE_SWARM || is_capped ? STARLING_MOST_LOCAL_BYTES : MOST_LOCAL_BYTES);
    return pso;
}

/* A CPU's threads have their scratch with the code. */
static void take_for_gpu(Program *program)
{
    PsoLaunch *launch = &program->pso.launch;
    const int64_t count = program->workload.count, bytes = pso_scratch_bytes(program->layout);
    launch->has_improved = program_take(program, count, sizeof(bool));
    launch->candidates = program_take(program, count, sizeof(RankedParticle));
    launch->finalists = program_take(program, count, sizeof(RankedParticle));
    if (program->layout->pso.has_local_scratch)
        return;
    launch->scratch_threads =
        (int)round_up(smaller(MOST_SCRATCH_BYTES / bytes, count), PSO_THREADS);
    launch->scratch = program_take(program, launch->scratch_threads, (size_t)bytes);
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
    program->pso.rules = device_rules_take_memory(program, layout->pso.axes);
    launch->states = program_take(program, runs, sizeof(PsoState));
    launch->positions = program_take(program, cells, sizeof(double));
    launch->velocities = program_take(program, cells, sizeof(double));
    launch->bests = program_take(program, cells, sizeof(double));
    launch->scores = program_take(program, count, sizeof(Score));
    launch->active = program_take(program, runs, sizeof(PsoActiveRun));
    launch->last_step = program_take(program, 1, sizeof(int));
    launch->points = program_take(program, count, (size_t)bytes);
    launch->costs = program_take(program, count, sizeof(double));
    launch->violations = program_take(program, layout->relation_count ? count : 0, sizeof(double));
    launch->records =
        arena_take(&program->scratch, steps * runs * (int64_t)sizeof(PsoRecord), VISIBLE_MEMORY);
    launch->leaders = arena_take(&program->scratch, steps * runs * bytes, VISIBLE_MEMORY);
    if (program->target.processor == PROCESSOR_GPU)
        take_for_gpu(program);
}

int pso_replica_send_plan(Program *program, const PsoPlan *plan, starling_error *error)
{
    PsoReplica *replica = &program->pso;
    TRY(device_rules_send(program, &replica->rules, &plan->repair, error));
    replica->launch.plan = *plan;
    replica->launch.plan.repair = replica->rules.rules;
    return 0;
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
        TRY(program_copy(program, to_device ? arrays[i].there : arrays[i].here,
                         to_device ? arrays[i].here : arrays[i].there, arrays[i].bytes, 1, error));
    return program_copy(program, launch->states + run, swarm->state, to_device, sizeof(PsoState),
                        error);
}
