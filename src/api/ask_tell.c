/* Ask and tell: the driver's loop, with the caller evaluating the points between its two halves. */
#include "api/result.h"
#include "eval/external_evaluator.h"
#include "eval/pool_evaluator.h"
#include "search/solvers/multistart.h"

#include <stdlib.h>

enum { MOST_CALLERS_CONSTRAINTS = 1000000 };

struct starling_asker {
    starling_problem problem; /* has a pool only if the job has constraints to compile */
    PoolEvaluator compiled;
    Layout layout;
    ExternalEvaluator external;
    Allocations memory; /* its arrays */
    SearchOptions options;
    starling_limits limits;
    Search search;
    Outcome outcome;
    starling_progress progress;
    bool is_open, has_asked;
};

/* Removes from a copy of the job what only the cost needs, since the caller evaluates that. */
static void keep_search_keys(starling_job *job)
{
    enum { OF_ROWS = 3 };
    static const char *const UNUSED[] = {"rows",        "where",     "missing",
                                         "constraints", "constants", "tables"};
    const cJSON *list = json_at(job->root, "constraints"), *function = list ? list->child : NULL;
    const bool has_constraints = list && (list->child || !cJSON_IsArray(list));
    while (function && !json_at(function, "function"))
        function = function->next;
    for (int i = 0; i < (has_constraints ? OF_ROWS : COUNT_OF(UNUSED)); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(job->root, UNUSED[i]);
    cJSON *given = cJSON_DetachItemFromObjectCaseSensitive(job->root, "cost");
    cJSON *cost = json_add_object(job->root, "cost");
    json_add_flag(cost, "maximize", cJSON_IsTrue(json_at(given, "maximize")));
    if (function) {
        json_add_copy(cost, "file", json_at(given, "file"));
        json_add_copy(cost, "source", json_at(given, "source"));
    }
    cJSON_Delete(given);
    job->has_external_cost = true;
}

/* Compiles the job's constraints for one CPU thread. */
static int open_constraints(starling_asker *asker, const starling_job *job, starling_error *error)
{
    DeviceList devices = {0};
    TRY(device_list_add(&devices, "cpu/1", error));
    TRY(problem_open_with_pool(job, &devices, NULL, &asker->problem, error));
    pool_evaluator_open(&asker->compiled, asker->problem.problem, (Listener){0});
    Evaluator *compiled = &asker->compiled.evaluator;
    TRY(search_check_outputs(&asker->options, &compiled->source->paths, error));
    return compiled->functions->begin(compiled, (Workload){.count = batch_size(&asker->options)},
                                      error);
}

/* `job` is a copy that has only the search's keys. */
static int open_asker(starling_asker *asker, const starling_job *job, bool has_rows,
                      const starling_constraints *constraints, starling_error *error)
{
    const Cost *cost = &asker->problem.cost.cost;
    SearchOptions *options = &asker->options;
    const bool compiles = json_at(job->root, "constraints");
    if (!json_is_whole(job->root))
        return NO_MEMORY(error);
    TRY(job_check_parts(job, NEEDS_VARIABLES, error));
    TRY(job_sized_search(job, true, options, error));
    asker->limits = job->limits;
    options->limits = options->limits ? &asker->limits : NULL;
    if (!compiles)
        TRY(job_cost(job, NULL, job_precision(job, NULL), &asker->problem.cost, error));
    else if (open_constraints(asker, job, error))
        return has_rows && error->status == STARLING_BAD_INPUT
                   ? error_prefix(error, "ask and tell compiles the constraints without the job's "
                                         "rows and totals. ")
                   : error->status;
    asker->layout = layout_of(cost, false, job_precision(job, NULL));
    TRY(job_fit_search(job, cost, &asker->layout, options, error));
    TRY(external_evaluator_open(&asker->external, cost, &asker->layout,
                                compiles ? &asker->compiled.evaluator : NULL, constraints,
                                batch_size(options), &asker->memory, error));
    TRY(search_open(&asker->search, &asker->external.evaluator, options, (Observer){0},
                    &asker->outcome, error));
    asker->is_open = asker->external.is_searching = true;
    return 0;
}

int starling_asker_open_constrained(const starling_job *job,
                                    const starling_constraints *constraints, starling_asker **asker,
                                    starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *asker = NULL;
    if (constraints && constraints->count &&
        (constraints->count < 0 || constraints->count > MOST_CALLERS_CONSTRAINTS ||
         !constraints->lower || !constraints->upper || !constraints->evaluate))
        return BAD_INPUT(error, "constraints need a count from 0 to %d, both limits and a function",
                         MOST_CALLERS_CONSTRAINTS);
    starling_job copy = *job;
    copy.root = cJSON_Duplicate(job->root, true);
    *asker = calloc(1, sizeof **asker);
    int status = *asker && copy.root ? 0 : NO_MEMORY(error);
    if (!status) {
        keep_search_keys(&copy);
        status = open_asker(*asker, &copy, json_at(job->root, "rows"), constraints, error);
    }
    cJSON_Delete(copy.root);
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
    if (asker->is_open && !asker->outcome.stop && asker->outcome.evaluations && !asker->has_asked)
        checkpoint_take_last(&asker->search.checkpoint, &ignored);
    checkpoint_save(&asker->search.checkpoint, &ignored);
    search_close(&asker->search);
    outcome_free(&asker->outcome);
    allocations_free(&asker->memory);
    problem_close_with_pool(&asker->problem);
    job_search_free(&asker->options);
    free(asker);
}

/* Takes the reply to the latest ask, and ends the search if it has stopped or failed. */
static int collect(starling_asker *asker, starling_error *error)
{
    const int status = search_collect(&asker->search, error);
    asker->has_asked = false;
    return status || asker->outcome.stop ? search_finish(&asker->search, status, error) : 0;
}

int starling_ask(starling_asker *asker, const double **points, int64_t *count,
                 starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *points = asker->external.points;
    *count = 0;
    if (asker->outcome.stop)
        return 0;
    if (!asker->has_asked && search_submit(&asker->search, error)) {
        asker->outcome.stop = asker->external.is_interrupted ? "interrupted" : "error";
        return error->status;
    }
    asker->has_asked = true;
    *count = asker->search.request.count;
    return *count ? 0 : collect(asker, error);
}

int starling_tell(starling_asker *asker, const double *costs, const double *violations,
                  starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    if (!asker->has_asked)
        return BAD_INPUT(error, "starling_tell must follow a starling_ask that gave points");
    external_evaluator_answer(&asker->external, costs, violations);
    return collect(asker, error);
}

const starling_progress *starling_asker_progress(starling_asker *asker)
{
    asker->progress = search_progress(&asker->search);
    return &asker->progress;
}

int starling_asker_bests(starling_asker *asker, double *points, double *costs, int64_t *count,
                         starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *count = 0;
    if (asker->has_asked || !asker->outcome.evaluations)
        return BAD_INPUT(error, "starling_asker_bests must follow a starling_tell");
    *count = points ? multistart_personal_bests(asker->search.solver, points, costs)
                    : batch_size(&asker->options);
    return 0;
}

int starling_asker_result(const starling_asker *asker, starling_result **result,
                          starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *result = NULL;
    if (!asker->outcome.evaluations)
        return BAD_INPUT(error, "there is no result before the first starling_tell");
    Outcome outcome = asker->outcome;
    outcome.stop = outcome.stop ? outcome.stop : "interrupted";
    outcome.runs = NULL;
    outcome.memory = (Allocations){0};
    int status = search_summarize(&asker->search, &outcome, error);
    if (!status)
        status = result_make(&(Ending){NULL, &asker->problem.cost.cost, &asker->layout,
                                       &asker->options, .outcome = &outcome},
                             result, error);
    allocations_free(&outcome.memory);
    return status;
}
