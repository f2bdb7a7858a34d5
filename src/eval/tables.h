/* A problem's tables on its devices. Each device has every table whole, and keeps it for later
 * problems that name the same source. CPU devices share theirs. */
#ifndef STARLING_EVAL_TABLES_H
#define STARLING_EVAL_TABLES_H

#include "eval/problem.h"

/* Whether every member can list this problem's tables beside those that it has. */
bool tables_can_be_listed(const Problem *problem);

/* What a member holds of them already, as its driver rounds it. */
int64_t tables_present_bytes(const Problem *problem, int member);

/* On the member's thread. */
int tables_take(Problem *problem, int member, starling_error *error);

/* How many devices have yet to load a table, and the load itself. */
int tables_count_missing(const Problem *problem, int table);
int tables_load(Problem *problem, int table, starling_error *error);

/* Tells the programs where the tables are. */
int tables_bind(Problem *problem, starling_error *error);

#endif
