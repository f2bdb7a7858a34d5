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

int outcome_add_runs(Outcome *outcome, int count, const Layout *layout, starling_error *error)
{
    const size_t n = (size_t)layout->dimension;
    if (!(outcome->runs =
              calloc_in(&outcome->memory, (size_t)count, sizeof(RunOutcome) + n * sizeof(double))))
        return NO_MEMORY(error);
    outcome->run_count = count;
    for (int i = 0; i < count; i++)
        outcome->runs[i].point = (double *)(outcome->runs + count) + i * n;
    return 0;
}

void outcome_free(Outcome *outcome)
{
    allocations_free(&outcome->memory);
    text_free(&outcome->warnings);
    *outcome = (Outcome){.best = NO_SCORE};
}
