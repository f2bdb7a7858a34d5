#include "methods/pareto/members.h"

#include "base/number.h"

#include <stdlib.h>

/* The reference point, in an extent's shares. */
static const double REFERENCE = 1.1;

/* An end of the front is best in one objective, with this much of the others added. Otherwise a
 * member that is the least bit better in one and far worse in the others would never go. */
static const double OTHERS_AT_AN_END = 1e-4;

static const double SPACING_WEIGHT = 0.15;

/* By which a knee must be nearer than the plane, in an extent's shares. */
static const double LEAST_BULGE = 0.05;

Members members_open(int n, int m, int size, Allocations *memory)
{
    const size_t room = 2 * (size_t)size;
    const Members members = {n,
                             m,
                             size,
                             .list = calloc_in(memory, room, sizeof(Member)),
                             .positions = calloc_in(memory, room, (size_t)n * sizeof(double)),
                             .boxes = calloc_in(memory, room, ((size_t)m + 1) * sizeof(Box)),
                             .volumes = calloc_in(memory, room, sizeof(double)),
                             .is_stale = calloc_in(memory, room, sizeof(bool))};
    for (size_t i = 0; members.list && i < room; i++)
        members.list[i].slot = (int)i;
    return members;
}

void members_add(Members *members, const double *position, const double *objectives,
                 double violation, int origin)
{
    Member *member = &members->list[members->count];
    *member = (Member){.violation = violation, .slot = member->slot, .origin = origin};
    memcpy(member->objectives, objectives, (size_t)members->m * sizeof *objectives);
    memcpy(member_position(members, members->count++), position,
           (size_t)members->n * sizeof *position);
}

Extent extent_of(const Member *list, int count, int m)
{
    static const double FINEST = 1e-9;
    Extent extent = {0};
    for (int k = 0; k < m; k++) {
        double least = INFINITY, most = -INFINITY;
        for (const Member *member = list; member < list + count; member++) {
            least = fmin(least, member->objectives[k]);
            most = fmax(most, member->objectives[k]);
        }
        extent.least[k] = least;
        extent.range[k] =
            fmin(fmax(most - least, FINEST * fmax(fabs(least), FINEST * FINEST)), DBL_MAX);
    }
    return extent;
}

static Box box_of(const Member *member, const Extent *extent, int m)
{
    Box box = {0};
    for (int k = 0; k < m; k++)
        box.sides[k] = fmax(REFERENCE - extent_share(extent, member->objectives, k), 0);
    return box;
}

double members_hypervolume(const Members *members, const Member *list, int count,
                           const Extent *extent)
{
    for (int i = 0; i < count; i++)
        members->boxes[i] = box_of(&list[i], extent, members->m);
    return hypervolume_of(members->boxes, count, members->m, members->boxes + count);
}

/* ---- Selection ---- */

static int compare_members(const void *first, const void *second)
{
    const Member *a = first, *b = second;
    if (a->violation != b->violation)
        return a->violation < b->violation ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank - b->rank;
    for (int k = 0; k < MOST_OBJECTIVES; k++)
        if (a->objectives[k] != b->objectives[k])
            return a->objectives[k] < b->objectives[k] ? -1 : 1;
    return a->age - b->age;
}

static void sort_members(Member *list, int count)
{
    qsort(list, (size_t)count, sizeof *list, compare_members);
}

static bool is_no_worse(const Member *a, const Member *b, int m)
{
    bool is = true;
    for (int k = 0; k < m; k++)
        is &= a->objectives[k] <= b->objectives[k];
    return is;
}

/* In lexical order, a member can be dominated only by those before it. Of two that are equal, the
 * newer counts as dominated. Returns the number that are feasible. */
static int rank_members(const Members *members)
{
    Member *list = members->list;
    int feasible = 0;
    for (int i = 0; i < members->count; i++) {
        list[i].rank = 0;
        list[i].age = i;
        feasible += list[i].violation == 0;
    }
    sort_members(list, members->count);
    for (int i = 0; i < members->count; i++) {
        list[i].rank = i < feasible ? 0 : i + 1;
        for (int j = 0; j < i && i < feasible; j++)
            if (list[j].rank >= list[i].rank && is_no_worse(&list[j], &list[i], members->m))
                list[i].rank = list[j].rank + 1;
    }
    sort_members(list, feasible);
    return feasible;
}

static double sum_of_shares(const Extent *extent, const Member *member, int m)
{
    double sum = 0;
    for (int k = 0; k < m; k++)
        sum += extent_share(extent, member->objectives, k);
    return sum;
}

static int find_end(const Member *list, int count, const Extent *extent, int m, int objective)
{
    int end = 0;
    double least = INFINITY;
    for (int i = 0; i < count; i++) {
        const double value = extent_share(extent, list[i].objectives, objective) +
                             OTHERS_AT_AN_END * sum_of_shares(extent, &list[i], m);
        end = value < least ? i : end;
        least = fmin(value, least);
    }
    return end;
}

/* Where a curve runs nearly along an axis, hypervolume alone would leave wide gaps. So a member of
 * one also counts by the distances to its two neighbours. */
static double spacing_of(const Box *boxes, int count, int index)
{
    double squares[2] = {INFINITY, INFINITY};
    for (int i = 0; i < count; i++) {
        const double across = boxes[i].sides[0] - boxes[index].sides[0],
                     up = boxes[i].sides[1] - boxes[index].sides[1];
        if (i != index)
            squares[across > up] = fmin(squares[across > up], across * across + up * up);
    }
    return fmax(squares[0], squares[1]) < INFINITY ? SPACING_WEIGHT * sqrt(squares[0] * squares[1])
                                                   : 0;
}

/* The boxes are in the order of the members. */
static double own_volume(const Members *members, int count, int index)
{
    Box *boxes = members->boxes;
    const Box own = boxes[index];
    boxes[index] = (Box){0};
    const double volume = hypervolume_beyond(&own, boxes, count, members->m, boxes + count);
    boxes[index] = own;
    return volume + (members->m == 2 ? spacing_of(boxes, count, index) : 0);
}

/* Moves all but `kept` of the `count` members to the end. What one adds can only grow when another
 * goes, so it is worked out again only when it seems to be the least. */
static void thin_out(const Members *members, Member *list, int count, int kept)
{
    const Extent extent = extent_of(list, count, members->m);
    double *volumes = members->volumes;
    for (int i = 0; i < count; i++) {
        members->boxes[i] = box_of(&list[i], &extent, members->m);
        volumes[i] = -INFINITY;
        members->is_stale[i] = true;
    }
    for (int k = 0; k < members->m; k++)
        volumes[find_end(list, count, &extent, members->m, k)] = INFINITY;
    while (count > kept) {
        int least = 0;
        for (int i = 1; i < count; i++)
            least = volumes[i] < volumes[least] ? i : least;
        if (members->is_stale[least] && volumes[least] < INFINITY) {
            volumes[least] = own_volume(members, count, least);
            members->is_stale[least] = false;
            continue;
        }
        const Member dropped = list[least];
        list[least] = list[--count];
        list[count] = dropped;
        members->boxes[least] = members->boxes[count];
        volumes[least] = volumes[count];
        memset(members->is_stale, true, (size_t)count);
    }
    sort_members(list, kept);
}

void members_select(Members *members)
{
    Member *list = members->list;
    const int feasible = rank_members(members), size = members->size;
    if (feasible > size && list[size].rank == list[size - 1].rank) {
        int first = size - 1, end = size;
        while (first && list[first - 1].rank == list[size].rank)
            first--;
        while (end < feasible && list[end].rank == list[size].rank)
            end++;
        thin_out(members, list + first, end - first, size - first);
    }
    members->count = (int)smaller(members->count, size);
    members->front_count = 0;
    while (members->front_count < members->count && !list[members->front_count].rank)
        members->front_count++;
}

int members_knee(const Members *members)
{
    if (!members->front_count)
        return 0;
    const Extent extent = extent_of(members->list, members->front_count, members->m);
    int knee = 0, balanced = 0;
    double least_sum = INFINITY, least_worst = INFINITY, sum_at_ends = INFINITY;
    for (int i = 0; i < members->front_count; i++) {
        const double sum = sum_of_shares(&extent, &members->list[i], members->m);
        double worst = 0;
        for (int k = 0; k < members->m; k++)
            worst = fmax(worst, extent_share(&extent, members->list[i].objectives, k));
        knee = sum < least_sum ? i : knee;
        balanced = worst < least_worst ? i : balanced;
        least_sum = fmin(sum, least_sum);
        least_worst = fmin(worst, least_worst);
        sum_at_ends = worst >= 1 ? fmin(sum, sum_at_ends) : sum_at_ends;
    }
    return least_sum < sum_at_ends - LEAST_BULGE ? knee : balanced;
}

void members_serialize(Members *members, Codec *codec)
{
    codec_int(codec, &members->count, members->size);
    for (int i = 0; i < members->count; i++) {
        Member *member = &members->list[i];
        codec_doubles(codec, member->objectives, (size_t)members->m);
        codec_doubles(codec, &member->violation, 1);
        codec_positions(codec, member_position(members, i), (size_t)members->n);
        codec_require(codec, member->violation >= 0 && member->violation < INFINITY);
        for (int k = 0; k < members->m; k++)
            codec_require(codec, isfinite(member->objectives[k]));
    }
    if (codec->is_reading && !codec->is_damaged)
        members_select(members);
}
