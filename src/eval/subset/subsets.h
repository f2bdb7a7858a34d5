/* Subsets of the rows. Every active device has a whole copy of each, wherever the rows themselves
 * are, so that any one device can evaluate a point on it. */
#ifndef STARLING_EVAL_SUBSET_SUBSETS_H
#define STARLING_EVAL_SUBSET_SUBSETS_H

#include "eval/subset/row_lists.h"
#include "eval/subset/strata.h"

/* One subset on one device. */
typedef struct SubsetBuffers {
    RowCopy copy;
    long long *band_ends; /* these two as in StarlingView */
    double *band_weights;
    const double *host_weights; /* the same again, which the problem owns */
} SubsetBuffers;

/* What a problem knows of its subsets. */
typedef struct Subsets {
    Population population;                  /* all zeros until it is first needed */
    uint64_t copied[ROW_SETS][MOST_STRATA]; /* a hash of what each stratum's place holds */
    double weights[ROW_SETS][STARLING_MOST_BANDS * MOST_TOTALS];
} Subsets;

/* Whether the program's workload gets subsets. */
bool subsets_are_wanted(const Program *program);

/* Takes the part's memory, which depends on the workload. */
void subsets_take_memory(Program *program);

/* Forgets the subsets and frees the lists. Call it when the rows or the programs' memory change. */
void subsets_forget(Subsets *subsets);

/* Makes a subset anew, on every rank. */
int subsets_draw(Problem *problem, const SubsetPlan *plan, SubsetFacts *facts,
                 starling_error *error);

/* Answers the query, on every rank. A subset has been drawn. It is in influence.c. */
int subsets_find_rows(Problem *problem, RowQuery *query, starling_error *error);

/* The same for this query. It is in changes.c. */
int subsets_measure_changes(Problem *problem, const ChangeQuery *query, starling_error *error);

#endif
