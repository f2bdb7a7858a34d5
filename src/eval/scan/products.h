/* A program's part for a term that is rewritten around its sums of products. */
#ifndef STARLING_EVAL_SCAN_PRODUCTS_H
#define STARLING_EVAL_SCAN_PRODUCTS_H

#include "eval/problem.h"

/* Takes the part's memory that depends on the data. */
void products_take_memory(Program *program);

/* Takes the part's memory that depends on the capacity. */
void products_take_scratch(Program *program);

/* Runs the written term and the rewritten one on some rows of every band, at a few random points.
 * Sets `*differ` if they do by more than rounding. Every rank takes part, and gets the same answer.
 */
int products_compare(Problem *problem, bool *differ, starling_error *error);

#endif
