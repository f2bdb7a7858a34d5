/* Puts a problem's columns on the devices at work, as their holdings say. */
#ifndef STARLING_EVAL_REPLICAS_H
#define STARLING_EVAL_REPLICAS_H

#include "eval/problem.h"

/* Takes the memory of the columns that a member lacks. Runs on its thread. */
int replicas_take(Problem *problem, int member, starling_error *error);

/* Fills them from files or from a peer, and tells the programs where they are. */
int replicas_fill(Problem *problem, starling_error *error);

/* Writes the generated columns, unless the problem's own code was the last to write them. */
int replicas_generate(Problem *problem, starling_error *error);

/* What a member has already reserved for the problem's columns. */
int64_t replicas_present_bytes(const Problem *problem, int member);

#endif
