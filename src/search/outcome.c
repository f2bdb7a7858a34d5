#include "search/outcome.h"

#include "base/number.h"

#include <string.h>

TraceEntry outcome_as_entry(const Outcome *outcome, int dimension)
{
    TraceEntry entry = {outcome->iteration, outcome->evaluations, outcome->seconds,
                        outcome->best.cost, .violation = outcome->best.violation};
    memcpy(entry.point, outcome->point,
           (size_t)smaller(dimension, TRACED_COORDINATES) * sizeof(double));
    return entry;
}

void outcome_free(Outcome *outcome)
{
    allocations_free(&outcome->memory);
    text_free(&outcome->warnings);
    *outcome = (Outcome){.best = NO_SCORE};
}
