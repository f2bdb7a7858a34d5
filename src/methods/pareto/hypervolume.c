#include "methods/pareto/hypervolume.h"

static double volume_of(const Box *box, int m)
{
    double volume = 1;
    for (int k = 0; k < m; k++)
        volume *= box->sides[k];
    return volume;
}

static bool holds(const Box *outer, const Box *inner, int m)
{
    bool does = true;
    for (int k = 0; k < m; k++)
        does &= outer->sides[k] >= inner->sides[k];
    return does;
}

/* Drops the boxes that lie within another, and returns how many are left. The largest holds the
 * most others, so each is taken in that order. */
static int keep_outer(Box *boxes, int count, int m)
{
    for (int kept = 0; kept < count; kept++) {
        int largest = kept, left = kept + 1;
        double most = 0;
        for (int i = kept; i < count; i++) {
            const double volume = volume_of(&boxes[i], m);
            largest = volume > most ? i : largest;
            most = volume > most ? volume : most;
        }
        if (most == 0)
            return kept;
        const Box outer = boxes[largest];
        boxes[largest] = boxes[kept];
        boxes[kept] = outer;
        for (int i = kept + 1; i < count; i++) {
            const bool is_inner = holds(&outer, &boxes[i], m);
            boxes[left] = boxes[i];
            left += !is_inner;
        }
        count = left;
    }
    return count;
}

double hypervolume_beyond(const Box *box, const Box *others, int count, int m, Box *scratch)
{
    for (int i = 0; i < count; i++)
        for (int k = 0; k < m; k++)
            scratch[i].sides[k] =
                others[i].sides[k] < box->sides[k] ? others[i].sides[k] : box->sides[k];
    const int outer = keep_outer(scratch, count, m);
    return volume_of(box, m) - hypervolume_of(scratch, outer, m, scratch + outer);
}

/* In the order of their last sides, each box adds a slab beyond those before it. */
double hypervolume_of(Box *boxes, int count, int m, Box *scratch)
{
    for (int i = 1; i < count; i++) {
        const Box box = boxes[i];
        int place = i;
        for (; place && boxes[place - 1].sides[m - 1] < box.sides[m - 1]; place--)
            boxes[place] = boxes[place - 1];
        boxes[place] = box;
    }
    double volume = 0, widest = 0;
    for (int i = 0; i < count; i++) {
        const double width = boxes[i].sides[0];
        const double base = m > 2 ? hypervolume_beyond(&boxes[i], boxes, i, m - 1, scratch)
                            : width > widest ? width - widest
                                             : 0;
        widest = width > widest ? width : widest;
        volume += base * boxes[i].sides[m - 1];
    }
    return volume;
}
