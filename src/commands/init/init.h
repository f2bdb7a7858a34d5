/* The parts of `starling init`: rows.c chooses columns of a data file, survey.c looks at those of a
 * text table, cost.c writes a cost for them, and init.c writes the files. */
#ifndef STARLING_COMMANDS_INIT_INIT_H
#define STARLING_COMMANDS_INIT_INIT_H

#include "base/text.h"
#include "data/dataset.h"
#include "data/text/table.h"

#include <math.h>

enum { MOST_INIT_COLUMNS = 32, INIT_NAME_BYTES = 64 };

/* What a column's numbers are like. Start from {INFINITY, -INFINITY}. */
typedef struct InitRange {
    double least, most; /* of the finite ones */
    bool has_missing, has_infinity;
} InitRange;

/* Widens `range` by `value`, which is NaN if it is missing. */
static inline void init_range_add(InitRange *range, double value)
{
    range->has_missing |= isnan(value);
    range->has_infinity |= isinf(value);
    range->least = isfinite(value) ? fmin(range->least, value) : range->least;
    range->most = isfinite(value) ? fmax(range->most, value) : range->most;
}

/* A column of the first fit. */
typedef struct InitOperand {
    int place; /* among the chosen columns, or -1 for none */
    InitRange range;
} InitOperand;

/* The columns that the new job uses. Start from {0}, and free `json`. */
typedef struct InitRows {
    Text json;                                      /* the value of "rows" */
    char names[MOST_INIT_COLUMNS][INIT_NAME_BYTES]; /* each is fit for a field of Row */
    int count;
    bool is_slow;            /* looking at the numbers could mean unpacking a large array */
    bool is_surveyed;        /* they are a text table's, and the next two members are set */
    InitOperand operands[2]; /* the input, and what is measured */
    const char *time_unit;   /* for dates */
} InitRows;

/* Chooses columns of the data file at `path`. `job_path` is that file's path as the job is to write
 * it. */
int init_rows(const char *path, const char *job_path, InitRows *chosen, starling_error *error);

/* Chooses the operands among the `chosen` columns, which are `columns` of `table`. Fails if none
 * can be read. */
int init_survey_table(Table *table, const int *columns, InitRows *chosen, starling_error *error);

/* The new job's variables and cost file. Start from {0}, and free both texts. */
typedef struct InitCost {
    Text variables; /* the items of the JSON list */
    Text code;
    bool skips_missing; /* the job needs "missing": "skip" */
} InitCost;

/* Writes a small `cost` without rows, for `init` without a data file. */
void init_plain_cost(InitCost *cost);

/* Writes a `cost` for `least_squares`: a straight line through two of the `chosen` columns of
 * `rows`, with bounds that suit their values. */
int init_fit_cost(Dataset *rows, const InitRows *chosen, InitCost *cost, starling_error *error);

#endif
