/* A search whose cost no device evaluates: the caller's, or a command's. */
#ifndef STARLING_JOB_EXTERNAL_SEARCH_H
#define STARLING_JOB_EXTERNAL_SEARCH_H

#include "eval/calls/arguments.h"
#include "eval/function_evaluator.h"
#include "eval/pool_evaluator.h"
#include "job/problem.h"

/* Who evaluates the cost. At most one of the first three is set, and for ask and tell none. */
typedef struct ExternalCost {
    const starling_function *function;
    const starling_calls *calls;
    bool is_command;
    const starling_constraints *constraints; /* or NULL */
    Cluster *cluster;                        /* NULL for a process on its own */
    Listener listener;
} ExternalCost;

/* Start from {0}. It must not move while it is open. */
typedef struct ExternalSearch {
    starling_problem problem; /* has a pool only if the job has constraints to compile */
    PoolEvaluator compiled;
    Layout layout;
    ExternalEvaluator external;
    FunctionEvaluator called; /* around that one, unless it is for ask and tell */
    CommandLine command;
    Text warnings;
    Allocations memory; /* their arrays */
    SearchOptions options;
    starling_limits limits;
    Search search; /* which the caller opens */
    Outcome outcome;
} ExternalSearch;

static inline bool job_has_command(const starling_job *job)
{
    return json_at(job->root, "cost.command");
}

/* Reads the job and opens the evaluator. It starts no call. Close it even if this fails. */
int external_search_open(ExternalSearch *own, const starling_job *job, ExternalCost cost,
                         starling_error *error);

void external_search_close(ExternalSearch *own);

#endif
