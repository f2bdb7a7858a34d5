#include "job/external_search.h"

#include "eval/calls/command.h"

enum { MOST_CALLERS_CONSTRAINTS = 1000000 };

static bool has_constraint_function(const cJSON *root)
{
    const cJSON *list = json_at(root, "constraints"), *item = list ? list->child : NULL;
    while (item && !json_at(item, "function"))
        item = item->next;
    return item;
}

/* The keys of `cost` that are read, each group by fewer kinds of external cost than the last. */
static const char *const COST_KEYS[] = {
    "maximize",   "noisy",    "objectives",       "loss",    "loss_scale", "absolute_sigma",
    "likelihood", "parallel", "deadline_seconds", "command", "residuals",  "least_squares"};
enum { KEYS_OF_ASK_AND_TELL = 3, KEYS_OF_A_FUNCTION = 7, KEYS_OF_CALLS = 9 };

static bool is_read(const starling_job *job, ExternalCost cost, const char *key)
{
    const int count = cost.is_command ? COUNT_OF(COST_KEYS)
                      : cost.calls    ? KEYS_OF_CALLS
                      : cost.function ? KEYS_OF_A_FUNCTION
                                      : KEYS_OF_ASK_AND_TELL;
    for (int i = 0; i < count; i++)
        if (strcmp(key, COST_KEYS[i]) == 0)
            return true;
    return (strcmp(key, "file") == 0 || strcmp(key, "source") == 0) &&
           has_constraint_function(job->root);
}

/* The caller may pass a job that has a cost of its own, but a command's job has no other. */
static int check_command_keys(const starling_job *job, ExternalCost cost, starling_error *error)
{
    static const char *const OF_ROWS[] = {"rows", "where", "missing", "each"};
    const cJSON *node = json_at(job->root, "cost");
    for (int i = 0; i < COUNT_OF(OF_ROWS); i++)
        if (json_at(job->root, OF_ROWS[i]))
            return BAD_INPUT(error, "\"%s\" cannot go with cost.command, which reads its own data",
                             OF_ROWS[i]);
    for (const cJSON *key = node->child; key; key = key->next)
        if (!is_read(job, cost, key->string))
            return BAD_INPUT(error, "cost.%s cannot go with cost.command", key->string);
    return json_flag(node, "least_squares", false) && !json_at(node, "residuals")
               ? BAD_INPUT(
                     error,
                     "a command that is a fit needs cost.residuals, the number that it prints")
               : 0;
}

/* Removes from a copy of the job what only a cost on the devices needs. */
static void keep_search_keys(starling_job *job, ExternalCost cost)
{
    static const char *const UNUSED[] = {"rows",        "where",  "missing",
                                         "constraints", "tables", "constants"};
    enum { OF_ROWS = 3 };
    const cJSON *list = json_at(job->root, "constraints");
    const bool has_constraints = list && (list->child || !cJSON_IsArray(list));
    for (int i = 0; i < (has_constraints ? OF_ROWS : COUNT_OF(UNUSED) - cost.is_command); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(job->root, UNUSED[i]);
    cJSON *given = cJSON_DetachItemFromObjectCaseSensitive(job->root, "cost");
    cJSON *kept = json_add_object(job->root, "cost");
    for (const cJSON *key = cJSON_IsObject(given) ? given->child : NULL; key; key = key->next)
        if (is_read(job, cost, key->string) &&
            (cJSON_IsBool(key) || strcmp(key->string, "maximize") != 0))
            json_add(kept, key->string, cJSON_Duplicate(key, true));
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
static int open_evaluator(ExternalSearch *own, const starling_job *job, bool has_rows, bool writes,
                          const starling_constraints *constraints, starling_error *error)
{
    const Cost *cost = &own->problem.cost.cost;
    SearchOptions *options = &own->options;
    const bool compiles = json_at(job->root, "constraints");
    if (!json_is_whole(job->root))
        return NO_MEMORY(error);
    TRY(job_check_parts(job, NEEDS_VARIABLES, error));
    TRY(job_sized_search(job, writes, options, error));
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
                                   request_capacity(options), &own->memory, error);
}

static int open_calls(ExternalSearch *own, const starling_job *job, ExternalCost given,
                      starling_error *error)
{
    Evaluator *evaluator = &own->called.evaluator;
    const Cost *cost = evaluator->cost;
    starling_calls calls = given.calls ? *given.calls : (starling_calls){0};
    if (given.is_command) {
        TRY(job_blame(job,
                      command_line_open(&own->command, cost, job->folder, &own->memory,
                                        &own->warnings, error),
                      error));
        TRY(command_calls_open(&own->command,
                               (int)divide_up(cost->parallel, evaluator->cluster->link.size),
                               &own->memory, &calls, error));
    }
    evaluator->warnings = own->warnings.data;
    return call_queue_open(cost, calls, evaluator->cluster, &own->memory, &evaluator->calls, error);
}

/* `job` is the copy. */
static int open_called(ExternalSearch *own, const starling_job *job, ExternalCost given,
                       starling_error *error)
{
    TRY(function_evaluator_open(&own->called, &own->external, *job->function, given.listener,
                                request_capacity(&own->options), &own->memory, error));
    own->external.is_searching = true;
    if (given.cluster)
        own->called.evaluator.cluster = given.cluster;
    return job->parallel ? open_calls(own, job, given, error) : 0;
}

int external_search_open(ExternalSearch *own, const starling_job *job, ExternalCost cost,
                         starling_error *error)
{
    const starling_constraints *constraints = cost.constraints;
    if (constraints && constraints->count &&
        (constraints->count < 0 || constraints->count > MOST_CALLERS_CONSTRAINTS ||
         !constraints->lower || !constraints->upper || !constraints->evaluate))
        return BAD_INPUT(error, "constraints need a count from 0 to %d, both limits and a function",
                         MOST_CALLERS_CONSTRAINTS);
    if (cost.is_command)
        TRY(job_blame(job, check_command_keys(job, cost, error), error));
    const starling_cluster *link = cost.cluster ? &cost.cluster->link : &ALONE;
    const starling_function of_calls = {.residuals = cost.calls ? cost.calls->residuals : 0};
    starling_job copy = *job;
    copy.parallel = cost.calls || cost.is_command ? link->size : 0;
    copy.function = copy.parallel ? &of_calls : cost.function;
    if (!(copy.root = cJSON_Duplicate(job->root, true)))
        return NO_MEMORY(error);
    keep_search_keys(&copy, cost);
    int status =
        open_evaluator(own, &copy, json_at(job->root, "rows"), link->rank == 0, constraints, error);
    if (!status && copy.function)
        status = open_called(own, &copy, cost, error);
    cJSON_Delete(copy.root);
    return status;
}

void external_search_close(ExternalSearch *own)
{
    search_close(&own->search);
    outcome_free(&own->outcome);
    allocations_free(&own->memory);
    text_free(&own->warnings);
    problem_close_with_pool(&own->problem);
    job_search_free(&own->options);
}
