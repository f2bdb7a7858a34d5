/* A whole search of a function that the caller supplies. */
#include "api/external_search.h"
#include "eval/function_evaluator.h"

#include <stdlib.h>

enum { MOST_RESIDUALS = 100000000 };

/* A function that ends the search is not called again, so that result has no uncertainty. */
static int search(ExternalSearch *own, const starling_function *function, Listener listener,
                  starling_result **result, starling_error *error)
{
    FunctionEvaluator called;
    Outcome *outcome = &own->outcome;
    TRY(function_evaluator_open(&called, &own->external, *function, listener,
                                batch_size(&own->options), &own->memory, error));
    own->external.is_searching = true;
    int status =
        search_run(&called.evaluator, &own->options,
                   (Observer){.progress = listener.function, .progress_context = listener.context},
                   outcome, error);
    const double *residuals = NULL;
    if (!status && function->residuals && outcome->best.cost < INFINITY)
        status = function_evaluator_residuals(&called, outcome->point, &residuals, error);
    if (status && own->external.is_interrupted) {
        outcome->stop = "interrupted";
        residuals = NULL;
        status = outcome->evaluations ? 0 : status;
    }
    const Ending ending = {
        NULL,    &own->problem.cost.cost,          &own->layout,          &own->options,
        outcome, .failure = status ? error : NULL, .residuals = residuals};
    starling_error later;
    const int made =
        outcome->evaluations ? result_make(&ending, result, status ? &later : error) : 0;
    return status ? status : made;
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
    ExternalSearch *own = calloc(1, sizeof *own);
    if (!own)
        return NO_MEMORY(error);
    int status = external_search_open(own, job, function, constraints, error);
    if (!status)
        status = search(own, function, (Listener){progress, context}, result, error);
    external_search_close(own);
    free(own);
    return status;
}
