#include "search/feasibility.h"

#include <math.h>
#include <stdlib.h>

static const double USUAL_TOLERANCE[] = {[FLOAT64] = 1e-8, [FLOAT32] = 1e-5};

double feasibility_excess(const Problem *problem, double tolerance, const double *values,
                          int relation)
{
    const Layout *layout = &problem->layout;
    const double allowance = values[layout->relation_count + relation] *
                             (tolerance ? tolerance : USUAL_TOLERANCE[layout->precision]);
    const double excess = problem->generated.relations[relation].is_equality
                              ? fabs(values[relation]) - allowance
                              : values[relation];
    return excess <= 0 ? 0 : excess;
}

double feasibility_violation(const Problem *problem, double tolerance, const double *values)
{
    double violation = 0;
    for (int i = 0; i < problem->layout.relation_count; i++)
        violation += feasibility_excess(problem, tolerance, values, i);
    return violation;
}

static int judge(Problem *problem, const Batch *batch, double *values, starling_error *error)
{
    TRY(problem_evaluate(problem, batch, error));
    return problem_constrain(
        problem,
        &(StarlingConstraintLaunch){batch->points, batch->totals, values, (int)batch->count},
        error);
}

int feasibility_evaluate(Problem *problem, double tolerance, Batch batch, double *violations,
                         starling_error *error)
{
    const Layout *layout = &problem->layout;
    const int64_t count = batch.count, relations = constraint_numbers(layout);
    if (!relations)
        return problem_evaluate(problem, &batch, error);
    double *values = calloc((size_t)count, (relations + layout->given_count) * sizeof *values);
    if (!values)
        return NO_MEMORY(error);
    batch.totals = layout->given_count ? values + count * relations : NULL;
    const int status = judge(problem, &batch, values, error);
    for (int64_t i = 0; i < count; i++)
        violations[i] = feasibility_violation(problem, tolerance, values + i * relations);
    free(values);
    return status;
}
