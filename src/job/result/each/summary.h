/* The member `each` of a result, and the warnings on its problems. */
#ifndef STARLING_JOB_RESULT_EACH_SUMMARY_H
#define STARLING_JOB_RESULT_EACH_SUMMARY_H

#include "job/result/result.h"

/* Up to so many, the JSON lists every problem. */
enum { MOST_LISTED_PROBLEMS = 1000 };

/* By EachStatus. */
extern const char *const EACH_STATUS_NAMES[EACH_STATUSES];

/* Adds `each` to `root`. */
int each_describe(const Ending *ending, cJSON *root, starling_error *error);

/* Adds to `item` one problem's `index`, any `group`, and its status, cost and variables. */
void each_describe_problem(cJSON *item, const Cost *cost, const EachArrays *arrays,
                           int64_t problem);

/* Appends a line for each kind of doubt or failure. */
void each_warn(const Ending *ending, Text *warnings);

/* Fails with STARLING_NO_SOLUTION if problems were searched and none was solved. */
int each_check_solved(const EachArrays *arrays, starling_error *error);

#endif
