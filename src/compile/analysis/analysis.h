/* What can be told of a cost's generated code without a compiler. */
#ifndef STARLING_COMPILE_ANALYSIS_ANALYSIS_H
#define STARLING_COMPILE_ANALYSIS_ANALYSIS_H

#include "compile/analysis/preprocessor.h"
#include "compile/source.h"

/* Runs the two analyses below on `generated`, which is complete otherwise. */
int analysis_run(const Cost *cost, GeneratedSource *generated, starling_error *error);

/* Finds the operations on integers that would give another value in reals. One with a constant that
 * the job wrote as a real, such as 2.0, is done in reals, in `generated->promoted_code`, unless C
 * needs an integer there or one is plainly meant. `generated->warnings` gets a line where that is
 * in doubt, and for any other quotient that is used as a real. It also sets
 * `generated->converted_data`. */
int integers_analyse(const Cost *cost, const Preprocessed *code, GeneratedSource *generated,
                     starling_error *error);

/* Refuses a table that interp1 takes as its knots, if they neither rise nor fall. Sets
 * `generated->knots_may_fall` unless all the knots are tables that rise. */
int knots_check(const Cost *cost, const Preprocessed *code, GeneratedSource *generated,
                starling_error *error);

#endif
