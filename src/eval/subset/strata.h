/* Chooses the rows of a subset, and their weights. It touches no device.
 *
 * Each total has one stratum, which is a sample of its rows: one row at random from each of as many
 * equal parts of them, which suits sorted data. Totals that select much of the data share a sample
 * of all the rows. In the large subset, a total with a focus has a sample of that. The pinned rows
 * are one more stratum, the last, and are in no other. */
#ifndef STARLING_EVAL_SUBSET_STRATA_H
#define STARLING_EVAL_SUBSET_STRATA_H

#include "eval/subset/population.h"

enum { MOST_STRATA = MOST_TOTALS + 2 };

typedef struct Stratum {
    int64_t place, count; /* within the subset */
} Stratum;

typedef struct Strata {
    int count, bands;
    int64_t band_rows;
    Stratum list[MOST_STRATA];
    int of_total[MOST_TOTALS];
    bool is_focused[MOST_TOTALS];
    int64_t *rows; /* by place, and rising within a stratum */
} Strata;

/* The most places that the strata of a subset take. */
int64_t strata_most_places(const Cost *cost, const Layout *layout, int64_t capacity);

/* Free the strata's rows, even if this fails. */
int strata_draw(const Population *population, const SubsetPlan *plan, Strata *strata,
                starling_error *error);

/* Writes the `ends` of the bands. */
void strata_ends(const Strata *strata, long long *ends);

/* Takes the `counts` of the rows that each total selects, by stratum and total. Writes the
 * `weights` by band and total, and the totals' `values`. */
SubsetFacts strata_weigh(const Population *population, const Strata *strata,
                         const double (*counts)[MOST_TOTALS], double *weights, TotalValues *values);

#endif
