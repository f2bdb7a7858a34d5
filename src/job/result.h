#ifndef STARLING_JOB_RESULT_H
#define STARLING_JOB_RESULT_H

#include "job/problem.h"

/* A search that has evaluated something. */
typedef struct Ending {
    const starling_job *job;
    const starling_problem *problem;
    const SearchOptions *options;
    const Outcome *outcome;
    const starling_error *failure; /* NULL if there was none */
} Ending;

/* Makes the result and writes `output.report`. Every rank takes part. It may give a result and
 * still fail: with STARLING_NO_SOLUTION, or for the report. */
int result_of_search(const Ending *ending, starling_result **result, starling_error *error);

/* The same where the caller evaluated the points. */
int result_make(const Cost *cost, const Layout *layout, const SearchOptions *options,
                const Outcome *outcome, starling_result **result, starling_error *error);

int result_add_work(const Problem *problem, const Outcome *outcome, cJSON *root,
                    starling_error *error);
void result_add_warnings(cJSON *root, const Outcome *outcome);
int result_add_trace(cJSON *root, const Cost *cost, const Outcome *outcome, starling_error *error);

#endif
