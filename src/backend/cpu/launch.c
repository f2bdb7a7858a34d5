/* The CPU backend: kernels over the device's threads. */
#include "backend/cpu/device.h"
#include "backend/cpu/host_move.h"
#include "base/clock.h"
#include "base/number.h"
#include "eval/shard.h"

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

typedef struct Spread {
    CpuRange range;
    void *context;
    int64_t units, per_task;
    Guard *guard;
} Spread;

typedef struct Part {
    const Spread *spread;
    int64_t first;
    int thread;
} Part;

static void run_part(void *context)
{
    const Part *part = context;
    const Spread *spread = part->spread;
    spread->range(spread->context, part->first,
                  smaller(part->first + spread->per_task, spread->units), part->thread);
}

static void run_task(void *context, int64_t task, int thread)
{
    const Spread *spread = context;
    guard_run(spread->guard, run_part, &(Part){spread, task * spread->per_task, thread});
}

void cpu_spread(CpuCode *code, Pace *pace, int64_t units, int64_t grain, CpuRange range,
                void *context)
{
    const CpuDevice *cpu = (const CpuDevice *)code->code.device;
    double most = cpu->threads == 1 ? 1 : cpu->threads * TASKS_A_THREAD;
    if (pace->unit_seconds > 0)
        most = fmax(fmin(most, pace->unit_seconds * (double)units / SHORTEST_TASK_SECONDS), 1);
    Spread spread = {range, context, units, round_up(divide_up(units, (int64_t)most), grain),
                     &code->code.device->guard};
    int64_t tasks = divide_up(units, spread.per_task);
    double start = clock_seconds();
    team_run_shared(cpu->helpers, tasks, run_task, &spread);
    /* The threads' own overhead would keep an estimate high for good, so it counts only in part. */
    pace->unit_seconds =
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
    const bool has_places =
        kernel != ROWS_PREPARE && kernel != ROWS_MERGE && kernel != ROWS_RECOUNT;
    const bool has_particles = !has_places || kernel == ROWS_SCAN || kernel == ROWS_JACOBIAN;
    Bands range = has_places ? (Bands){launch->first, launch->last} : (Bands){0, 1};
    if (kernel == ROWS_JACOBIAN)
        range = bands_of_chunks(&launch->view, launch->first, launch->last);
    RowWork work = {cpu, cpu->row_kernels[kernel], launch, range.first,
                    has_particles ? launch->count : 1};
    const int64_t places = range.end - range.first;
    cpu_spread(cpu, &cpu->row_paces[kernel], places * work.particles, 1, run_row_range, &work);
    return 0;
}

typedef struct PointWork {
    CpuCode *code;
    const StarlingPointLaunch *launch;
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
    PointWork work = {(CpuCode *)code, launch};
    cpu_spread(work.code, &work.code->point_pace, launch->count, POINT_GRAIN, evaluate_range,
               &work);
    return 0;
}

typedef struct StepWork {
    CpuCode *code;
    const StarlingSwarmLaunch *launch;
    Move move;
} StepWork;

static CpuTally *tally_of(const CpuCode *code, int thread)
{
    return (CpuTally *)(code->scratch + thread * code->scratch_bytes);
}

static void enter_contest(CpuTally *tally, double cost, int64_t particle)
{
    if (cost < tally->best || (cost == tally->best && particle < tally->particle)) {
        tally->best = cost;
        tally->particle = particle;
    }
}

static void step_range(void *context, int64_t first, int64_t last, int thread)
{
    const StepWork *work = context;
    const Layout *layout = &work->code->code.layout;
    const StarlingParticles *particles = work->move.particles;
    CpuTally *tally = tally_of(work->code, thread);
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
            tally->nonfinite += cost == INFINITY;
            enter_contest(tally, cost, i);
        }
    }
}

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
    CpuTally all = {control->best, -1, 0};
    for (int thread = 0; thread < threads; thread++)
        *tally_of(code, thread) = all;
    cpu_spread(code, &code->point_pace, launch->count, POINT_GRAIN, step_range, &work);
    for (int thread = 0; thread < threads; thread++) {
        const CpuTally *tally = tally_of(code, thread);
        control->nonfinite += (unsigned long long)tally->nonfinite;
        enter_contest(&all, tally->best, tally->particle);
    }
    if (all.particle >= 0) {
        const char *point = (const char *)particles.position + all.particle * bytes;
        memcpy(control + 1, point, (size_t)bytes);
        memcpy((char *)launch->log_points + number * bytes, point, (size_t)bytes);
    }
    launch->log_costs[number] = control->best = all.best;
    control->stopped = starling_watch(&control->watch, all.best, work.move.iteration);
    control->steps_done = number + 1;
}

int cpu_advance(Code *code, StarlingSwarmLaunch *launch, starling_error *error)
{
    (void)error;
    for (int number = 0; number < launch->steps && !launch->control->stopped; number++)
        step((CpuCode *)code, launch, number);
    return 0;
}
