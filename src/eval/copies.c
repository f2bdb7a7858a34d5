#include "eval/copies.h"

#include "model/points.h"

#include <math.h>
#include <stdlib.h>

enum { POINTS = 8, COUNT = POINTS * MOST_PER_THREAD, SEED = 1 };

typedef struct Trial {
    char *points;
    bool differ[MOST_DEVICES];
} Trial;

static bool any_differ(const double *values, int width)
{
    for (int64_t i = 0; i < (int64_t)COUNT * width; i++) {
        const double first = values[i - i / width % MOST_PER_THREAD * width];
        if (values[i] != first && !(isnan(values[i]) && isnan(first)))
            return true;
    }
    return false;
}

/* `program` is NULL for spread rows. */
static int try_copies(Problem *problem, Program *program, const char *points, bool *differ,
                      starling_error *error)
{
    const int width = problem->layout.given_count;
    double costs[COUNT], *totals = calloc((size_t)COUNT * width + 1, sizeof *totals);
    if (!totals)
        return NO_MEMORY(error);
    const Batch batch = {points, COUNT, COUNT, .costs = costs, .totals = totals};
    const int status = program ? program_evaluate(program, &batch, error)
                               : problem_evaluate(problem, &batch, error);
    *differ = !status && (any_differ(costs, 1) || any_differ(totals, width));
    free(totals);
    return status;
}

static bool has_copies(const Problem *problem, int seat)
{
    return is_scanned(&problem->layout) &&
           problem_program(problem, seat)->code->tuning.per_thread > 1;
}

static int try_replica(Problem *problem, int seat, void *context, starling_error *error)
{
    Trial *trial = context;
    return has_copies(problem, seat) ? try_copies(problem, problem_program(problem, seat),
                                                  trial->points, &trial->differ[seat], error)
                                     : 0;
}

static int try_all(Problem *problem, Trial *trial, double *values, starling_error *error)
{
    for (int i = 0; i < COUNT; i++) {
        point_draw(problem->cost, SEED, i / MOST_PER_THREAD, values);
        point_pack(&problem->layout, problem->cost, values,
                   trial->points + i * point_bytes(&problem->layout));
    }
    return problem_is_spread(problem)
               ? try_copies(problem, NULL, trial->points, trial->differ, error)
               : problem_compute(problem, try_replica, trial, error);
}

int copies_compare(Problem *problem, bool *differ, starling_error *error)
{
    bool any_has_copies = false;
    for (int seat = 0; seat < problem->seat_count; seat++)
        any_has_copies |= has_copies(problem, seat);
    *differ = false;
    TRY(cluster_any(problem->pool->cluster, &any_has_copies, error));
    if (!any_has_copies || problem->has_compared_copies)
        return 0;
    Trial trial = {.points = calloc(COUNT, (size_t)point_bytes(&problem->layout))};
    double *values = calloc((size_t)problem->layout.dimension, sizeof *values);
    const int status =
        trial.points && values ? try_all(problem, &trial, values, error) : NO_MEMORY(error);
    free(values);
    free(trial.points);
    TRY(status);
    problem->has_compared_copies = true;
    for (int seat = 0; seat < problem->seat_count; seat++)
        *differ |= trial.differ[seat];
    return cluster_any(problem->pool->cluster, differ, error);
}
