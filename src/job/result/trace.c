/* The part of a result that says how the best point came about. */
#include "job/result/result.h"

#include "base/number.h"
#include "job/result/fields.h"

#include <stdlib.h>
#include <string.h>

/* Adds the field at `offset` of each entry. `room` has a place for each. */
static void add_field(cJSON *parent, const char *key, const Trace *trace, size_t offset,
                      double *room)
{
    for (int i = 0; i < trace->count; i++)
        memcpy(&room[i], (const char *)&trace->entries[i] + offset, sizeof *room);
    result_add_series(parent, key, room, trace->count);
}

static void add_lists(cJSON *object, const Cost *cost, const Trace *trace)
{
    double room[MOST_TRACE_ENTRIES + 1];
    cJSON *iterations = json_add_list(object, "iteration");
    cJSON *evaluations = json_add_list(object, "evaluations");
    cJSON *costs = json_add_list(object, "cost");
    bool was_infeasible = false;
    for (const TraceEntry *m = trace->entries; m < trace->entries + trace->count; m++) {
        json_add_number(iterations, NULL, (double)m->iteration);
        json_add_number(evaluations, NULL, (double)m->evaluations);
        json_add_number(costs, NULL, cost_sign(cost) * m->cost + 0.0);
        was_infeasible |= m->violation > 0;
    }
    add_field(object, "seconds", trace, offsetof(TraceEntry, seconds), room);
    if (was_infeasible)
        add_field(object, "violation", trace, offsetof(TraceEntry, violation), room);
    cJSON *paths = json_add_list(object, "x");
    for (int d = 0; d < smaller(cost->dimension, TRACED_COORDINATES); d++)
        add_field(paths, NULL, trace, offsetof(TraceEntry, point) + d * sizeof(double), room);
}

/* The search's own trace may end before its best point and its last iteration. */
int result_add_trace(cJSON *root, const Cost *cost, const Outcome *outcome, starling_error *error)
{
    Trace whole = {calloc((size_t)outcome->trace.count + 1, sizeof(TraceEntry)), 0};
    if (!whole.entries)
        return NO_MEMORY(error);
    for (int i = 0; i < outcome->trace.count; i++)
        if (outcome->trace.entries[i].evaluations < outcome->evaluations)
            whole.entries[whole.count++] = outcome->trace.entries[i];
    if (outcome->best.cost < INFINITY)
        whole.entries[whole.count++] = outcome_as_entry(outcome, cost->dimension);
    add_lists(json_add_object(root, "trace"), cost, &whole);
    free(whole.entries);
    return 0;
}
