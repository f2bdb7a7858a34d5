/* Plain PSO: global-best, inertia-weight PSO with clipping at the bounds, which is `classic` with
 * none of its options. It works in the job's own precision by the update rule of
 * kernels/common/pso_update.h, so it takes the same steps on the host and on the devices, and both
 * forms write the same checkpoint. */
#ifndef STARLING_SEARCH_SOLVERS_PLAIN_PSO_H
#define STARLING_SEARCH_SOLVERS_PLAIN_PSO_H

#include "search/solvers/solver.h"

/* These two are as solver_open. The first sends each iteration's points to the evaluator. With the
 * second, the swarm lives on the evaluator's devices. */
int plain_pso_open_on_host(Solver base, Solver **solver, starling_error *error);
int plain_pso_open_on_devices(Solver base, Solver **solver, starling_error *error);

/* Fills the rule, the size and the bounds. */
int plain_pso_plan(const Solver *solver, SwarmPlan *plan, starling_error *error);

/* Every iteration evaluates the whole swarm. */
Forecast plain_pso_forecast(const Solver *solver);

/* A checkpoint has the leader with its cost `best`, and then the particles in order. */
void plain_pso_serialize_leader(const Layout *layout, double *best, void *leader, Codec *codec);
void plain_pso_serialize_particles(const Layout *layout, const StarlingParticles *particles,
                                   int count, Codec *codec);

#endif
