#include "search/uncertainty/cost_rounding.h"

#include "base/hash.h"
#include "model/points.h"
#include "search/uncertainty/probes.h"

enum { PAIRS = 8, MOST_ROUNDINGS = 3 };

/* The two points of a pair lie on opposite sides, so that a slope drops out of their mean. */
static int measure(Evaluator *evaluator, const double *point, double cost, CostRounding *rounding,
                   Allocations *memory, starling_error *error)
{
    const Cost *own = evaluator->cost;
    const double epsilon = precision_epsilon(evaluator->layout->precision);
    Curvature axes = {.coordinates = calloc_in(memory, (size_t)own->dimension, sizeof(int))};
    Probes probes;
    TRY(probes_open(&probes, evaluator, &axes, point, 2L * PAIRS, memory, error));
    for (int d = 0; d < own->dimension; d++)
        if (variable_has_slope(variable_at(own, d)) &&
            fmin(point[d] - own->lower[d], own->upper[d] - point[d]) >
                MOST_ROUNDINGS * epsilon * fabs(point[d]))
            axes.coordinates[axes.count++] = d;
    for (int probe = 0; probe < 2 * PAIRS; probe++) {
        probes_add(&probes);
        for (int axis = 0; axis < axes.count; axis++) {
            const int roundings =
                (int)(hash_step(hash_step(1 + (uint64_t)probe / 2, (uint64_t)axis), 0) %
                      (2 * MOST_ROUNDINGS + 1)) -
                MOST_ROUNDINGS;
            probes_move(&probes, axis,
                        (probe % 2 ? -roundings : roundings) * epsilon / 2 *
                            point[axes.coordinates[axis]]);
        }
    }
    TRY(probes_evaluate(&probes, NULL, error));
    double sum = 0, squares = 0;
    for (ptrdiff_t pair = 0; pair < PAIRS; pair++) {
        const double rise =
            (probes.costs[2 * pair] - cost + (probes.costs[2 * pair + 1] - cost)) / 2;
        sum += isfinite(rise) ? rise : 0;
        squares += isfinite(rise) ? rise * rise : 0;
    }
    const double deviation = sqrt(2 * fmax(squares - sum * sum / PAIRS, 0) / (PAIRS - 1));
    /* Such short moves do not change a cost that is printed with few digits. */
    const double spacing = own->residuals ? 0 : value_digits_spacing(evaluator->digits, cost);
    *rounding = (CostRounding){fmax(deviation, spacing / sqrt(12)), cost + sum / PAIRS};
    return 0;
}

int cost_rounding_measure(Evaluator *evaluator, const double *point, double cost,
                          CostRounding *rounding, starling_error *error)
{
    Allocations memory = {0};
    const int status = measure(evaluator, point, cost, rounding, &memory, error);
    allocations_free(&memory);
    return status;
}
