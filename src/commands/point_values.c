#include "commands/point_values.h"

#include "search/constraints/violation.h"

Request point_values_request(PointValues *values, const Cost *cost, int relation_count)
{
    return (Request){.count = 1,
                     .costs = &values->cost,
                     .constraints = relation_count ? values->constraints : NULL,
                     .objectives = cost->objective_count ? values->objectives : NULL};
}

void point_values_add(cJSON *root, const PointValues *values, const starling_job *job,
                      const Evaluator *evaluator)
{
    const double tolerance = json_number(job->root, "swarm.equality_tolerance", 0);
    json_add_number(root, "cost", values->cost + 0.0);
    if (!isfinite(values->cost))
        json_add_text(root, "nonfinite", json_nonfinite_word(values->cost));
    if (evaluator->cost->objective_count)
        json_add_numbers(root, "costs", values->objectives, evaluator->cost->objective_count);
    if (!evaluator->relation_count)
        return;
    json_add_number(root, "violation", point_violation(evaluator, tolerance, values->constraints));
    json_add_numbers(root, "constraints", values->constraints, evaluator->relation_count);
}
