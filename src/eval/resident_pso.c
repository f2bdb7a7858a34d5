#include "eval/resident_pso.h"

#include "eval/problem.h"

struct ResidentPso {
    Problem *problem;
    int size, runs;
    const PsoBurst *burst; /* the one under way */

    /* What several devices exchange: by item, and by active run. NULL for a device on its own. */
    double *costs, *violations;
    char *leaders;
};

static int send_plan(ActiveDevice *active, void *plan, starling_error *error)
{
    return pso_replica_send_plan(active->work, plan, error);
}

int resident_pso_open(Problem *problem, const PsoPlan *plan, Allocations *memory, ResidentPso **pso,
                      starling_error *error)
{
    const Workload workload = problem->deployment.plan.workload;
    ResidentPso *own = *pso = calloc_in(memory, 1, sizeof *own);
    if (!own)
        return NO_MEMORY(error);
    *own = (ResidentPso){problem, plan->rules.size, .runs = workload.pso_runs};
    if (problem->deployment.count > 1 || problem->pool->cluster->link.size > 1) {
        own->costs = calloc_in(memory, (size_t)workload.count, sizeof(double));
        if (problem->layout->relation_count)
            own->violations = calloc_in(memory, (size_t)workload.count, sizeof(double));
        own->leaders = calloc_in(memory, (size_t)own->runs, (size_t)point_bytes(problem->layout));
        TRY(allocations_status(memory, error));
    }
    return deployment_run(&problem->deployment, send_plan, (void *)plan, error);
}

int resident_pso_most_steps(const ResidentPso *pso)
{
    return pso->costs ? 1 : pso->problem->programs->pso.most_steps;
}

/* ---- Swarms between the host and the devices ---- */

typedef struct SwarmCopy {
    const ResidentPso *pso;
    const PsoSwarm *swarms;
    const void *points; /* NULL on the way to the host */
} SwarmCopy;

static int copy_swarms(ActiveDevice *active, void *context, starling_error *error)
{
    const SwarmCopy *copy = context;
    Program *program = active->work;
    if (!copy->points && active->index)
        return 0;
    for (int run = 0; run < copy->pso->runs; run++)
        TRY(pso_replica_copy(program, run, &copy->swarms[run], copy->points != NULL, error));
    if (copy->points)
        TRY(device_copy(program->device, program->pso.launch.points, copy->points,
                        program->workload.count * point_bytes(program->layout), error));
    return device_wait(program->device, error);
}

int resident_pso_send(ResidentPso *pso, const PsoSwarm *swarms, const void *points,
                      starling_error *error)
{
    return deployment_run(&pso->problem->deployment, copy_swarms, &(SwarmCopy){pso, swarms, points},
                          error);
}

int resident_pso_fetch(ResidentPso *pso, const PsoSwarm *swarms, starling_error *error)
{
    return resident_pso_send(pso, swarms, NULL, error);
}

/* ---- A burst on one device ---- */

static int run(Program *program, PsoStage stage, starling_error *error)
{
    return program->device->backend->run_pso(program->active->code, stage, &program->pso.launch,
                                             error);
}

static int begin_burst(const ResidentPso *pso, Program *program, starling_error *error)
{
    static const int UNLIMITED = INT32_MAX;
    PsoLaunch *launch = &program->pso.launch;
    const PsoBurst *burst = pso->burst;
    launch->constrains_late =
        launch->violations && !pso->costs && !launch->scratch && !program->layout->equality_count;
    launch->active_count = burst->active_count;
    launch->step = 0;
    TRY(device_copy(program->device, launch->last_step, &UNLIMITED, sizeof UNLIMITED, error));
    return device_copy(program->device, launch->active, burst->active,
                       burst->active_count * (int64_t)sizeof *burst->active, error);
}

static int move_and_evaluate(Program *program, Range part, starling_error *error)
{
    PsoLaunch *launch = &program->pso.launch;
    TRY(run(program, PSO_MOVE, error));
    if (!part.count)
        return 0;
    launch->first = (int)part.first;
    launch->end = (int)(part.first + part.count);
    if (launch->violations && !launch->constrains_late)
        TRY(run(program, PSO_CONSTRAIN, error));
    StarlingPointLaunch points = {pso_point(launch, launch->first), launch->costs + part.first,
                                  .count = (int)part.count};
    return program->device->backend->evaluate(program->active->code, &points, error);
}

static int end_iteration(Program *program, starling_error *error)
{
    TRY(run(program, PSO_SCORE, error));
    return run(program, PSO_CONCLUDE, error);
}

/* A GPU is given all the steps before it has made any. After the last that counts, it evaluates the
 * same points again and takes no notice of them. */
static int advance_alone(ActiveDevice *active, void *context, starling_error *error)
{
    const ResidentPso *pso = context;
    Program *program = active->work;
    PsoLaunch *launch = &program->pso.launch;
    const bool is_done_on_return = program->target.processor == PROCESSOR_CPU;
    TRY(begin_burst(pso, program, error));
    for (; launch->step < pso->burst->steps; launch->step++) {
        if (is_done_on_return && launch->step > *launch->last_step)
            break;
        TRY(move_and_evaluate(program, pso->problem->partitioner.parts[0], error));
        TRY(end_iteration(program, error));
    }
    return device_wait(program->device, error);
}

static int count_steps(const PsoBurst *burst)
{
    for (int i = 0; i < burst->steps * burst->active_count; i++)
        if (burst->records[i].is_last)
            return i / burst->active_count + 1;
    return burst->steps;
}

/* ---- An iteration on several ---- */

static int copy_results(const ResidentPso *pso, Program *program, Range range, bool to_host,
                        starling_error *error)
{
    double *const there[] = {program->pso.launch.costs, program->pso.launch.violations};
    double *const here[] = {pso->costs, pso->violations};
    for (int i = 0; range.count && i < COUNT_OF(here) && here[i]; i++)
        TRY(device_copy(program->device, (to_host ? here : there)[i] + range.first,
                        (to_host ? there : here)[i] + range.first,
                        range.count * (int64_t)sizeof(double), error));
    return 0;
}

static int evaluate_part(ActiveDevice *active, void *context, starling_error *error)
{
    const ResidentPso *pso = context;
    Program *program = active->work;
    const Range part = pso->problem->partitioner.parts[active->index];
    TRY(begin_burst(pso, program, error));
    TRY(move_and_evaluate(program, part, error));
    TRY(device_wait(program->device, error));
    TRY(copy_results(pso, program, part, true, error));
    return device_wait(program->device, error);
}

static int take_results(ActiveDevice *active, void *context, starling_error *error)
{
    const ResidentPso *pso = context;
    Program *program = active->work;
    const Range all = {0, (int64_t)pso->burst->active_count * pso->size};
    TRY(copy_results(pso, program, all, false, error));
    TRY(end_iteration(program, error));
    return device_wait(program->device, error);
}

/* Takes each run's leader from the device that evaluated it. The items are in the order of the
 * runs, so a rank has the leaders of consecutive runs. */
static int gather_leaders(ResidentPso *pso, const PsoBurst *burst, starling_error *error)
{
    Problem *problem = pso->problem;
    const int64_t bytes = point_bytes(problem->layout);
    Range own = {0};
    for (int active = 0; active < burst->active_count; active++) {
        const int64_t item = (int64_t)active * pso->size + burst->records[active].leader.particle;
        for (int i = 0; i < problem->deployment.count; i++) {
            const Range part = problem->partitioner.parts[i];
            if (item < part.first || item >= part.first + part.count)
                continue;
            memcpy(pso->leaders + active * bytes,
                   problem->programs[i].pso.launch.leaders + active * bytes, (size_t)bytes);
            own = (Range){own.count ? own.first : active, own.count + 1};
        }
    }
    return cluster_gather(problem->pool->cluster, 0, pso->leaders + own.first * bytes,
                          own.count * bytes, pso->leaders, error);
}

static int advance_together(ResidentPso *pso, PsoBurst *burst, starling_error *error)
{
    Problem *problem = pso->problem;
    Partitioner *partitioner = &problem->partitioner;
    TRY(problem_compute_parts(problem, evaluate_part, pso, error));
    partition_record(partitioner, 1);
    TRY(partition_gather(partitioner, pso->costs, sizeof(double), error));
    if (pso->violations)
        TRY(partition_gather(partitioner, pso->violations, sizeof(double), error));
    TRY(deployment_compute(&problem->deployment, take_results, pso, error));
    burst->leaders = pso->leaders;
    return gather_leaders(pso, burst, error);
}

int resident_pso_advance(ResidentPso *pso, PsoBurst *burst, starling_error *error)
{
    Problem *problem = pso->problem;
    Partitioner *partitioner = &problem->partitioner;
    const int64_t items = (int64_t)burst->active_count * pso->size;
    partition_devices(partitioner, WORK_POINTS, partition_ranks(partitioner, WORK_POINTS, items));
    pso->burst = burst;
    burst->steps = (int)smaller(burst->most_steps, resident_pso_most_steps(pso));
    burst->records = problem->programs->pso.launch.records;
    burst->leaders = problem->programs->pso.launch.leaders;
    if (pso->costs) {
        TRY(advance_together(pso, burst, error));
    } else {
        TRY(problem_compute_parts(problem, advance_alone, pso, error));
        partition_record(partitioner, burst->steps);
        burst->steps = count_steps(burst);
    }
    for (int i = 0; i < partitioner->count; i++) {
        partitioner->shares[i] = partitioner->parts[i].count;
        partitioner->usage[i].evaluations += partitioner->parts[i].count * burst->steps;
    }
    return 0;
}
