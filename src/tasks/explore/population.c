#include "tasks/explore/population.h"

#include <stdlib.h>

void population_scatter(const UnitBox *box, const TaskSetup *setup, RandomStream *stream,
                        double *points)
{
    const ptrdiff_t n = box->dimension;
    latin_hypercube(box, stream, setup->size, points);
    for (ptrdiff_t i = 0; setup->reach && i < n; i++) {
        const double lower = fmax(setup->start[i] - setup->reach[i], 0),
                     upper = fmin(setup->start[i] + setup->reach[i], 1);
        for (ptrdiff_t member = 0; member < setup->size; member++)
            points[member * n + i] = fmin(lower + (upper - lower) * points[member * n + i], 1);
    }
}

static int compare_ranked(const void *first, const void *second)
{
    const Ranked *a = (const Ranked *)first, *b = (const Ranked *)second;
    if (score_better(a->score, b->score))
        return -1;
    return score_better(b->score, a->score) || a->member > b->member ? 1 : -1;
}

void population_rank(const Score *scores, int count, Ranked *ranking)
{
    for (int i = 0; i < count; i++)
        ranking[i] = LITERAL(Ranked){scores[i], i};
    qsort(ranking, (size_t)count, sizeof *ranking, compare_ranked);
}

bool population_are_apart(const UnitBox *box, const double *first, const double *second)
{
    for (int i = 0; i < box->dimension; i++) {
        const Coordinate *coordinate = &box->coordinates[i];
        if (fabs(unit_snap(coordinate, first[i]) - unit_snap(coordinate, second[i])) >
            DBL_EPSILON + unit_resolution(coordinate, first[i]))
            return true;
    }
    return false;
}
