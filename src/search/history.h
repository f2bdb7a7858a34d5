/* The CSV file of a search: a row for each iteration, with the best point so far. */
#ifndef STARLING_SEARCH_HISTORY_H
#define STARLING_SEARCH_HISTORY_H

#include "model/cost.h"
#include "search/outcome.h"

#include <stdio.h>

typedef struct History {
    FILE *file; /* NULL if there is no history */
    const char *path;
    const Cost *cost;
    Score score; /* of `point_text` */
    Text point_text;
    int failure; /* the errno of the first write that failed */
    bool has_warned;
} History;

/* `path` may be NULL. A search that has resumed keeps the rows up to its iteration, and is warned
 * if some are missing. Close the history even if this fails. */
int history_open(History *history, const char *path, const Cost *cost, Outcome *outcome,
                 starling_error *error);

/* Adds the row of the outcome's iteration. */
void history_add(History *history, const Outcome *outcome);

/* Hands the rows to the system. A write that fails does not end the search: it adds a line to
 * `warnings` here, and makes history_close fail. */
void history_flush(History *history, Text *warnings);

/* Waits until the rows are on the disk. */
void history_sync(History *history);

int history_close(History *history, starling_error *error);

#endif
