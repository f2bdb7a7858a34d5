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
        SHARED_LOOP (member, setup->size) {
            double *position = points + MEMBER_INDEX(member, i, setup->size, n);
            *position = fmin(lower + (upper - lower) * *position, 1);
        }
    }
    MEET_LANES();
}

#if HAS_LANES

/* Batcher's bitonic sort, so the count is a power of two. */
void population_rank(const Score *scores, int count, Ranked *ranking)
{
    __shared__ double violations[MEMBER_COUNT()], costs[MEMBER_COUNT()];
    __shared__ int members[MEMBER_COUNT()];
    SHARED_LOOP (i, count)
        violations[i] = scores[i].violation, costs[i] = scores[i].cost, members[i] = (int)i;
    MEET_LANES();
    for (int run = 2; run <= count; run *= 2)
        for (int gap = run / 2; gap; gap /= 2) {
            SHARED_LOOP (pair, count / 2) {
                const int i = 2 * (int)pair - ((int)pair & (gap - 1)), j = i + gap;
                const Score a = {violations[i], costs[i]}, b = {violations[j], costs[j]};
                const int first = members[i], second = members[j];
                const bool is_before =
                    score_better(a, b) || (!score_better(b, a) && first < second);
                if (is_before == !(i & run))
                    continue;
                violations[i] = b.violation, costs[i] = b.cost, members[i] = second;
                violations[j] = a.violation, costs[j] = a.cost, members[j] = first;
            }
            MEET_LANES();
        }
    SHARED_LOOP (i, count)
        ranking[i] = LITERAL(Ranked){{violations[i], costs[i]}, members[i]};
    MEET_LANES();
}

#else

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

#endif

bool population_are_apart(const UnitBox *box, const double *first, const double *second,
                          ptrdiff_t stride)
{
    for (int i = 0; i < box->dimension; i++) {
        const Coordinate *coordinate = &box->coordinates[i];
        if (fabs(unit_snap(coordinate, first[i * stride]) -
                 unit_snap(coordinate, second[i * stride])) >
            DBL_EPSILON + unit_resolution(coordinate, first[i * stride]))
            return true;
    }
    return false;
}
