#include "eval/last_point.h"

#include <math.h>

bool last_point_suits(const Request *request)
{
    return request->may_reuse && request->rows == ALL_ROWS && request->count == 1 &&
           (!request->to_beat || *request->to_beat == INFINITY);
}

bool last_point_matches(const LastPoint *last, const Layout *layout, const Request *request)
{
    return last->point && memcmp(last->point, request->points, (size_t)point_bytes(layout)) == 0;
}

int last_point_begin(LastPoint *last, const Layout *layout, const Request *request, Request *own,
                     starling_error *error)
{
    last_point_forget(last);
    last->totals = calloc_in(&last->memory, (size_t)layout->given_count + 1, sizeof(double));
    last->levels = calloc_in(&last->memory, (size_t)layout->total_count, sizeof(Levels));
    void *point = calloc_in(&last->memory, 1, (size_t)point_bytes(layout));
    TRY(allocations_status(&last->memory, error));
    last->point = memcpy(point, request->points, (size_t)point_bytes(layout));
    *own = *request;
    own->to_beat = NULL;
    own->costs = &last->cost;
    own->totals = layout->given_count ? last->totals : NULL;
    own->levels = layout->ranked_count ? last->levels : NULL;
    return 0;
}

void last_point_write(const LastPoint *last, const Layout *layout, const Request *request)
{
    *request->costs = last->cost;
    if (request->totals)
        memcpy(request->totals, last->totals, layout->given_count * sizeof(double));
    if (request->levels)
        memcpy(request->levels, last->levels, layout->total_count * sizeof(Levels));
}

void last_point_forget(LastPoint *last)
{
    allocations_free(&last->memory);
    *last = (LastPoint){0};
}
