#include "search/constraints/violation.h"

#include "model/points.h"

double relation_excess(const Evaluator *evaluator, double tolerance, const double *values,
                       int relation)
{
    const bool is_equality = evaluator->relations[relation].is_equality;
    const EqualityRule rule =
        is_equality ? equality_rule(evaluator->cost, evaluator->layout->precision, tolerance)
                    : (EqualityRule){0};
    return relation_miss(rule, is_equality, values[relation],
                         values[evaluator->relation_count + relation]);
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
