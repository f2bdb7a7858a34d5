/* The JSON of a search's result. Its parts are in the files of this folder. */
#ifndef STARLING_JOB_RESULT_RESULT_H
#define STARLING_JOB_RESULT_RESULT_H

#include "job/problem.h"
#include "job/result/each/arrays.h"

/* A search that has evaluated something, and has ended or been paused. */
typedef struct Ending {
    const starling_job *job; /* NULL where the caller evaluated the points */
    const Cost *cost;
    const Layout *layout;
    const SearchOptions *options;
    const Outcome *outcome;
    const starling_problem *problem; /* NULL unless its devices evaluated them */
    const starling_error *failure;   /* NULL if there was none */
    const EachArrays *arrays;        /* of `each`, or NULL */
    const double *residuals;         /* of the caller's function at the best point, or NULL */
    const CallQueue *calls;          /* of a slow cost, or NULL */
} Ending;

/* Adds the whole result to `root`. Every rank takes part. If only the sample of a fit is left out,
 * for lack of memory, it sets `*lacks_fit` and succeeds. */
int result_describe(const Ending *ending, cJSON *root, bool *lacks_fit, starling_error *error);

/* Adds under `key` an object with each variable's part of `values`, which has `each` numbers for a
 * coordinate. */
void result_add_by_variable(cJSON *parent, const char *key, const Cost *cost, const double *values,
                            int each);

/* Adds what the devices did: times, placement, and each device's share. Every rank takes part. */
int result_add_work(const Problem *problem, const Outcome *outcome, cJSON *root,
                    starling_error *error);

/* Adds the outcome's warnings, and those on its best point, to those that `root` has. */
void result_add_warnings(cJSON *root, const Ending *ending);

/* Appends to `warnings` a line for each doubt about the best point. */
void result_warn_of_best(const Ending *ending, Text *warnings);

/* " (min)" or " (max)" if coordinate `d`, of `variable`, is on that bound at `value`. Else NULL. */
const char *result_bound_note(const Ending *ending, const Variable *variable, int d, double value);

/* Adds `front` to `root`, and its knee's objectives to `best`. */
void result_add_front(cJSON *root, cJSON *best, const Cost *cost, const Outcome *outcome);

/* Writes the front as a CSV file. */
int result_write_front(const Cost *cost, const Front *front, const char *path,
                       starling_error *error);

/* Adds `trace`, the convergence that the report draws. */
int result_add_trace(cJSON *root, const Cost *cost, const Outcome *outcome, starling_error *error);

/* Adds the errors, the covariance and any intervals to a result's `best`, and the profiles to its
 * `root`. */
int result_add_uncertainty(cJSON *root, cJSON *best, const Cost *cost, const SearchOptions *options,
                           const Outcome *outcome, starling_error *error);

#endif
