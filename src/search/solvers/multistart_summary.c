/* What the runs add to an outcome: their own results, what the method has found out about the best
 * point, its uncertainty, and a Pareto front. */
#include "model/points.h"
#include "search/solvers/agreement.h"
#include "search/solvers/multistart_state.h"
#include "search/uncertainty/uncertainty.h"

/* A solver that wraps this one has added the runs' scores and points itself. */
static int add_runs(const Multistart *multistart, Outcome *outcome, starling_error *error)
{
    const bool has_points = outcome->runs;
    if (!has_points)
        TRY(outcome_add_runs(outcome, multistart->solver.options->runs, multistart->layout, error));
    for (int i = 0; i < outcome->run_count; i++) {
        const Run *run = &multistart->runs[i];
        RunOutcome *own = &outcome->runs[i];
        own->stop = run->stop ? run->stop : outcome->stop;
        own->evaluations += run->evaluations;
        if (has_points)
            continue;
        own->score = run->best;
        point_unpack(multistart->layout, run->leader, own->point);
    }
    return agreement_judge(multistart->solver.evaluator, &multistart->transform,
                           !multistart->method->findings, outcome, error);
}

/* An equality of the caller's may read any coordinate. */
static bool has_discrete_equality(const Evaluator *evaluator)
{
    Readers external = 0;
    for (int k = 0; k < evaluator->relation_count; k++)
        if (evaluator->relations[k].is_external)
            external |= relation_as_reader(evaluator->relations[k]);
    for (int d = 0; d < evaluator->cost->dimension; d++)
        if ((external | (evaluator->readers ? evaluator->readers[d] : 0)) & READ_BY_EQUALITY &&
            !variable_has_slope(variable_at(evaluator->cost, d)))
            return true;
    return false;
}

static int add_findings(const Multistart *multistart, Outcome *outcome, starling_error *error)
{
    const MethodFindings findings = findings_of(multistart, best_run(multistart));
    outcome->was_found_once = findings.was_found_once;
    outcome->is_noise_irregular = findings.is_noise_irregular;
    outcome->lost_draws = findings.lost_draws;
    outcome->has_discrete_equality = has_discrete_equality(multistart->solver.evaluator);
    if (!(outcome->is_flat =
              calloc_in(&outcome->memory, (size_t)multistart->layout->dimension, sizeof(bool))))
        return NO_MEMORY(error);
    for (int axis = 0; findings.is_flat && axis < multistart->transform.dimension; axis++)
        outcome->is_flat[transform_coordinate(&multistart->transform, axis)] =
            findings.is_flat[axis];
    return 0;
}

static int add_front(const Multistart *multistart, Outcome *outcome, starling_error *error)
{
    const Cost *cost = multistart->solver.evaluator->cost;
    const MethodFront own = multistart->method->front(multistart->runs->state);
    const size_t count = (size_t)own.count, m = (size_t)cost->objective_count;
    Allocations *memory = &outcome->memory;
    void *point = calloc_in(memory, 1, (size_t)point_bytes(multistart->layout));
    const Front front = {own.count, calloc_in(memory, count + 1, cost->dimension * sizeof(double)),
                         calloc_in(memory, count + 1, m * sizeof(double))};
    TRY(allocations_status(memory, error));
    for (size_t i = 0; i < count; i++) {
        const size_t member = cost->maximize ? count - 1 - i : i;
        multistart_place(multistart, own.points + member * multistart->transform.dimension, true,
                         point);
        point_unpack(multistart->layout, point, front.points + i * cost->dimension);
        for (size_t k = 0; k < m; k++)
            front.costs[i * m + k] = cost_sign(cost) * own.objectives[member * m + k] + 0.0;
    }
    outcome->front = front;
    return 0;
}

int multistart_summarize(Solver *solver, Outcome *outcome, starling_error *error)
{
    Multistart *multistart = (Multistart *)solver;
    TRY(add_findings(multistart, outcome, error));
    if (multistart->method->front)
        TRY(add_front(multistart, outcome, error));
    if (solver->options->runs > 1)
        TRY(add_runs(multistart, outcome, error));
    return uncertainty_estimate(multistart, outcome, error);
}
