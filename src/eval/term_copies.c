#include "eval/term_copies.h"

#include "eval/scan/stages.h"

#include <math.h>
#include <stdlib.h>

/* Each point is repeated for every copy. */
enum { COUNT = 8 * MOST_PER_THREAD, SEED = 1 };

typedef struct Trial {
    Problem *problem;
    void *points;
    atomic_bool differ;
} Trial;

/* `values` has `width` numbers for each of the COUNT points. */
static bool any_differ(const double *values, int width, int copies)
{
    for (int64_t i = 0; i < (int64_t)COUNT * width; i++) {
        const double first = values[i - i / width % copies * width];
        if (values[i] != first && !(isnan(values[i]) && isnan(first)))
            return true;
    }
    return false;
}

static bool has_copies(const ActiveDevice *active)
{
    return is_scanned(active->deployment->layout) && active->code->tuning.per_thread > 1;
}

/* A DeviceTask for a replica. With `active` NULL it tries spread rows, on all the devices. */
static int try_copies(ActiveDevice *active, void *context, starling_error *error)
{
    Trial *trial = context;
    if (active && !has_copies(active))
        return 0;
    const int width = trial->problem->layout->given_count;
    const int copies = most_copies(trial->problem->layout);
    double costs[COUNT], *totals = calloc((size_t)COUNT * width + 1, sizeof *totals);
    if (!totals)
        return NO_MEMORY(error);
    const Request request = {
        .count = COUNT, .points = trial->points, .costs = costs, .totals = totals};
    const int status = active ? group_evaluate(&(DeviceGroup){.lead = active->work}, &request,
                                               (Range){0, COUNT}, error)
                              : problem_evaluate(trial->problem, &request, error);
    if (!status && (any_differ(costs, 1, copies) || any_differ(totals, width, copies)))
        trial->differ = true;
    free(totals);
    return status;
}

int term_copies_compare(Problem *problem, bool *differ, starling_error *error)
{
    Deployment *deployment = &problem->deployment;
    bool any_has_copies = *differ = false;
    for (int i = 0; i < deployment->count; i++)
        any_has_copies |= has_copies(&deployment->active[i]);
    TRY(cluster_any(problem->pool->cluster, &any_has_copies, error));
    if (!any_has_copies || problem->has_compared_copies)
        return 0;
    Trial trial = {problem, .points = draw_packed_points(problem->cost, problem->layout, SEED,
                                                         COUNT, most_copies(problem->layout))};
    const int status = !trial.points ? NO_MEMORY(error)
                       : deployment_is_spread(deployment)
                           ? try_copies(NULL, &trial, error)
                           : deployment_compute(deployment, try_copies, &trial, error);
    free(trial.points);
    TRY(status);
    problem->has_compared_copies = true;
    *differ = trial.differ;
    return cluster_any(problem->pool->cluster, differ, error);
}
