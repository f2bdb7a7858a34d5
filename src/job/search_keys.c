/* A job's `stop` and `output`, and how its search fits its cost. */
#include "base/file.h"
#include "base/number.h"
#include "job/each.h"
#include "model/features.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHECKPOINT_SECONDS = 60 };

static int64_t count_at(const cJSON *node, const char *key, int64_t otherwise)
{
    return json_at(node, key) ? (int64_t)json_number(node, key, 0) : otherwise;
}

static int read_stop(const starling_job *job, SearchOptions *options, starling_error *error)
{
    StopRules *rules = &options->stop;
    const cJSON *node = json_at(job->root, "stop");
    const StopRules never = stop_never();
    *rules = (StopRules){.iterations = count_at(node, "iterations", never.iterations),
                         .evaluations = count_at(node, "evaluations", never.evaluations),
                         .stall_iterations = count_at(node, "stall_iterations", 0),
                         .seconds = json_number(node, "seconds", never.seconds),
                         .stall_seconds = json_number(node, "stall_seconds", never.stall_seconds),
                         .target = json_number(node, "target", never.target),
                         .tolerance = json_number(node, "tolerance", 1e-9)};
    if (!node) {
        const MethodDefaults *usual = &options->method->defaults;
        rules->iterations =
            larger(usual->fewest_iterations, usual->iterations_a_coordinate * job_dimension(job));
        rules->stall_iterations = usual->stall_iterations;
        options->stops_itself = true;
    } else if (!node->child) {
        return BAD_INPUT(error, "stop has no rule; give one, or leave it out for the default");
    }
    if (json_at(node, "tolerance") && !rules->stall_iterations && isinf(rules->stall_seconds))
        return BAD_INPUT(error, "stop.tolerance needs stop.stall_iterations or stop.stall_seconds");
    return 0;
}

/* Whether any text in `node` is a path to the same file as `path`. */
static bool names_file(const starling_job *job, const cJSON *node, const char *path)
{
    char *named = cJSON_IsString(node) ? path_join(job->folder, node->valuestring) : NULL;
    bool is_same = named && path_same_file(named, path);
    free(named);
    for (const cJSON *child = node ? node->child : NULL; child && !is_same; child = child->next)
        is_same = names_file(job, child, path);
    return is_same;
}

static int read_output(const starling_job *job, const char *key, char **output,
                       starling_error *error)
{
    const char *value = json_string(job->root, key);
    char *path = NULL;
    if (!value)
        return 0;
    TRY(job_path(job, value, &path, error));
    *output = path;
    if ((job->path && path_same_file(job->path, path)) ||
        names_file(job, json_at(job->root, "rows"), path) ||
        names_file(job, json_at(job->root, "tables"), path))
        return BAD_INPUT(error, "%s would overwrite %s, which the job reads", key, path);
    const bool is_in_place = strcmp(key, "output.history") == 0;
    return (is_in_place ? file_check_writable : file_check_replaceable)(path, error)
               ? error_prefix(error, "%s: ", key)
               : 0;
}

/* Whether `path` is the output `owner`, the file that a write of it goes through, its lock or its
 * journal. */
static bool is_taken_by(const char *owner, const char *path)
{
    static const char *const ENDINGS[] = {"", ".new", ".lock", ".calls"};
    bool is_taken = false;
    for (int i = 0; i < COUNT_OF(ENDINGS); i++) {
        char name[PATH_MAX];
        snprintf(name, sizeof name, "%s%s", owner, ENDINGS[i]);
        is_taken |= path_same_place(name, path);
    }
    return is_taken;
}

static int check_apart(char *const *paths, starling_error *error)
{
    for (int i = 0; i < OUTPUTS; i++)
        for (int other = 0; paths[i] && other < OUTPUTS; other++)
            if (other != i && paths[other] && is_taken_by(paths[other], paths[i]))
                return BAD_INPUT(error, "%s and %s both need %s", OUTPUT_KEYS[other],
                                 OUTPUT_KEYS[i], paths[i]);
    return 0;
}

static int read_outputs(const starling_job *job, SearchOptions *options, starling_error *error)
{
    const cJSON *output = json_at(job->root, "output");
    for (int i = 0; i < OUTPUTS; i++)
        TRY(read_output(job, OUTPUT_KEYS[i], &options->outputs[i], error));
    options->checkpoint_seconds = json_number(output, "checkpoint_seconds", CHECKPOINT_SECONDS);
    options->resumes = json_flag(output, "resume", false);
    if (!options->outputs[OUTPUT_CHECKPOINT] &&
        (options->resumes || json_at(output, "checkpoint_seconds")))
        return BAD_INPUT(error, "%s needs output.checkpoint, the path of a file",
                         options->resumes ? "resuming" : "output.checkpoint_seconds");
    return check_apart(options->outputs, error);
}

/* An inertia schedule without a length of its own lasts as long as the search may. */
static int fit_schedule(SearchOptions *options, starling_error *error)
{
    const StopRules *rules = &options->stop;
    PsoParameters *pso = &options->pso;
    if (options->method != &CLASSIC_METHOD || pso->other_inertia == pso->inertia ||
        pso->inertia_iterations)
        return 0;
    if (rules->iterations == INT64_MAX && rules->evaluations == INT64_MAX)
        return BAD_INPUT(error, "a schedule of swarm.inertia needs swarm.inertia_iterations, "
                                "stop.iterations or stop.evaluations");
    pso->inertia_iterations =
        larger(smaller(rules->iterations, rules->evaluations / batch_size(options) - 1), 1);
    return 0;
}

static int read_options(const starling_job *job, bool writes, SearchOptions *options,
                        starling_error *error)
{
    TRY(job_swarm(job, options, error));
    TRY(read_stop(job, options, error));
    TRY(fit_schedule(options, error));
    /* Every rank takes part in the profiles, though only the first writes. */
    options->interval_level = json_number(json_at(job->root, "output"), "intervals", 0);
    return writes ? read_outputs(job, options, error) : 0;
}

int job_search(const starling_job *job, bool writes, SearchOptions *options, starling_error *error)
{
    return job_blame(job, read_options(job, writes, options, error), error);
}

void job_search_free(SearchOptions *options)
{
    for (int i = 0; i < OUTPUTS; i++)
        free(options->outputs[i]);
    free(options->starts);
}

int job_check_size(const SearchOptions *options, starling_error *error)
{
    if (options->method->splits_batches)
        return 0;
    if (options->stop.evaluations < batch_size(options))
        return BAD_INPUT(
            error, "stop.evaluations is %" PRId64 ", too few for one iteration of swarm.size %d%s",
            options->stop.evaluations, options->size, options->runs > 1 ? " in every run" : "");
    return options->start_count <= options->size
               ? 0
               : BAD_INPUT(error, "swarm.start has %d points, more than swarm.size %d",
                           options->start_count, options->size);
}

int job_sized_search(const starling_job *job, bool writes, SearchOptions *options,
                     starling_error *error)
{
    TRY(job_search(job, writes, options, error));
    return job_blame(job, job_check_size(options, error), error);
}

static int check_fit(const SearchOptions *options, const Cost *cost, const Layout *layout,
                     starling_error *error)
{
    if (options->start_count && options->start_dimension != cost->dimension)
        return BAD_INPUT(error, "a point of swarm.start has %d numbers, and the variables need %d",
                         options->start_dimension, cost->dimension);
    for (int i = 0; i < options->start_count; i++)
        if (check_point(cost, layout->precision, options->starts + (int64_t)i * cost->dimension,
                        error))
            return error_prefix(error, "swarm.start[%d]: ", i);
    return features_check(
        &(Features){cost, layout->has_rows, .samples_rows = options->sampling == SAMPLING_ON,
                    .is_pso = options->method != &AUTO_METHOD,
                    .has_intervals = options->interval_level > 0, .has_runs = options->runs > 1,
                    .has_target = isfinite(options->stop.target) ||
                                  (options->limits && isfinite(options->limits->target)),
                    .has_front = options->outputs[OUTPUT_FRONT]},
        error);
}

/* `auto` stands for the method that suits the cost. To keep calls of uneven length running, it
 * plans half as many again as there is room for. A fit's normal equations cannot be planned. */
static void fit_method(const Cost *cost, SearchOptions *options)
{
    options->parallel = cost->parallel;
    if (options->method != &AUTO_METHOD)
        return;
    options->method = cost->objective_count ? &PARETO_METHOD
                      : cost->is_noisy      ? &NOISY_METHOD
                                            : &AUTO_METHOD;
    if (!options->has_size)
        options->size = options->method->defaults.size;
    if (options->method == &AUTO_METHOD && !cost->least_squares)
        options->lookahead = (int)divide_up(cost->parallel + cost->parallel / 2, options->runs);
}

/* The variables' own starts make one more start point, which comes first. */
static int add_own_start(const Cost *cost, SearchOptions *options, starling_error *error)
{
    bool has_start = false;
    for (int i = 0; i < cost->variable_count; i++)
        has_start |= cost->variables[i].has_start;
    if (!has_start)
        return 0;
    const size_t bytes = (size_t)cost->dimension * sizeof(double);
    double *starts = realloc(options->starts, ((size_t)options->start_count + 1) * bytes);
    if (!starts)
        return NO_MEMORY(error);
    memmove(starts + cost->dimension, starts, (size_t)options->start_count++ * bytes);
    options->starts = memcpy(starts, cost->start, bytes);
    options->start_dimension = cost->dimension;
    return job_check_size(options, error);
}

int job_fit_search(const starling_job *job, const Cost *cost, const Layout *layout,
                   SearchOptions *options, starling_error *error)
{
    if (isfinite(options->stop.target))
        options->stop.target *= cost_sign(cost);
    TRY(job_blame(job, job_fit_each(job, cost, options, error), error));
    TRY(job_blame(job, check_fit(options, cost, layout, error), error));
    fit_method(cost, options);
    return job_blame(job, add_own_start(cost, options, error), error);
}
