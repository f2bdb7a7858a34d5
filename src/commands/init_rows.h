/* The `rows` of a first job for a data file. */
#ifndef STARLING_COMMANDS_INIT_ROWS_H
#define STARLING_COMMANDS_INIT_ROWS_H

#include "base/text.h"
#include "data/dataset.h"

enum { MOST_OFFERED = 32, OFFERED_NAME_BYTES = 64 };

/* Start from {0}, and free `json`. */
typedef struct Offer {
    Text json;                                    /* the value of "rows" */
    char names[MOST_OFFERED][OFFERED_NAME_BYTES]; /* each is fit for a field of Row */
    int count;
    bool is_slow; /* looking at the numbers could mean unpacking a large array */
} Offer;

/* Opens `path`, which the job is to call `written`. */
int init_rows(const char *path, const char *written, Offer *offer, starling_error *error);

/* Start from {0}, and free both. */
typedef struct Draft {
    Text variables; /* the items of the JSON list */
    Text code;
} Draft;

void init_plain_cost(Draft *draft);

/* A straight line through two of the offered columns, as a cost for `least_squares`. */
int init_fit_cost(Dataset *rows, const Offer *offer, Draft *draft, starling_error *error);

#endif
