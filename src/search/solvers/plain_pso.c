#include "search/solvers/plain_pso.h"

#include "model/points.h"

int plain_pso_plan(const Solver *solver, SwarmPlan *plan, starling_error *error)
{
    const SearchOptions *options = solver->options;
    const Layout *layout = solver->evaluator->layout;
    const Cost *cost = solver->evaluator->cost;
    const int64_t bytes = round_up(point_bytes(layout), 16);
    char *bounds = calloc_in(solver->memory, 2, (size_t)bytes);
    if (!bounds)
        return NO_MEMORY(error);
    point_pack(layout, cost, cost->lower, bounds);
    point_pack(layout, cost, cost->upper, bounds + bytes);
    *plan = (SwarmPlan){{.seed = options->seed,
                         .inertia = options->pso.inertia,
                         .cognitive = options->pso.cognitive,
                         .social = options->pso.social},
                        options->size,
                        bounds,
                        bounds + bytes};
    return 0;
}

Forecast plain_pso_forecast(const Solver *solver)
{
    return (Forecast){.least = solver->options->size, .most = solver->options->size};
}

void plain_pso_serialize_leader(const Layout *layout, double *best, void *leader, Codec *codec)
{
    codec_doubles(codec, best, 1);
    codec_require(codec, *best > -INFINITY);
    codec_point(codec, layout, leader, *best < INFINITY);
}

/* A particle that is at its best point has not copied that to its memory yet. */
void plain_pso_serialize_particles(const Layout *layout, const StarlingParticles *particles,
                                   int count, Codec *codec)
{
    for (int64_t i = 0, at = 0; i < count; i++, at += point_bytes(layout)) {
        char *position = (char *)particles->position + at;
        bool at_best = particles->at_best[i];
        codec_flag(codec, &at_best);
        particles->at_best[i] = at_best;
        codec_doubles(codec, &particles->best_cost[i], 1);
        codec_point(codec, layout, position, true);
        codec_point(codec, layout, (char *)particles->previous + at, false);
        codec_point(codec, layout,
                    at_best && !codec->is_reading ? position : (char *)particles->memory + at,
                    true);
    }
}
