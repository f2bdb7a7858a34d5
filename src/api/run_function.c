/* A whole search of a cost that the library calls: the caller's function, or a command. */
#include "api/result.h"
#include "api/run.h"

#include <stdlib.h>

enum { MOST_RESIDUALS = 100000000 };

static bool is_abandoned(const ExternalSearch *own)
{
    const CallQueue *calls = own->called.evaluator.calls;
    return calls && call_queue_is_abandoned(calls);
}

/* A function that ends the search is not called again, so that result has no uncertainty. */
static int search(ExternalSearch *own, Listener listener, const double **residuals,
                  starling_error *error)
{
    Outcome *outcome = &own->outcome;
    const Observer observer = {.progress = listener.function, .progress_context = listener.context};
    int status =
        search_open(&own->search, &own->called.evaluator, &own->options, observer, outcome, error);
    status = search_complete(&own->search, status, error);
    if (!status && own->problem.cost.cost.residuals && outcome->best.cost < INFINITY)
        status = function_evaluator_residuals(&own->called, outcome->point, residuals, error);
    if (status || is_abandoned(own))
        *residuals = NULL;
    if (status && own->external.is_interrupted) {
        outcome->stop = "interrupted";
        status = outcome->evaluations ? 0 : status;
    }
    if (!status && !outcome->evaluations)
        return FAIL(error, STARLING_NO_RESOURCE, "stopped before any call of the cost had ended");
    return status;
}

static int search_and_describe(ExternalSearch *own, const starling_job *job, ExternalCost cost,
                               starling_result **result, starling_error *error)
{
    Evaluator *evaluator = &own->called.evaluator;
    const double *residuals = NULL;
    TRY(run_align_ranks(job, evaluator->cluster, 0, &own->options, error));
    int status =
        cluster_agree(evaluator->cluster, search(own, cost.listener, &residuals, error), error);
    if (evaluator->calls)
        call_queue_cancel(evaluator->calls);
    command_line_warn_of_changes(&own->command, &own->outcome.warnings);
    const Ending ending = {cost.is_command ? job : NULL,
                           evaluator->cost,
                           &own->layout,
                           &own->options,
                           &own->outcome,
                           .failure = status ? error : NULL,
                           .residuals = residuals,
                           .calls = evaluator->calls};
    starling_error later;
    const int made =
        own->outcome.evaluations ? result_make(&ending, result, status ? &later : error) : 0;
    return status ? status : made;
}

int run_external(const starling_job *job, ExternalCost cost, starling_result **result,
                 starling_error *error)
{
    ExternalSearch *own = calloc(1, sizeof *own);
    if (!own)
        return NO_MEMORY(error);
    int status = external_search_open(own, job, cost, error);
    if (!status)
        status = search_and_describe(own, job, cost, result, error);
    external_search_close(own);
    free(own);
    return status;
}

int starling_run_function(const starling_job *job, const starling_function *function,
                          const starling_constraints *constraints,
                          starling_progress_function progress, void *context,
                          starling_result **result, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *result = NULL;
    if (!function || !function->evaluate || function->residuals < 0 ||
        function->residuals > MOST_RESIDUALS)
        return BAD_INPUT(error, "a function needs `evaluate`, and from 0 to %d residuals",
                         MOST_RESIDUALS);
    return run_external(
        job, (ExternalCost){function, .constraints = constraints, .listener = {progress, context}},
        result, error);
}

int starling_run_calls(const starling_job *job, const starling_calls *calls,
                       const starling_constraints *constraints, starling_progress_function progress,
                       void *context, starling_result **result, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *result = NULL;
    if (!calls || !calls->start || !calls->wait || !calls->cancel || calls->residuals < 0 ||
        calls->residuals > MOST_RESIDUALS)
        return BAD_INPUT(error, "calls need `start`, `wait`, `cancel`, and from 0 to %d residuals",
                         MOST_RESIDUALS);
    return run_external(
        job,
        (ExternalCost){.calls = calls, .constraints = constraints, .listener = {progress, context}},
        result, error);
}
