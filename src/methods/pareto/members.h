/* The population of a search with several objectives, and who survives in it.
 *
 * Feasible members are ranked by non-dominated sorting, and the others after them by violation. Of
 * the rank for which there is not room, those that add least to its hypervolume go, one at a time,
 * as in SMS-EMOA (Beume, Naujoks and Emmerich, 2007). */
#ifndef STARLING_METHODS_PARETO_MEMBERS_H
#define STARLING_METHODS_PARETO_MEMBERS_H

#include "methods/pareto/hypervolume.h"
#include "model/codec.h"

typedef struct Member {
    double objectives[MOST_OBJECTIVES]; /* 0 beyond the cost's own */
    double violation;
    int slot;   /* of its position */
    int rank;   /* 0 on the front */
    int age;    /* its place before the latest selection, which parts two that are equal */
    int origin; /* the caller's to use */
} Member;

/* The corners of some members' objectives. */
typedef struct Extent {
    double least[MOST_OBJECTIVES], range[MOST_OBJECTIVES]; /* a range is never 0 */
} Extent;

typedef struct Members {
    int n, m; /* coordinates and objectives */
    int size; /* that survive; there is room for twice as many */
    int count;
    int front_count; /* the first so many, in the order of their first objectives */
    Member *list;
    double *positions; /* by slot */
    Box *boxes;        /* scratch, as are the next two */
    double *volumes;
    bool *is_stale;
} Members;

Members members_open(int n, int m, int size, Allocations *memory);

static inline double *member_position(const Members *members, int index)
{
    return members->positions + (ptrdiff_t)members->list[index].slot * members->n;
}

/* Adds a member whose objectives are finite. There must be room. */
void members_add(Members *members, const double *position, const double *objectives,
                 double violation, int origin);

/* Keeps the best `size`, in the order of their ranks. */
void members_select(Members *members);

/* Of at least one member. */
Extent extent_of(const Member *list, int count, int m);

/* Objective `k` from 0 to 1 within the extent. */
static inline double extent_share(const Extent *extent, const double *objectives, int k)
{
    return (objectives[k] - extent->least[k]) / extent->range[k];
}

/* The hypervolume of `count` members, at most `size`, relative to an extent. */
double members_hypervolume(const Members *members, const Member *list, int count,
                           const Extent *extent);

/* The index of the front's knee: the member with the least sum of shares in the front's extent. If
 * that is hardly less than at its edges, the front does not bulge towards the ideal point, and the
 * member whose worst share is least stands in. With no front it is 0. */
int members_knee(const Members *members);

void members_serialize(Members *members, Codec *codec);

#endif
