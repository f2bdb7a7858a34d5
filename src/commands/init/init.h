/* The parts of `starling init`: rows.c chooses columns of a data file, cost.c writes a cost for
 * them, and init.c writes the files. */
#ifndef STARLING_COMMANDS_INIT_INIT_H
#define STARLING_COMMANDS_INIT_INIT_H

#include "base/text.h"
#include "data/dataset.h"

enum { MOST_INIT_COLUMNS = 32, INIT_NAME_BYTES = 64 };

/* The columns that the new job uses. Start from {0}, and free `json`. */
typedef struct InitRows {
    Text json;                                      /* the value of "rows" */
    char names[MOST_INIT_COLUMNS][INIT_NAME_BYTES]; /* each is fit for a field of Row */
    int count;
    bool is_slow; /* looking at the numbers could mean unpacking a large array */
} InitRows;

/* Chooses columns of the data file at `path`. `job_path` is that file's path as the job is to write
 * it. */
int init_rows(const char *path, const char *job_path, InitRows *chosen, starling_error *error);

/* The new job's variables and cost file. Start from {0}, and free both texts. */
typedef struct InitCost {
    Text variables; /* the items of the JSON list */
    Text code;
} InitCost;

/* Writes a small `cost` without rows, for `init` without a data file. */
void init_plain_cost(InitCost *cost);

/* Writes a `cost` for `least_squares`: a straight line through two of the `chosen` columns of
 * `rows`, with bounds that suit their values. */
int init_fit_cost(Dataset *rows, const InitRows *chosen, InitCost *cost, starling_error *error);

#endif
