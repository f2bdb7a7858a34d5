#include "search/solvers/device_pso.h"

#include "methods/pso/configurable_pso.h"
#include "model/points.h"
#include "search/constraints/repair.h"
#include "search/solvers/multistart.h"
#include "search/solvers/multistart_state.h"

#include <string.h>

typedef struct DevicePso {
    Solver solver;
    Multistart *host;
    PsoSwarm *swarms; /* by run: the host's, whose particles are those of the latest checkpoint */
    ResidentPso *resident;
    bool is_sent; /* the devices have the swarms */
    PsoActiveRun *active;
    double *costs; /* these two are the burst's */
    char *points;
} DevicePso;

/* A start is evaluated as the job wrote it, without the rounding of the way into the box and back.
 */
static int send_swarms(DevicePso *pso, starling_error *error)
{
    const SearchOptions *options = pso->solver.options;
    const Multistart *host = pso->host;
    const int64_t bytes = point_bytes(host->layout);
    for (int64_t i = 0; i < batch_size(options); i++)
        memcpy(host->points + i * bytes, host->transform.blank, (size_t)bytes);
    for (int64_t i = 0; i < options->start_count; i++)
        point_pack(host->layout, host->transform.cost,
                   options->starts + i * options->start_dimension, host->points + i * bytes);
    pso->is_sent = true;
    return resident_pso_send(pso->resident, pso->swarms, host->points, error);
}

/* With one run, the target and the stall rule are the driver's. */
static int list_active(const DevicePso *pso, const Burst *burst)
{
    const int runs = pso->solver.options->runs;
    int count = 0;
    for (int i = 0; i < runs; i++) {
        const Run *run = &pso->host->runs[i];
        if (!run->stop)
            pso->active[count++] =
                (PsoActiveRun){runs > 1 ? run->stall.stop_rules : burst->stop_rules, .run = i};
    }
    return count;
}

static void take_step(const DevicePso *pso, const PsoBurst *found, int step, Burst *burst)
{
    Multistart *host = pso->host;
    const int64_t bytes = point_bytes(host->layout), size = pso->solver.options->size;
    for (int64_t i = 0, at = (int64_t)step * found->active_count; i < found->active_count;
         i++, at++) {
        const PsoSwarm *swarm = &pso->swarms[found->active[i].run];
        Run *run = &host->runs[found->active[i].run];
        const Score score = found->records[at].leader.score;
        if (score_better(score, run->best)) {
            run->best = score;
            memcpy(run->leader, found->leaders + at * bytes, (size_t)bytes);
        }
        pso_end_iteration(swarm->rules, swarm->state, score);
        run->iterations++;
        run->evaluations += size;
        burst->evaluations += size;
        burst->nonfinite += found->records[at].nonfinite;
        multistart_apply_stop_rules(host, run, false);
    }
    host->iteration++;
    const Run *best = best_run(host);
    pso->costs[step] = best->best.cost;
    memcpy(pso->points + step * bytes, best->leader, (size_t)bytes);
    burst->violation = best->best.violation;
}

/* A burst has one violation, so it is one iteration until the best point is feasible. It is also
 * one under a caller's limits, which the devices cannot apply. */
static int ask(Solver *solver, Burst *burst, Request *request, starling_error *error)
{
    (void)request;
    DevicePso *pso = (DevicePso *)solver;
    const SearchOptions *options = solver->options;
    const bool is_single = options->limits || solver->state->outcome->best.violation > 0;
    PsoBurst found = {pso->active, .active_count = list_active(pso, burst)};
    const int64_t step_evaluations = larger(found.active_count, 1) * options->size;
    found.most_steps = smaller(is_single ? 1 : larger(burst->most_steps, 1),
                               solver_budget(solver, burst) / step_evaluations);
    if ((pso->host->is_out_of_budget = found.most_steps < 1))
        return 0;
    if (!pso->is_sent)
        TRY(send_swarms(pso, error));
    TRY(resident_pso_advance(pso->resident, &found, error));
    for (int step = 0; step < found.steps; step++)
        take_step(pso, &found, step, burst);
    burst->steps = found.steps;
    burst->costs = pso->costs;
    burst->points = pso->points;
    return 0;
}

static Solver *host_of(const Solver *solver)
{
    return &((const DevicePso *)solver)->host->solver;
}

static Forecast forecast(const Solver *solver)
{
    return host_of(solver)->functions->forecast(host_of(solver));
}

static int serialize(Solver *solver, Codec *codec, starling_error *error)
{
    const DevicePso *pso = (DevicePso *)solver;
    if (pso->is_sent)
        TRY(resident_pso_fetch(pso->resident, pso->swarms, error));
    TRY(host_of(solver)->functions->serialize(host_of(solver), codec, error));
    /* A device sends a leader only if that beats its swarm's best, so the run's must be the same.
     */
    for (int i = 0; i < solver->options->runs; i++)
        codec_require(codec, !score_better(pso->swarms[i].state->best, pso->host->runs[i].best));
    return codec_status(codec, error);
}

static int summarize(Solver *solver, Outcome *outcome, starling_error *error)
{
    return multistart_summarize(host_of(solver), outcome, error);
}

static int open_on_devices(DevicePso *pso, starling_error *error)
{
    const Solver *solver = &pso->solver;
    Evaluator *evaluator = solver->evaluator;
    PsoPlan plan = {*pso->swarms->rules, .sign = cost_sign(evaluator->cost),
                    .has_permutation = unit_has_permutation(pso->host->box),
                    .stops_itself = solver->options->stops_itself};
    TRY(repair_rules_open(&plan.repair, evaluator, solver->options, &pso->host->transform,
                          pso->host->box, false, solver->memory, error));
    TRY(evaluator->functions->open_pso(evaluator, &plan, solver->memory, &pso->resident, error));
    const size_t steps = (size_t)resident_pso_most_steps(pso->resident);
    pso->costs = calloc_in(solver->memory, steps, sizeof(double));
    pso->points = calloc_in(solver->memory, steps, (size_t)point_bytes(evaluator->layout));
    return allocations_status(solver->memory, error);
}

int device_pso_open(Solver base, Solver **solver, starling_error *error)
{
    static const SolverFunctions FUNCTIONS = {ask, NULL, forecast, serialize,
                                              .summarize = summarize};
    const size_t runs = (size_t)base.options->runs;
    Solver *host = NULL;
    TRY(multistart_open(base, &host, error));
    DevicePso *pso = calloc_in(base.memory, 1, sizeof *pso);
    PsoSwarm *swarms = calloc_in(base.memory, runs, sizeof *swarms);
    PsoActiveRun *active = calloc_in(base.memory, runs, sizeof *active);
    if (!pso || !swarms || !active)
        return NO_MEMORY(error);
    base.functions = &FUNCTIONS;
    *pso = (DevicePso){base, (Multistart *)host, swarms, .active = active};
    *solver = &pso->solver;
    for (size_t i = 0; i < runs; i++)
        swarms[i] = configurable_pso_swarm(pso->host->runs[i].state);
    return open_on_devices(pso, error);
}
