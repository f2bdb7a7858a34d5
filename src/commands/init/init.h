/* The `rows` of a first job for a data file. */
#ifndef STARLING_COMMANDS_INIT_INIT_H
#define STARLING_COMMANDS_INIT_INIT_H

#include "base/text.h"
#include "data/dataset.h"

enum { MOST_INIT_COLUMNS = 32, INIT_NAME_BYTES = 64 };

/* Start from {0}, and free `json`. */
typedef struct InitRows {
    Text json;                                      /* the value of "rows" */
    char names[MOST_INIT_COLUMNS][INIT_NAME_BYTES]; /* each is fit for a field of Row */
    int count;
    bool is_slow; /* looking at the numbers could mean unpacking a large array */
} InitRows;

/* Opens `path`, which the job is to call `written`. */
int init_rows(const char *path, const char *job_path, InitRows *chosen, starling_error *error);

/* Start from {0}, and free both. */
typedef struct InitCost {
    Text variables; /* the items of the JSON list */
    Text code;
} InitCost;

void init_plain_cost(InitCost *cost);

/* A straight line through two of the offered columns, as a cost for `least_squares`. */
int init_fit_cost(Dataset *rows, const InitRows *chosen, InitCost *cost, starling_error *error);

#endif
