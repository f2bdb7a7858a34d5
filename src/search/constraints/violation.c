#include "search/constraints/violation.h"

#include "model/points.h"

static const double USUAL_TOLERANCE[] = {[FLOAT64] = 1e-8, [FLOAT32] = 1e-5};

/* Sides that differ by a whole number, where they are small enough to have fractions too, were not
 * rounded apart. With discrete variables that is a true miss, however small beside the sides. */
static bool misses_by_whole_units(const Evaluator *evaluator, double value, double size)
{
    const Cost *cost = evaluator->cost;
    if (fabs(value) < 1 || value != round(value) ||
        size > (evaluator->layout->precision == FLOAT32 ? 0x1p23 : 0x1p52))
        return false;
    for (int i = 0; i < cost->variable_count; i++)
        if (!variable_has_slope(&cost->variables[i]))
            return true;
    return false;
}

double relation_excess(const Evaluator *evaluator, double tolerance, const double *values,
                       int relation)
{
    const double value = values[relation], size = values[evaluator->relation_count + relation];
    if (!evaluator->relations[relation].is_equality)
        return value <= 0 ? 0 : value;
    if (!tolerance && misses_by_whole_units(evaluator, value, size))
        return fabs(value);
    const double excess =
        fabs(value) -
        size * (tolerance ? tolerance : USUAL_TOLERANCE[evaluator->layout->precision]);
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
