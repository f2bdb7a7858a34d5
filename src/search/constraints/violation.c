#include "search/constraints/violation.h"

static const double USUAL_TOLERANCE[] = {[FLOAT64] = 1e-8, [FLOAT32] = 1e-5};

double relation_excess(const Evaluator *evaluator, double tolerance, const double *values,
                       int relation)
{
    tolerance = tolerance ? tolerance : USUAL_TOLERANCE[evaluator->layout->precision];
    const double excess =
        evaluator->relations[relation].is_equality
            ? fabs(values[relation]) - values[evaluator->relation_count + relation] * tolerance
            : values[relation];
    return excess <= 0 ? 0 : excess;
}

double point_violation(const Evaluator *evaluator, double tolerance, const double *values)
{
    double violation = 0;
    for (int i = 0; i < evaluator->relation_count; i++)
        violation += relation_excess(evaluator, tolerance, values, i);
    return violation;
}

Score request_score(const Evaluator *evaluator, double tolerance, const Request *request,
                    int64_t index)
{
    const double told = request->violations ? request->violations[index] : 0;
    double violation = told < 0 ? 0 : told;
    if (request->constraints)
        violation += point_violation(evaluator, tolerance,
                                     request->constraints + 2 * index * evaluator->relation_count);
    return score_of(cost_sign(evaluator->cost) * request->costs[index], violation);
}

bool has_equality(const Evaluator *evaluator, bool on_totals)
{
    for (int i = 0; i < evaluator->relation_count; i++)
        if (evaluator->relations[i].is_equality &&
            (evaluator->relations[i].reads_totals || !on_totals))
            return true;
    return false;
}
