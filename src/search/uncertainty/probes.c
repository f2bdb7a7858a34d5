#include "search/uncertainty/probes.h"

#include "model/points.h"

#include <stdlib.h>

int probes_open(Probes *probes, Evaluator *evaluator, const Curvature *curvature,
                const double *centre, int64_t most, Allocations *memory, starling_error *error)
{
    const size_t count = (size_t)most + 1;
    *probes = (Probes){
        evaluator,
        curvature,
        centre,
        0,
        calloc_in(memory, count, (size_t)evaluator->layout->dimension * sizeof(double)),
        calloc_in(memory, count, sizeof(double)),
        calloc_in(memory, count, (2 * (size_t)evaluator->relation_count + 1) * sizeof(double))};
    return allocations_status(memory, error);
}

void probes_add(Probes *probes)
{
    const int64_t dimension = probes->evaluator->layout->dimension;
    memcpy(probes->points + probes->count++ * dimension, probes->centre,
           (size_t)dimension * sizeof(double));
}

double probes_move(const Probes *probes, int axis, double step)
{
    const Cost *cost = probes->evaluator->cost;
    const int d = probes->curvature->coordinates[axis];
    const double lower = cost->lower[d], upper = cost->upper[d], from = probes->centre[d];
    double *value = probes->points + (probes->count - 1) * cost->dimension + d;
    const double turns = variable_at(cost, d)->kind == VARIABLE_PERIODIC
                             ? floor((from + step - lower) / (upper - lower))
                             : 0;
    *value = clamp(from + step - turns * (upper - lower), lower, upper);
    *value = probes->evaluator->layout->precision == FLOAT32 ? (float)*value : *value;
    return *value + turns * (upper - lower) - from;
}

int probes_evaluate(const Probes *probes, double *gradients, starling_error *error)
{
    Evaluator *evaluator = probes->evaluator;
    if (!probes->count)
        return 0;
    void *points = pack_points(evaluator->cost, evaluator->layout, probes->points, probes->count);
    Gradients wanted = {(int)probes->count, OF_THE_COST, 1, .points = points};
    wanted.gradients = gradients;
    const Request request = {.count = gradients ? 0 : probes->count,
                             .points = points,
                             .is_uncounted = true,
                             .is_untimed = true,
                             .costs = probes->costs,
                             .constraints = evaluator->relation_count ? probes->constraints : NULL,
                             .gradients = gradients ? &wanted : NULL};
    const int status = points ? evaluator_evaluate(evaluator, &request, error) : NO_MEMORY(error);
    free(points);
    for (int64_t i = 0; i < request.count; i++)
        probes->costs[i] *= cost_sign(evaluator->cost);
    return status;
}

double probes_equality(const Probes *probes, int64_t probe, int equality)
{
    const Evaluator *evaluator = probes->evaluator;
    int relation = -1;
    while (equality >= 0)
        equality -= evaluator->relations[++relation].is_equality;
    return probes->constraints[2 * probe * evaluator->relation_count + relation];
}

int probes_differentiate(Probes *probes, const double *steps, starling_error *error)
{
    const Curvature *curvature = probes->curvature;
    const ptrdiff_t n = curvature->count;
    double *widths = curvature->slopes + curvature->equality_count * n;
    probes->count = 0;
    for (int i = 0; i < n; i++) {
        probes_add(probes);
        widths[i] = probes_move(probes, i, steps[i]);
        probes_add(probes);
        widths[i] -= probes_move(probes, i, -steps[i]);
    }
    TRY(probes_evaluate(probes, NULL, error));
    for (int k = 0; k < curvature->equality_count; k++)
        for (ptrdiff_t i = 0; i < n; i++)
            curvature->slopes[k * n + i] =
                (probes_equality(probes, 2 * i, k) - probes_equality(probes, 2 * i + 1, k)) *
                (widths[i] ? curvature->scales[i] / widths[i] : 0);
    return 0;
}
