#include "search/solvers/solver.h"

#include "search/sampling/row_sampling.h"
#include "search/solvers/device_pso.h"
#include "search/solvers/each.h"
#include "search/solvers/islands.h"
#include "search/solvers/multistart.h"
#include "search/solvers/plain_pso.h"

static bool is_plain_pso(const SearchOptions *options, const Cost *cost, Capabilities can)
{
    const PsoParameters *pso = &options->pso;
    for (int i = 0; i < cost->variable_count; i++)
        if (cost->variables[i].kind != VARIABLE_REAL)
            return false;
    return options->method == &CLASSIC_METHOD && options->runs == 1 && !options->start_count &&
           pso->topology == TOPOLOGY_GLOBAL && pso->boundary == BOUNDARY_CLIP &&
           !pso->inertia_iterations && pso->velocity_limit == 1 && !pso->is_latin &&
           !cost->constraint_count && !can.violations && !cost->maximize;
}

static bool is_device_pso(const SearchOptions *options, const Cost *cost, Capabilities can)
{
    return can.resident_pso && !is_plain_pso(options, cost, can) &&
           (options->method == &CLASSIC_METHOD || options->method == &MATLAB_METHOD);
}

Workload solver_workload(const SearchOptions *options, const Cost *cost, Capabilities can)
{
    if (cost->is_each)
        return each_workload(options);
    if (is_device_pso(options, cost, can))
        return (Workload){batch_size(options), .is_resident = true, .pso_runs = options->runs};
    const int64_t subsets_from = row_sampling_least_rows(options, can);
    return (Workload){batch_size(options), can.resident_swarm && is_plain_pso(options, cost, can),
                      options->method->uses_derivatives || subsets_from,
                      .subsets_from = subsets_from,
                      .wants_islands = can.islands && islands_are_wanted(options)};
}

int solver_open(Solver base, Solver **solver, starling_error *error)
{
    const Evaluator *evaluator = base.evaluator;
    if (evaluator->cost->is_each)
        return each_open(base, solver, error);
    if (is_device_pso(base.options, evaluator->cost, evaluator->can))
        return device_pso_open(base, solver, error);
    if (evaluator->can.islands)
        return islands_open(base, solver, error);
    const bool is_plain = is_plain_pso(base.options, evaluator->cost, evaluator->can);
    const int64_t least_rows = row_sampling_least_rows(base.options, evaluator->can);
    base.rows = row_sampling_suits(&base) ? SMALL_SUBSET : ALL_ROWS;
    TRY(!is_plain                       ? multistart_open(base, solver, error)
        : evaluator->can.resident_swarm ? plain_pso_open_on_devices(base, solver, error)
                                        : plain_pso_open_on_host(base, solver, error));
    return least_rows && evaluator_rows(evaluator) >= least_rows ? row_sampling_wrap(solver, error)
                                                                 : 0;
}
