/* Plain PSO with its particles on the devices, which move and evaluate them without the host. */
#include "search/solvers/plain_pso.h"

typedef struct DeviceSwarm {
    Solver solver;
    SwarmPlan plan;
    Resident *resident;
    Codec *codec; /* while the particles are being written or read */
} DeviceSwarm;

static int ask(Solver *solver, Burst *burst, Request *request, starling_error *error)
{
    (void)request;
    return resident_advance(((DeviceSwarm *)solver)->resident, burst, error);
}

static void serialize_particles(void *context, const StarlingParticles *particles, int count)
{
    const DeviceSwarm *swarm = context;
    plain_pso_serialize_particles(swarm->solver.evaluator->layout, particles, count, swarm->codec);
}

/* The swarm's leader is the search's own. */
static int serialize(Solver *solver, Codec *codec, starling_error *error)
{
    DeviceSwarm *swarm = (DeviceSwarm *)solver;
    const SearchState *state = solver->state;
    double best = state->outcome->best.cost;
    plain_pso_serialize_leader(state->layout, &best, state->leader, codec);
    codec_require(codec, best == state->outcome->best.cost);
    swarm->codec = codec;
    return resident_visit(swarm->resident, state->outcome->iteration, codec->is_reading,
                          serialize_particles, swarm, error);
}

int plain_pso_open_on_devices(Solver base, Solver **solver, starling_error *error)
{
    static const SolverFunctions FUNCTIONS = {ask, NULL, plain_pso_forecast,
                                              .serialize = serialize};
    DeviceSwarm *swarm = calloc_in(base.memory, 1, sizeof *swarm);
    if (!swarm)
        return NO_MEMORY(error);
    base.functions = &FUNCTIONS;
    *swarm = (DeviceSwarm){.solver = base};
    *solver = &swarm->solver;
    TRY(plain_pso_plan(*solver, &swarm->plan, error));
    return base.evaluator->functions->open_swarm(base.evaluator, &swarm->plan, base.memory,
                                                 &swarm->resident, error);
}
