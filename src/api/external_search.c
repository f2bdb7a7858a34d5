#include "api/external_search.h"

enum { MOST_CALLERS_CONSTRAINTS = 1000000 };

/* Removes from a copy of the job what only the cost needs, since the caller evaluates that. */
static void keep_search_keys(starling_job *job)
{
    enum { OF_ROWS = 3 };
    static const char *const UNUSED[] = {"rows",        "where",     "missing",
                                         "constraints", "constants", "tables"};
    static const char *const OF_A_FUNCTION[] = {"loss", "loss_scale", "absolute_sigma",
                                                "likelihood"};
    const cJSON *list = json_at(job->root, "constraints"), *function = list ? list->child : NULL;
    const bool has_constraints = list && (list->child || !cJSON_IsArray(list));
    while (function && !json_at(function, "function"))
        function = function->next;
    for (int i = 0; i < (has_constraints ? OF_ROWS : COUNT_OF(UNUSED)); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(job->root, UNUSED[i]);
    cJSON *given = cJSON_DetachItemFromObjectCaseSensitive(job->root, "cost");
    cJSON *cost = json_add_object(job->root, "cost");
    json_add_flag(cost, "maximize", cJSON_IsTrue(json_at(given, "maximize")));
    for (int i = 0; job->function && i < COUNT_OF(OF_A_FUNCTION); i++)
        if (json_at(given, OF_A_FUNCTION[i]))
            json_add(cost, OF_A_FUNCTION[i],
                     cJSON_DetachItemFromObjectCaseSensitive(given, OF_A_FUNCTION[i]));
    if (function) {
        json_add_copy(cost, "file", json_at(given, "file"));
        json_add_copy(cost, "source", json_at(given, "source"));
    }
    cJSON_Delete(given);
    job->has_external_cost = true;
}

/* Compiles the job's constraints for one CPU thread. */
static int open_constraints(ExternalSearch *own, const starling_job *job, starling_error *error)
{
    DeviceList devices = {0};
    TRY(device_list_add(&devices, "cpu/1", error));
    TRY(problem_open_with_pool(job, &devices, NULL, &own->problem, error));
    pool_evaluator_open(&own->compiled, own->problem.problem, (Listener){0});
    Evaluator *compiled = &own->compiled.evaluator;
    TRY(search_check_outputs(&own->options, &compiled->source->paths, error));
    return compiled->functions->begin(compiled, (Workload){.count = batch_size(&own->options)},
                                      error);
}

/* `job` is a copy that has only the search's keys. */
static int open_evaluator(ExternalSearch *own, const starling_job *job, bool has_rows,
                          const starling_constraints *constraints, starling_error *error)
{
    const Cost *cost = &own->problem.cost.cost;
    SearchOptions *options = &own->options;
    const bool compiles = json_at(job->root, "constraints");
    if (!json_is_whole(job->root))
        return NO_MEMORY(error);
    TRY(job_check_parts(job, NEEDS_VARIABLES, error));
    TRY(job_sized_search(job, true, options, error));
    own->limits = job->limits;
    options->limits = options->limits ? &own->limits : NULL;
    if (!compiles)
        TRY(job_cost(job, NULL, job_precision(job, NULL), &own->problem.cost, error));
    else if (open_constraints(own, job, error))
        return has_rows && error->status == STARLING_BAD_INPUT
                   ? error_prefix(error, "ask and tell compiles the constraints without the job's "
                                         "rows and totals. ")
                   : error->status;
    own->layout = layout_of(cost, false, job_precision(job, NULL));
    TRY(job_fit_search(job, cost, &own->layout, options, error));
    return external_evaluator_open(&own->external, cost, &own->layout,
                                   compiles ? &own->compiled.evaluator : NULL, constraints,
                                   batch_size(options), &own->memory, error);
}

int external_search_open(ExternalSearch *own, const starling_job *job,
                         const starling_function *function, const starling_constraints *constraints,
                         starling_error *error)
{
    if (constraints && constraints->count &&
        (constraints->count < 0 || constraints->count > MOST_CALLERS_CONSTRAINTS ||
         !constraints->lower || !constraints->upper || !constraints->evaluate))
        return BAD_INPUT(error, "constraints need a count from 0 to %d, both limits and a function",
                         MOST_CALLERS_CONSTRAINTS);
    starling_job copy = *job;
    copy.function = function;
    if (!(copy.root = cJSON_Duplicate(job->root, true)))
        return NO_MEMORY(error);
    keep_search_keys(&copy);
    const int status = open_evaluator(own, &copy, json_at(job->root, "rows"), constraints, error);
    cJSON_Delete(copy.root);
    return status;
}

void external_search_close(ExternalSearch *own)
{
    search_close(&own->search);
    outcome_free(&own->outcome);
    allocations_free(&own->memory);
    problem_close_with_pool(&own->problem);
    job_search_free(&own->options);
}
