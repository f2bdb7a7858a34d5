/* The header of a table of points: the history, or a Pareto front. Each function appends to it. */
#ifndef STARLING_SEARCH_CSV_HEADER_H
#define STARLING_SEARCH_CSV_HEADER_H

#include "base/text.h"
#include "model/cost.h"

/* A variable keeps its name, so a column with the same one gets "search." before it. */
void csv_add_column(const Cost *cost, const char *name, Text *header);

/* `cost`, or with several objectives `cost_1`, `cost_2` and so on. */
void csv_add_cost_columns(const Cost *cost, Text *header);

/* These come last, and end the line. */
void csv_add_variable_columns(const Cost *cost, Text *header);

#endif
