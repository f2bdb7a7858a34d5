#include "job/each.h"

#include "data/array/npz_write.h"

#include <strings.h>

enum { MOST_EACH_RUNS = 1000 };

int job_each_rule(const cJSON *each, const char *names[STARLING_MOST_COLUMNS], EachRule *rule,
                  starling_error *error)
{
    const cJSON *of = json_at(each, "of");
    *rule = (EachRule){(int)json_number(each, "axes", 0), of ? names : NULL,
                       .by = json_string(each, "by")};
    if (!rule->axes == !rule->by || (of && rule->by))
        return BAD_INPUT(error, "each needs either \"by\", or \"axes\" and perhaps \"of\"");
    if (cJSON_GetArraySize(of) > STARLING_MOST_COLUMNS)
        return BAD_INPUT(error, "each.of can name at most %d sources", STARLING_MOST_COLUMNS);
    for (const cJSON *name = of ? of->child : NULL; name; name = name->next)
        names[rule->of_count++] = name->valuestring;
    return 0;
}

static int check_keys(const starling_job *job, const SearchOptions *options, starling_error *error)
{
    static const char *const OWN_STOP = "stop.evaluations and stop.target apply to each problem, "
                                        "and stop.seconds to them all";
    const struct {
        const char *key, *advice;
    } refused[] = {{"swarm.size", "For a longer search of each problem, raise swarm.runs"},
                   {"stop.iterations", OWN_STOP},
                   {"stop.stall_iterations", OWN_STOP},
                   {"stop.stall_seconds", OWN_STOP},
                   {"output.history", "output.arrays has every problem's answer"}};
    if (options->method != &AUTO_METHOD)
        return BAD_INPUT(error, "\"each\" is searched by \"auto\", and not by \"%s\"",
                         options->method->name);
    for (int i = 0; i < COUNT_OF(refused); i++)
        if (json_at(job->root, refused[i].key))
            return BAD_INPUT(error, "%s cannot go with \"each\". %s", refused[i].key,
                             refused[i].advice);
    if (options->sampling == SAMPLING_ON)
        return BAD_INPUT(error, "swarm.coarse_to_fine cannot go with \"each\"");
    return options->runs <= MOST_EACH_RUNS
               ? 0
               : BAD_INPUT(error, "swarm.runs is %d, and with \"each\" the limit is %d",
                           options->runs, MOST_EACH_RUNS);
}

/* Whether a result with `each` has an array of this `name` besides those of the variables. */
static bool names_other_array(const Cost *cost, const char *name)
{
    bool found = strcmp(name, "cost") == 0 || strcmp(name, "status") == 0 ||
                 strcmp(name, "evaluations") == 0;
    for (int i = 0; cost->least_squares && i < cost->variable_count; i++) {
        const size_t length = strlen(cost->variables[i].name);
        found |= strncmp(name, cost->variables[i].name, length) == 0 &&
                 strcmp(name + length, "_error") == 0;
    }
    return found;
}

static int check_names(const Cost *cost, const char *by, starling_error *error)
{
    bool is_taken = by && names_other_array(cost, by);
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++) {
        if (names_other_array(cost, v->name))
            return BAD_INPUT(error,
                             "variables: with \"each\" the result has another array \"%s\"; choose "
                             "another name",
                             v->name);
        is_taken |= by && strcmp(by, v->name) == 0;
    }
    return is_taken ? BAD_INPUT(error,
                                "each.by: the result has another array \"%s\". Give the column "
                                "another name in \"rows\"",
                                by)
                    : 0;
}

int job_fit_each(const starling_job *job, const Cost *cost, SearchOptions *options,
                 starling_error *error)
{
    if (!cost->is_each && json_at(job->root, "each"))
        return BAD_INPUT(error, "\"each\" needs \"rows\", and a cost that Starling evaluates. A "
                                "pool must be opened with it");
    if (!cost->is_each)
        return json_at(job->root, "output.arrays")
                   ? BAD_INPUT(error, "output.arrays needs \"each\"")
                   : 0;
    TRY(check_keys(job, options, error));
    TRY(check_names(cost, json_string(job->root, "each.by"), error));
    const char *path = json_string(job->root, "output.arrays"),
               *dot = path ? strrchr(path, '.') : NULL;
    if (path && !(dot && strcasecmp(dot, ".npz") == 0))
        return BAD_INPUT(error, "output.arrays is written as a NumPy archive, so end it in .npz");
    if (options->outputs[OUTPUT_ARRAYS] && npz_check_writing(error))
        return error_prefix(error, "output.arrays: ");
    options->stop_each = options->stop;
    options->stop = stop_never();
    options->stop.seconds = options->stop_each.seconds;
    options->limits = NULL;
    return 0;
}
