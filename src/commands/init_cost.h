/* The cost of a first job, and its variables. */
#ifndef STARLING_COMMANDS_INIT_COST_H
#define STARLING_COMMANDS_INIT_COST_H

#include "commands/init_rows.h"
#include "data/dataset.h"

/* Start from {0}, and free both. */
typedef struct Draft {
    Text variables; /* the items of the JSON list */
    Text code;
} Draft;

void init_plain_cost(Draft *draft);

/* A straight line through two of the offered columns, as a cost for `least_squares`. */
int init_fit_cost(Dataset *rows, const Offer *offer, Draft *draft, starling_error *error);

#endif
