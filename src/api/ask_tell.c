/* Ask and tell: the driver's loop, with the caller evaluating the points between its two halves. */
#include "api/result.h"
#include "job/external_search.h"
#include "search/solvers/multistart.h"

#include <stdlib.h>

struct starling_asker {
    ExternalSearch own;
    starling_progress progress;
    bool has_asked;
};

int starling_asker_open_constrained(const starling_job *job,
                                    const starling_constraints *constraints, starling_asker **asker,
                                    starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    if (!(*asker = calloc(1, sizeof **asker)))
        return NO_MEMORY(error);
    ExternalSearch *own = &(*asker)->own;
    int status = external_search_open(own, job, (ExternalCost){.constraints = constraints}, error);
    if (!status)
        status = search_open(&own->search, &own->external.evaluator, &own->options, (Observer){0},
                             &own->outcome, error);
    own->external.is_searching = !status;
    if (status) {
        starling_asker_close(*asker);
        *asker = NULL;
    }
    return status;
}

int starling_asker_open(const starling_job *job, starling_asker **asker, starling_error *error)
{
    return starling_asker_open_constrained(job, NULL, asker, error);
}

/* Between an ask and its tell the solver cannot be saved, so the latest snapshot is. */
void starling_asker_close(starling_asker *asker)
{
    starling_error ignored;
    if (!asker)
        return;
    if (asker->own.external.is_searching && !asker->own.outcome.stop &&
        asker->own.outcome.evaluations && !asker->has_asked)
        checkpoint_take_last(&asker->own.search.checkpoint, &ignored);
    checkpoint_save(&asker->own.search.checkpoint, &ignored);
    external_search_close(&asker->own);
    free(asker);
}

/* Takes the reply to the latest ask, and ends the search if it has stopped or failed. */
static int collect(starling_asker *asker, starling_error *error)
{
    const int status = search_collect(&asker->own.search, error);
    asker->has_asked = false;
    return status || asker->own.outcome.stop ? search_finish(&asker->own.search, status, error) : 0;
}

int starling_ask(starling_asker *asker, const double **points, int64_t *count,
                 starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *points = asker->own.external.points;
    *count = 0;
    if (asker->own.outcome.stop)
        return 0;
    if (!asker->has_asked && search_submit(&asker->own.search, error)) {
        asker->own.outcome.stop = asker->own.external.is_interrupted ? "interrupted" : "error";
        return error->status;
    }
    asker->has_asked = true;
    *count = asker->own.search.request.count;
    return *count ? 0 : collect(asker, error);
}

int starling_tell(starling_asker *asker, const double *costs, const double *violations,
                  starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    if (!asker->has_asked)
        return BAD_INPUT(error, "starling_tell must follow a starling_ask that gave points");
    external_evaluator_answer(&asker->own.external, costs, violations);
    return collect(asker, error);
}

const starling_progress *starling_asker_progress(starling_asker *asker)
{
    asker->progress = search_progress(&asker->own.search);
    return &asker->progress;
}

int starling_asker_bests(starling_asker *asker, double *points, double *costs, int64_t *count,
                         starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *count = 0;
    if (asker->has_asked || !asker->own.outcome.evaluations)
        return BAD_INPUT(error, "starling_asker_bests must follow a starling_tell");
    *count = points ? multistart_personal_bests(asker->own.search.solver, points, costs)
                    : batch_size(&asker->own.options);
    return 0;
}

int starling_asker_result(const starling_asker *asker, starling_result **result,
                          starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *result = NULL;
    if (!asker->own.outcome.evaluations)
        return BAD_INPUT(error, "there is no result before the first starling_tell");
    Outcome outcome = asker->own.outcome;
    outcome.stop = outcome.stop ? outcome.stop : "interrupted";
    outcome.runs = NULL;
    outcome.memory = (Allocations){0};
    int status = search_summarize(&asker->own.search, &outcome, error);
    if (!status)
        status = result_make(&(Ending){NULL, &asker->own.problem.cost.cost, &asker->own.layout,
                                       &asker->own.options, .outcome = &outcome},
                             result, error);
    allocations_free(&outcome.memory);
    return status;
}
