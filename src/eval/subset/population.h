/* What the strata of subsets are drawn from: all the rows, and lists of some. */
#ifndef STARLING_EVAL_SUBSET_POPULATION_H
#define STARLING_EVAL_SUBSET_POPULATION_H

#include "eval/row_subset.h"

typedef struct Problem Problem;

/* For some totals, all the rows of some kind or a random share of them, rising. */
typedef struct TotalRows {
    int64_t *entries; /* holds the lists */
    const int64_t *lists[MOST_TOTALS];
    int64_t counts[MOST_TOTALS];
    double sizes[MOST_TOTALS]; /* about so many are of that kind */
} TotalRows;

/* Start from {0}. */
typedef struct Population {
    const Cost *cost;
    const Layout *layout;
    int total_count;
    int64_t rows, capacity;
    double sizes[MOST_TOTALS]; /* the rows that each total selects */
    TotalRows selected;        /* of each total that is its own leader */
    TotalRows focused;         /* of each that has a focus: those at or near its end, at a point */
    uint64_t focus_hash;       /* of that point; 0 for none */
} Population;

/* Of a total that selects few of the rows, the first with its `where`. Otherwise -1. */
int population_leader(const Population *population, int total);

/* Whether the total hangs on a few rows at one end of its values. */
bool population_is_tail(const Population *population, int total);

/* Whether it is the mean of too many rows at one end to pin them, which yet are a small share. */
bool population_can_focus(const Population *population, int total);

/* These two may read all the rows, and every rank takes part. The second follows the first, and
 * with `point` NULL leaves no focus. */
int population_list(Problem *problem, Population *population, starling_error *error);
int population_focus(Problem *problem, Population *population, const void *point,
                     starling_error *error);

void population_free(Population *population);

/* For qsort. */
int compare_rows(const void *a, const void *b);

#endif
