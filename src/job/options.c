/* A job's `swarm`, `stop` and `output`. */
#include "base/file.h"
#include "base/number.h"
#include "job/job.h"
#include "search/history.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum {
    DEFAULT_SIZE = 100,
    DEFAULT_ITERATIONS = 1000,
    DEFAULT_ITERATIONS_A_VARIABLE = 200,
    DEFAULT_STALL = 100
};

int job_swarm_size(const starling_job *job)
{
    return (int)json_number(job->root, "swarm.size", DEFAULT_SIZE);
}

/* A fresh seed is short, so that it survives being typed or pasted as a JSON number. */
static int read_seed(const cJSON *node, unsigned long long *seed, starling_error *error)
{
    if (!node) {
        uint32_t fresh = 0;
        if (getrandom(&fresh, sizeof fresh, 0) != sizeof fresh)
            return FAIL(error, STARLING_NO_RESOURCE, "the system gave no seed; set swarm.seed");
        *seed = fresh;
    } else if (cJSON_IsNumber(node)) {
        *seed = (unsigned long long)node->valuedouble;
    } else {
        const char *text = node->valuestring;
        errno = 0;
        *seed = strtoull(text, NULL, 10);
        if (errno || text[strspn(text, "0123456789")])
            return BAD_INPUT(error, "swarm.seed is \"%.100s\"; it must be digits, below 2^64",
                             text);
    }
    return 0;
}

static int64_t count_at(const cJSON *node, const char *key, int64_t otherwise)
{
    return json_at(node, key) ? (int64_t)json_number(node, key, 0) : otherwise;
}

static int read_stop(const starling_job *job, StopRules *rules, starling_error *error)
{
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
        rules->iterations =
            larger(DEFAULT_ITERATIONS, DEFAULT_ITERATIONS_A_VARIABLE * job_dimension(job));
        rules->stall_iterations = DEFAULT_STALL;
    } else if (!node->child) {
        return BAD_INPUT(error, "stop has no rule; give one, or leave it out for the default");
    }
    if (json_at(node, "tolerance") && !rules->stall_iterations && isinf(rules->stall_seconds))
        return BAD_INPUT(error, "stop.tolerance needs stop.stall_iterations or stop.stall_seconds");
    return 0;
}

static int check_sampling(const cJSON *root, starling_error *error)
{
    if (!json_at(root, "rows"))
        return BAD_INPUT(error, "swarm.coarse_to_fine needs \"rows\"");
    if (json_at(root, "cost.cuda") || json_at(root, "cost.plugin"))
        return BAD_INPUT(error,
                         "swarm.coarse_to_fine is for sums and means, not a kernel or a plugin");
    const cJSON *totals = json_at(root, "cost.totals");
    for (const cJSON *total = totals ? totals->child : NULL; total; total = total->next) {
        const char *reduce = json_string(total, "reduce");
        if (strcmp(reduce, "sum") != 0 && strcmp(reduce, "mean") != 0)
            return BAD_INPUT(error,
                             "swarm.coarse_to_fine is for sums and means, and a sample would miss "
                             "the %s of cost.totals.%s",
                             reduce, total->string);
    }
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

static int read_history(const starling_job *job, const char **history, starling_error *error)
{
    const char *value = json_string(job->root, "output.history");
    char *path = NULL;
    if (!value)
        return 0;
    TRY(job_path(job, value, &path, error));
    *history = path;
    if ((job->path && path_same_file(job->path, path)) ||
        names_file(job, json_at(job->root, "rows"), path) ||
        names_file(job, json_at(job->root, "tables"), path))
        return BAD_INPUT(error, "output.history would overwrite %s, which the job reads", path);
    return history_check(path, error);
}

static int read_options(const starling_job *job, bool writes, SearchOptions *options,
                        starling_error *error)
{
    TRY(read_seed(json_at(job->root, "swarm.seed"), &options->rule.seed, error));
    TRY(read_stop(job, &options->stop, error));
    if (options->stop.evaluations < options->size)
        return BAD_INPUT(
            error, "stop.evaluations is %" PRId64 ", too few for one iteration of swarm.size %d",
            options->stop.evaluations, options->size);
    if (options->coarse_to_fine)
        TRY(check_sampling(job->root, error));
    return writes ? read_history(job, &options->history, error) : 0;
}

int job_search(const starling_job *job, int size, bool writes, SearchOptions *options,
               starling_error *error)
{
    const cJSON *swarm = json_at(job->root, "swarm");
    *options = (SearchOptions){.size = size,
                               .rule = {.inertia = json_number(swarm, "inertia", 0.7298),
                                        .cognitive = json_number(swarm, "cognitive", 1.49618),
                                        .social = json_number(swarm, "social", 1.49618)},
                               .prune = true,
                               .coarse_to_fine = json_flag(swarm, "coarse_to_fine", false)};
    return job_blame(job, read_options(job, writes, options, error), error);
}
