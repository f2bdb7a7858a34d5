/* A job's `swarm`. */
#include "base/number.h"
#include "job/job.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum { MOST_IN_A_BATCH = 1000000000 };

/* The first method that has a key of `swarm` for its own, or NULL if every method takes that key.
 */
static const Method *owner_of(const char *key, const Method *const *methods)
{
    char word[64];
    snprintf(word, sizeof word, " %s ", key);
    while (*methods && !strstr((*methods)->keys, word))
        methods++;
    return *methods;
}

/* A job that names no method but sets a key of one of the PSO methods gets `classic`. */
static const Method *method_of(const starling_job *job)
{
    const cJSON *swarm = json_at(job->root, "swarm");
    const char *name = json_string(swarm, "algorithm");
    for (const Method *const *method = METHODS; name && *method; method++)
        if (strcmp((*method)->name, name) == 0)
            return *method;
    for (const cJSON *key = swarm ? swarm->child : NULL; key; key = key->next)
        if (owner_of(key->string, METHODS))
            return &CLASSIC_METHOD;
    return &AUTO_METHOD;
}

static int size_of(const starling_job *job)
{
    const MethodDefaults *usual = &method_of(job)->defaults;
    const int64_t size = usual->size_a_coordinate
                             ? smaller(usual->size, usual->size_a_coordinate * job_dimension(job))
                             : usual->size;
    return (int)json_number(job->root, "swarm.size", (double)size);
}

int64_t job_batch_size(const starling_job *job)
{
    return size_of(job) * (int64_t)json_number(job->root, "swarm.runs", 1);
}

bool job_uses_derivatives(const starling_job *job)
{
    return method_of(job)->uses_derivatives && !json_flag(job->root, "cost.noisy", false) &&
           !json_at(job->root, "cost.objectives");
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

static int check_own_keys(const cJSON *swarm, const Method *method, starling_error *error)
{
    for (const cJSON *key = swarm ? swarm->child : NULL; key; key = key->next) {
        const Method *owner = owner_of(key->string, METHODS);
        if (owner && !owner_of(key->string, (const Method *[]){method, NULL}))
            return BAD_INPUT(
                error,
                "swarm.%s is not a setting of \"%s\"; remove it, or set swarm.algorithm to \"%s\"",
                key->string, method->name, owner->name);
    }
    return 0;
}

/* A schedule's length is 0 here if it is to follow the stop rules. */
static int read_inertia(const cJSON *swarm, SearchOptions *options, starling_error *error)
{
    const cJSON *node = json_at(swarm, "inertia");
    const bool is_matlab = options->method == &MATLAB_METHOD;
    if (cJSON_IsArray(node) && cJSON_GetArraySize(node) != 2)
        return BAD_INPUT(error,
                         "swarm.inertia lists %d numbers; it must be one number or a list of two",
                         cJSON_GetArraySize(node));
    if (json_at(swarm, "inertia_iterations") && !cJSON_IsArray(node))
        return BAD_INPUT(error, "swarm.inertia_iterations needs a list of two in swarm.inertia");
    const double first = !node         ? (is_matlab ? 0.1 : 0.7298)
                         : node->child ? node->child->valuedouble
                                       : node->valuedouble;
    const double last = !node && is_matlab    ? 1.1
                        : node && node->child ? node->child->next->valuedouble
                                              : first;
    options->pso.inertia = is_matlab ? fmax(first, last) : first;
    options->pso.other_inertia = is_matlab ? fmin(first, last) : last;
    options->pso.inertia_iterations = (int64_t)json_number(swarm, "inertia_iterations", 0);
    return 0;
}

static int read_starts(const cJSON *list, SearchOptions *options, starling_error *error)
{
    const bool is_one = cJSON_IsNumber(list->child);
    const cJSON *point = is_one ? list : list->child;
    options->start_count = is_one ? 1 : cJSON_GetArraySize(list);
    options->start_dimension = cJSON_GetArraySize(point);
    for (int i = 0; i < options->start_count; i++, point = point->next) {
        bool is_alike = cJSON_GetArraySize(point) == options->start_dimension;
        for (const cJSON *value = point->child; value; value = value->next)
            is_alike &= cJSON_IsNumber(value);
        if (!is_alike)
            return BAD_INPUT(
                error, "swarm.start must be a list of numbers, or of such lists of one length");
    }
    double *next = options->starts =
        calloc((size_t)options->start_count, options->start_dimension * sizeof *next);
    if (!next)
        return NO_MEMORY(error);
    point = is_one ? list : list->child;
    for (int i = 0; i < options->start_count; i++, point = point->next)
        for (const cJSON *value = point->child; value; value = value->next)
            *next++ = value->valuedouble;
    return 0;
}

int job_swarm(const starling_job *job, SearchOptions *options, starling_error *error)
{
    static const char *const TOPOLOGIES[] = {"global", "ring", "von_neumann", "random", NULL};
    static const char *const BOUNDARIES[] = {"clip", "reflect", "random", NULL},
                             *const SCATTERS[] = {"random", "latin", NULL};
    const cJSON *swarm = json_at(job->root, "swarm");
    const double pull = method_of(job) == &MATLAB_METHOD ? 1.49 : 1.49618;
    *options =
        (SearchOptions){method_of(job),
                        size_of(job),
                        (int)json_number(swarm, "runs", 1),
                        .pso = {.cognitive = json_number(swarm, "cognitive", pull),
                                .social = json_number(swarm, "social", pull),
                                .topology = json_choice(swarm, "topology", TOPOLOGIES),
                                .boundary = json_choice(swarm, "boundary", BOUNDARIES),
                                .velocity_limit = json_number(swarm, "velocity_limit", 1),
                                .neighbour_share = json_number(swarm, "neighbors", 0.25),
                                .is_latin = json_choice(swarm, "scatter", SCATTERS)},
                        .equality_tolerance = json_number(swarm, "equality_tolerance", 0),
                        .prune = true,
                        .sampling = !json_at(swarm, "coarse_to_fine") ? SAMPLING_BY_DEFAULT
                                    : json_flag(swarm, "coarse_to_fine", false) ? SAMPLING_ON
                                                                                : SAMPLING_OFF,
                        .limits = job->has_limits ? &job->limits : NULL};
    if (batch_size(options) > MOST_IN_A_BATCH)
        return BAD_INPUT(error, "swarm.size times swarm.runs is over the limit of %d",
                         MOST_IN_A_BATCH);
    TRY(check_own_keys(swarm, options->method, error));
    TRY(read_inertia(swarm, options, error));
    if (json_at(swarm, "start"))
        TRY(read_starts(json_at(swarm, "start"), options, error));
    options->has_size = json_at(swarm, "size");
    options->has_seed = json_at(swarm, "seed");
    options->has_schedule_length = json_at(swarm, "inertia_iterations");
    return read_seed(json_at(swarm, "seed"), &options->seed, error);
}
