/* Conversions between the interpreter's values and the library's. */
#ifndef STARLING_MEX_VALUES_H
#define STARLING_MEX_VALUES_H

#include "handles.h"

#include <mex.h>

/* `settings` is a cell array in which each key is followed by its value as JSON. */
int job_apply(starling_job *job, const mxArray *settings, starling_error *error);

/* Gives a job the stop rules in a struct of particleswarm's options. */
int job_limit(starling_job *job, const mxArray *options, starling_error *error);

/* Lends an array to a pool's job. `again` is the same variable, passed a second time. If both have
 * one address, that is the variable's own memory and not a conversion for this call. It is then
 * lent, and the caller must keep the variable until the pool is freed. Otherwise it is copied.
 * `type` is empty for numbers, or as in starling_loan. Text has a column of bytes for each row.
 * Unless `least_rank` is 0, a vector keeps both its axes, and an array with fewer axes than that
 * gets trailing ones of length 1. */
int job_lend(Handle *pool, const mxArray *key, const mxArray *type, int least_rank,
             const mxArray *array, const mxArray *again, starling_error *error);

mxArray *matrix_of(const double *numbers, int64_t rows, int64_t columns);

/* A cell array of the two values, which it takes over. */
mxArray *pair_of(mxArray *first, mxArray *second);

/* A struct of `bestx`, `bestfval`, `iteration`, `stalliterations`, `seconds` and `stop`. `bestx` is
 * empty until a cost has been finite, and `stop` until a stop rule holds. */
mxArray *progress_struct(const starling_progress *progress);

/* A struct of `iteration`, which counts the problems that are done, `problems` and `funccount`. */
mxArray *each_progress_struct(const BackgroundTask *task);

/* A struct of `x`, `cost`, `json` and `arrays`. That cell array has a column for each array of a
 * result with `each`: its name, and a copy of its elements in C order. */
mxArray *result_struct(const starling_result *result);

#endif
