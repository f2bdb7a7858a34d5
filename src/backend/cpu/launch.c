/* The CPU backend: kernels over the device's threads. */
#include "backend/cpu/device.h"
#include "backend/cpu/host_move.h"
#include "base/clock.h"

#include <math.h>
#include <string.h>

#include "kernels/common/cost_order.h"

enum {
    TASKS_A_THREAD = 8,
    POINT_GRAIN = 8,          /* whole vectors of kernels/cpu/points.c */
    MOST_AT_ONCE = 256,       /* particles between moving and evaluating */
    BYTES_AT_ONCE = 32 << 10, /* of their positions, so that they are still in the cache */
};

static const double SHORTEST_TASK_SECONDS = 15e-6;

typedef struct Loop {
    RangeFunction range;
    void *context;
    int64_t units, per_task;
    Guard *guard;
    int64_t first; /* these two are set in each task's own copy */
    int thread;
} Loop;

static void run_range(void *context)
{
    const Loop *loop = context;
    loop->range(loop->context, loop->first, smaller(loop->first + loop->per_task, loop->units),
                loop->thread);
}

static void run_task(void *context, int64_t task, int thread)
{
    Loop own = *(const Loop *)context;
    own.first = task * own.per_task;
    own.thread = thread;
    guard_run(own.guard, run_range, &own);
}

void cpu_parallel_for(CpuCode *code, double *unit_seconds, int64_t units, int64_t grain,
                      RangeFunction range, void *context)
{
    const CpuDevice *cpu = (const CpuDevice *)code->code.device;
    double most = cpu->threads == 1 ? 1 : cpu->threads * TASKS_A_THREAD;
    if (*unit_seconds > 0)
        most = fmax(fmin(most, *unit_seconds * (double)units / SHORTEST_TASK_SECONDS), 1);
    Loop loop = {range, context, units, round_up(divide_up(units, (int64_t)most), grain),
                 .guard = &code->code.device->guard};
    int64_t tasks = divide_up(units, loop.per_task);
    double start = clock_seconds();
    team_run_shared(cpu->helpers, tasks, run_task, &loop);
    /* The threads' own overhead would keep an estimate high for good, so it counts only in part. */
    *unit_seconds =
        (clock_seconds() - start) * sqrt((double)smaller(tasks, cpu->threads)) / (double)units;
}

typedef struct RowWork {
    CpuCode *code;
    CpuRowKernel kernel;
    const StarlingRowLaunch *launch;
    int first_place, particles;
} RowWork;

/* A unit is one particle at one place, so few rows and few particles both spread. */
static void run_row_range(void *context, int64_t first, int64_t last, int thread)
{
    const RowWork *work = context;
    while (first < last) {
        int slot = (int)(first % work->particles);
        int count = (int)smaller(work->particles - slot, last - first);
        work->kernel(work->launch, work->first_place + (int)(first / work->particles), slot,
                     slot + count, work->code->scratch + thread * work->code->scratch_bytes);
        first += count;
    }
}

int cpu_run_rows(Code *code, RowKernel kernel, StarlingRowLaunch *launch, starling_error *error)
{
    (void)error;
    CpuCode *cpu = (CpuCode *)code;
    const bool has_places = kernel != ROWS_PREPARE && kernel != ROWS_WEIGH &&
                            kernel != ROWS_MERGE && kernel != ROWS_RECOUNT;
    const bool has_particles = !has_places || kernel == ROWS_SCAN || sums_bands(kernel);
    Bands range = has_places ? (Bands){launch->first, launch->last} : (Bands){0, 1};
    if (sums_bands(kernel))
        range = launch_bands(launch);
    RowWork work = {cpu, cpu->row_kernels[kernel], launch, range.first,
                    has_particles ? launch->count : 1};
    const int64_t places = range.end - range.first;
    cpu_parallel_for(cpu, &cpu->row_seconds[kernel], places * work.particles, 1, run_row_range,
                     &work);
    return 0;
}

typedef struct PointWork {
    CpuCode *code;
    const StarlingPointLaunch *launch;
    const StarlingConstraintLaunch *constraints;
    const StarlingAdjointLaunch *adjoints;
} PointWork;

static void evaluate_range(void *context, int64_t first, int64_t last, int thread)
{
    (void)thread;
    const PointWork *work = context;
    const char *points = work->launch->points;
    work->code->evaluate(points + first * point_bytes(&work->code->code.layout),
                         (int)(last - first), work->launch->costs + first);
}

int cpu_evaluate(Code *code, StarlingPointLaunch *launch, starling_error *error)
{
    (void)error;
    PointWork work = {(CpuCode *)code, .launch = launch};
    cpu_parallel_for(work.code, &work.code->point_seconds, launch->count, POINT_GRAIN,
                     evaluate_range, &work);
    return 0;
}

static void run_constraints(void *context)
{
    const PointWork *work = context;
    work->code->constrain(work->constraints);
}

static void find_objectives(void *context, int64_t first, int64_t last, int thread)
{
    (void)thread;
    const PointWork *work = context;
    StarlingConstraintLaunch part = *work->constraints;
    launch_skip_points(&work->code->code.layout, &part, first);
    part.count = (int)(last - first);
    work->code->constrain(&part);
}

/* Without rows, the objectives are all of a point's work. */
int cpu_constrain(Code *code, StarlingConstraintLaunch *launch, starling_error *error)
{
    PointWork work = {(CpuCode *)code, .constraints = launch};
    if (launch->gives_objectives && !code->layout.has_rows)
        cpu_parallel_for(work.code, &work.code->point_seconds, launch->count, 1, find_objectives,
                         &work);
    else
        guard_run(&code->device->guard, run_constraints, &work);
    return device_wait(code->device, error);
}

static void differentiate_range(void *context, int64_t first, int64_t last, int thread)
{
    (void)thread;
    const PointWork *work = context;
    for (; first < last; first++)
        work->code->differentiate(work->adjoints, (int)first);
}

int cpu_differentiate(Code *code, StarlingAdjointLaunch *launch, starling_error *error)
{
    (void)error;
    PointWork work = {(CpuCode *)code, .adjoints = launch};
    cpu_parallel_for(work.code, &work.code->adjoint_seconds, launch->count, 1, differentiate_range,
                     &work);
    return 0;
}

typedef struct EachWork {
    const CpuCode *code;
    const EachLaunch *launch;
    EachStep step;
} EachWork;

static void each_range(void *context, int64_t first, int64_t last, int thread)
{
    const EachWork *work = context;
    const EachMemory memory = each_memory(work->launch->plan.shape,
                                          work->code->scratch + thread * work->code->scratch_bytes);
    const int offset = work->launch->first;
    each_run(work->launch, work->step, (Items){offset + (int)first, offset + (int)last, 1}, memory);
}

int cpu_run_each(Code *code, EachStep step, EachLaunch *launch, starling_error *error)
{
    CpuCode *cpu = (CpuCode *)code;
    launch->functions = cpu->group_functions;
    cpu_parallel_for(cpu, &cpu->each_seconds[step], launch->end - launch->first, 1, each_range,
                     &(EachWork){cpu, launch, step});
    return device_wait(code->device, error);
}

typedef struct StepWork {
    CpuCode *code;
    const StarlingSwarmLaunch *launch;
    Move move;
} StepWork;

static ThreadBest *best_of(const CpuCode *code, int thread)
{
    return (ThreadBest *)(code->scratch + thread * code->scratch_bytes);
}

/* Of equal costs the lower index wins, so the leader does not depend on the threads. */
static void keep_best(ThreadBest *own, double cost, int64_t particle)
{
    if (cost < own->best || (cost == own->best && particle < own->particle)) {
        own->best = cost;
        own->particle = particle;
    }
}

static void step_range(void *context, int64_t first, int64_t last, int thread)
{
    const StepWork *work = context;
    const Layout *layout = &work->code->code.layout;
    const StarlingParticles *particles = work->move.particles;
    ThreadBest *own = best_of(work->code, thread);
    int64_t at_once =
        smaller(round_up(BYTES_AT_ONCE / point_bytes(layout) + 1, POINT_GRAIN), MOST_AT_ONCE);
    last += work->launch->first;
    for (first += work->launch->first; first < last; first += at_once) {
        int count = (int)smaller(at_once, last - first);
        double costs[MOST_AT_ONCE];
        host_move(layout->precision, &work->move, (int)first, count);
        work->code->evaluate((const char *)particles->position + first * point_bytes(layout), count,
                             costs);
        for (int64_t i = first; i < first + count; i++) {
            double cost = starling_rank(costs[i - first]);
            starling_update_personal_best(
                particles, i, work->move.leader ? particles->best_cost[i] : INFINITY, cost);
            own->nonfinite += cost == INFINITY;
            keep_best(own, cost, i);
        }
    }
}

/* Runs iteration `number` of a burst of plain PSO, as the GPU's kernels do. */
static void step(CpuCode *code, const StarlingSwarmLaunch *launch, int number)
{
    StarlingBurstState *control = launch->control;
    const int threads = ((const CpuDevice *)code->code.device)->threads;
    const int64_t bytes = point_bytes(&code->code.layout);
    const StarlingParticles particles =
        starling_particles_at(launch->particles, launch->iteration + number);
    StepWork work = {code,
                     launch,
                     {&launch->rule, &particles, launch->lower, launch->upper,
                      control->best < INFINITY ? control + 1 : NULL, code->code.layout.pitch,
                      launch->iteration + number}};
    ThreadBest all = {control->best, -1, 0};
    for (int thread = 0; thread < threads; thread++)
        *best_of(code, thread) = all;
    cpu_parallel_for(code, &code->point_seconds, launch->count, POINT_GRAIN, step_range, &work);
    for (int thread = 0; thread < threads; thread++) {
        const ThreadBest *own = best_of(code, thread);
        control->nonfinite += (unsigned long long)own->nonfinite;
        keep_best(&all, own->best, own->particle);
    }
    if (all.particle >= 0) {
        const char *point = (const char *)particles.position + all.particle * bytes;
        memcpy(control + 1, point, (size_t)bytes);
        memcpy((char *)launch->log_points + number * bytes, point, (size_t)bytes);
    }
    launch->log_costs[number] = control->best = all.best;
    control->stopped = starling_check_stop(&control->stop_rules, all.best, work.move.iteration);
    control->steps_done = number + 1;
}

int cpu_advance(Code *code, StarlingSwarmLaunch *launch, starling_error *error)
{
    (void)error;
    for (int number = 0; number < launch->steps && !launch->control->stopped; number++)
        step((CpuCode *)code, launch, number);
    return 0;
}
