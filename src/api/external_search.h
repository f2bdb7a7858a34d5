/* A search whose cost is the caller's: in ask and tell, or as a function. */
#ifndef STARLING_API_EXTERNAL_SEARCH_H
#define STARLING_API_EXTERNAL_SEARCH_H

#include "api/result.h"
#include "eval/external_evaluator.h"
#include "eval/pool_evaluator.h"

/* Start from {0}. It must not move while it is open. */
typedef struct ExternalSearch {
    starling_problem problem; /* has a pool only if the job has constraints to compile */
    PoolEvaluator compiled;
    Layout layout;
    ExternalEvaluator external;
    Allocations memory; /* its arrays */
    SearchOptions options;
    starling_limits limits;
    Search search; /* which the caller opens */
    Outcome outcome;
} ExternalSearch;

/* Reads the job and opens the evaluator. `function` and `constraints` may be NULL. Close it even if
 * this fails. */
int external_search_open(ExternalSearch *own, const starling_job *job,
                         const starling_function *function, const starling_constraints *constraints,
                         starling_error *error);

void external_search_close(ExternalSearch *own);

#endif
