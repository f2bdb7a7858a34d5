/* The histograms and maps that the report draws of `each`. Their size has a bound, however many
 * problems there are. */
#ifndef STARLING_JOB_RESULT_EACH_PLOTS_H
#define STARLING_JOB_RESULT_EACH_PLOTS_H

#include "base/json.h"
#include "job/result/each/solved_values.h"

/* Adds `plots` to `each`, and `map` if two axes of the problems are longer than 1. It overwrites
 * the values of `solved`. */
int each_add_plots(cJSON *each, const Cost *cost, const Groups *groups, SolvedValues *solved,
                   starling_error *error);

#endif
