/* Plain PSO with its particles on the host, moved by a team of threads. */
#include "search/solvers/plain_pso.h"

#include "backend/cpu/host_move.h"
#include "base/host.h"
#include "base/team.h"

#include "kernels/common/cost_order.h"

#include <string.h>

enum { COORDINATES_A_TASK = 1 << 13 };

typedef struct HostSwarm {
    Solver solver;
    const Layout *layout;
    SwarmPlan plan;
    StarlingParticles particles;
    double *costs; /* of the latest request */
    double best;   /* infinite while there is no leader */
    void *leader;
    Team *team;
    Move move; /* the one that the team is making */
} HostSwarm;

static int per_task(const HostSwarm *swarm)
{
    return (int)divide_up(COORDINATES_A_TASK, swarm->layout->pitch);
}

static void move_part(void *context, int64_t task, int thread)
{
    (void)thread;
    const HostSwarm *swarm = context;
    const int first = (int)task * per_task(swarm);
    host_move(swarm->layout->precision, &swarm->move, first,
              (int)smaller(per_task(swarm), swarm->plan.size - first));
}

/* Each particle has its personal best to beat. */
static Request request_for(HostSwarm *swarm, const Burst *burst, const void *points)
{
    for (int i = 0; swarm->best == INFINITY && i < swarm->plan.size; i++)
        swarm->particles.best_cost[i] = INFINITY;
    Request request = solver_request(&swarm->solver, burst, points, swarm->plan.size);
    request.to_beat = swarm->best < INFINITY ? swarm->particles.best_cost : NULL;
    request.costs = swarm->costs;
    return request;
}

static int ask(Solver *solver, Burst *burst, Request *request, starling_error *error)
{
    (void)error;
    HostSwarm *swarm = (HostSwarm *)solver;
    void *older = swarm->particles.previous;
    swarm->particles.previous = swarm->particles.position;
    swarm->particles.position = older;
    swarm->move = (Move){&swarm->plan.rule,
                         &swarm->particles,
                         swarm->plan.lower,
                         swarm->plan.upper,
                         swarm->best < INFINITY ? swarm->leader : NULL,
                         swarm->layout->pitch,
                         burst->iteration};
    team_run_shared(swarm->team, divide_up(swarm->plan.size, per_task(swarm)), move_part, swarm);
    *request = request_for(swarm, burst, swarm->particles.position);
    return 0;
}

static int tell(Solver *solver, Burst *burst, const Request *request, starling_error *error)
{
    (void)error;
    HostSwarm *swarm = (HostSwarm *)solver;
    const StarlingParticles *particles = &swarm->particles;
    const int64_t bytes = point_bytes(swarm->layout);
    int64_t leader = -1;
    for (int i = 0; i < swarm->plan.size; i++) {
        const double cost = starling_rank(request->costs[i]);
        starling_update_personal_best(particles, i, particles->best_cost[i], cost);
        if (request->points == particles->memory)
            particles->at_best[i] = cost == INFINITY;
        burst->nonfinite += cost == INFINITY;
        if (cost < swarm->best) {
            swarm->best = cost;
            leader = i;
        }
    }
    if (leader >= 0)
        memcpy(swarm->leader, (const char *)request->points + leader * bytes, (size_t)bytes);
    burst->steps = 1;
    burst->costs = &swarm->best;
    burst->points = swarm->leader;
    burst->evaluations += request->count;
    return 0;
}

static int forget(Solver *solver, const void *const *starts, Burst *burst, starling_error *error)
{
    (void)starts;
    HostSwarm *swarm = (HostSwarm *)solver;
    const StarlingParticles *particles = &swarm->particles;
    const int64_t bytes = point_bytes(swarm->layout);
    for (int i = 0; i < swarm->plan.size; i++)
        if (particles->at_best[i])
            memcpy((char *)particles->memory + i * bytes, (char *)particles->position + i * bytes,
                   (size_t)bytes);
    swarm->best = INFINITY;
    const Request request = request_for(swarm, burst, particles->memory);
    TRY(evaluator_evaluate(solver->evaluator, &request, error));
    return tell(solver, burst, &request, error);
}

static RunState inspect(const Solver *solver, int run)
{
    (void)run;
    const HostSwarm *swarm = (const HostSwarm *)solver;
    return (RunState){score_of(swarm->best, 0), .point = swarm->leader};
}

static int serialize(Solver *solver, Codec *codec, starling_error *error)
{
    (void)error;
    HostSwarm *swarm = (HostSwarm *)solver;
    plain_pso_serialize_leader(swarm->layout, &swarm->best, swarm->leader, codec);
    plain_pso_serialize_particles(swarm->layout, &swarm->particles, swarm->plan.size, codec);
    return 0;
}

static void close_team(void *swarm)
{
    team_close(((HostSwarm *)swarm)->team);
}

int plain_pso_open_on_host(Solver base, Solver **solver, starling_error *error)
{
    static const SolverFunctions FUNCTIONS = {ask,       tell,   plain_pso_forecast,
                                              serialize, forget, .inspect = inspect};
    const Layout *layout = base.evaluator->layout;
    const size_t size = (size_t)base.options->size, bytes = (size_t)point_bytes(layout);
    TRY(host_check_swarm(base.options->size * particle_bytes(layout), error));
    HostSwarm *swarm = calloc_owner_in(base.memory, sizeof *swarm, close_team);
    if (!swarm)
        return NO_MEMORY(error);
    base.functions = &FUNCTIONS;
    *swarm = (HostSwarm){base,
                         layout,
                         .particles = {calloc_in(base.memory, size, bytes),
                                       calloc_in(base.memory, size, bytes),
                                       calloc_in(base.memory, size, bytes),
                                       calloc_in(base.memory, size, sizeof(double)),
                                       calloc_in(base.memory, size, 1)},
                         .costs = calloc_in(base.memory, size, sizeof(double)),
                         .best = INFINITY,
                         .leader = calloc_in(base.memory, 1, bytes)};
    *solver = &swarm->solver;
    TRY(allocations_status(base.memory, error));
    TRY(plain_pso_plan(*solver, &swarm->plan, error));
    const int64_t threads =
        smaller(divide_up(swarm->plan.size, per_task(swarm)), team_default_threads());
    return team_open((int)threads - 1, &swarm->team, error);
}
