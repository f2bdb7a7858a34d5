/* The CPU backend: the stages of configurable PSO, over the device's threads. */
#include "backend/cpu/device.h"
#include "tasks/pso/stages.h"

#include <string.h>

typedef struct PsoWork {
    const CpuCode *code;
    const PsoLaunch *launch;
} PsoWork;

static void move_range(void *context, int64_t first, int64_t last, int thread)
{
    (void)thread;
    const PsoLaunch *launch = ((const PsoWork *)context)->launch;
    const RepairRules *repair = &launch->plan.repair;
    const int size = launch->plan.rules.size;
    for (int item = (int)first; item < last;) {
        const PsoSwarm swarm = pso_active_swarm(launch, item / size);
        const PsoMove move = pso_plan_move(&swarm);
        for (int particle = item % size; particle < size && item < last; particle++, item++) {
            pso_move_particle(&swarm, &move, repair->box.coordinates, particle);
            if (particle >= move.start_count)
                box_map_place(&repair->map,
                              swarm.positions + (int64_t)particle * repair->map.dimension,
                              pso_point(launch, item));
        }
    }
}

static void relate(const void *code, const void *point, double *values)
{
    static const double NO_TOTALS = 0;
    ((const CpuCode *)code)
        ->constrain(&(StarlingConstraintLaunch){
            .points = point, .totals = &NO_TOTALS, .values = values, .count = 1});
}

static void constrain_range(void *context, int64_t first, int64_t last, int thread)
{
    const PsoWork *work = context;
    const PsoLaunch *launch = work->launch;
    for (; first < last; first++)
        pso_constrain(launch, &launch->plan.repair, launch->first + (int)first,
                      (Relator){relate, work->code},
                      (double *)(work->code->scratch + thread * work->code->scratch_bytes));
}

static void score_range(void *context, int64_t first, int64_t last, int thread)
{
    const PsoLaunch *launch = ((const PsoWork *)context)->launch;
    const int size = launch->plan.rules.size;
    const size_t n = (size_t)launch->plan.rules.dimension;
    if (launch->constrains_late)
        constrain_range(context, first, last, thread);
    for (int item = (int)first; item < last; item++) {
        const int active = item / size, particle = item % size;
        const PsoSwarm swarm = pso_active_swarm(launch, active);
        if (pso_score(launch, &swarm, active, particle))
            memcpy(swarm.bests + particle * n, swarm.positions + particle * n, n * sizeof(double));
    }
}

/* One thread has all the runs, since any of them may write the last step. */
static void conclude(const PsoLaunch *launch)
{
    for (int active = 0; active < launch->active_count; active++) {
        const PsoSwarm swarm = pso_active_swarm(launch, active);
        pso_rank(&swarm);
        const int leader = swarm.state->ranking[0];
        if (score_better(swarm.scores[leader], swarm.state->best))
            box_map_copy(&launch->plan.repair.map, pso_leader(launch, active),
                         pso_point(launch, pso_item(launch, active, leader)));
        pso_conclude(launch, &swarm, active);
    }
}

int cpu_run_pso(Code *code, PsoStage stage, PsoLaunch *launch, starling_error *error)
{
    static const RangeFunction RANGES[] = {move_range, constrain_range, score_range};
    CpuCode *cpu = (CpuCode *)code;
    const int items = stage == PSO_CONSTRAIN ? launch->end - launch->first
                                             : launch->active_count * launch->plan.rules.size;
    if (stage == PSO_CONCLUDE)
        conclude(launch);
    else
        cpu_parallel_for(cpu, &cpu->pso_seconds[stage], items, 1, RANGES[stage],
                         &(PsoWork){cpu, launch});
    return device_wait(code->device, error);
}
