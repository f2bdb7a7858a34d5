/* What the runs add to an outcome: their own results, what the method has found out about the best
 * point, and its uncertainty. */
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

static int add_findings(const Multistart *multistart, Outcome *outcome, starling_error *error)
{
    const MethodFindings findings = findings_of(multistart, best_run(multistart));
    outcome->was_found_once = findings.was_found_once;
    if (!(outcome->is_flat =
              calloc_in(&outcome->memory, (size_t)multistart->layout->dimension, sizeof(bool))))
        return NO_MEMORY(error);
    for (int axis = 0; findings.is_flat && axis < multistart->transform.dimension; axis++)
        outcome->is_flat[transform_coordinate(&multistart->transform, axis)] =
            findings.is_flat[axis];
    return 0;
}

int multistart_summarize(Solver *solver, Outcome *outcome, starling_error *error)
{
    Multistart *multistart = (Multistart *)solver;
    TRY(add_findings(multistart, outcome, error));
    if (solver->options->runs > 1)
        TRY(add_runs(multistart, outcome, error));
    return uncertainty_estimate(multistart, outcome, error);
}
