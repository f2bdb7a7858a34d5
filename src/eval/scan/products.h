/* A program's part for a term that is rewritten around its sums of products. */
#ifndef STARLING_EVAL_SCAN_PRODUCTS_H
#define STARLING_EVAL_SCAN_PRODUCTS_H

#include "eval/problem.h"

/* Takes the part's memory that depends on the data. */
void products_take_memory(Program *program);

/* Takes the part's memory that depends on the capacity. */
void products_take_scratch(Program *program);

/* What speaks against the rewritten term, and in the last two only against the tensor cores. */
typedef struct ProductFaults {
    bool differs; /* from the written one, by more than rounding */
    bool magnifies_rounding;
    bool may_tie; /* it has thresholds, and some rows' sums are exact in plain arithmetic */
} ProductFaults;

/* Runs the written term and the rewritten one on some rows of every band, at a few random points.
 * Every rank takes part, and gets the same `faults`, which start as {0}. */
int products_compare(Problem *problem, ProductFaults *faults, starling_error *error);

#endif
