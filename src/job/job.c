/* Reading and editing a job's document. */
#include "job/job.h"

#include "base/file.h"
#include "base/unicode.h"
#include "config.h"
#include "job/caller_data.h"
#include "job/keys.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_JOB = 64 << 20, MOST_EXACT_DIGITS = 15, LONGEST_KEY = 400 };

const char *starling_version(void)
{
    return PACKAGE_VERSION;
}

void starling_free(char *text)
{
    free(text);
}

int job_blame(const starling_job *job, int status, starling_error *error)
{
    return status == STARLING_BAD_INPUT && job->path ? error_prefix(error, "%s: ", job->path)
                                                     : status;
}

int job_check_parts(const starling_job *job, int needs, starling_error *error)
{
    return job_blame(job, keys_check(job->root, needs, error), error);
}

int job_check(const starling_job *job, starling_error *error)
{
    return job_check_parts(job, NEEDS_VARIABLES | NEEDS_COST, error);
}

static bool is_on_windows(const char *path)
{
    return strncmp(path, "\\\\", 2) == 0 ||
           (text_name_length(path) == 1 && path[1] == ':' && (path[2] == '\\' || path[2] == '/'));
}

/* A backslash divides folders, unless a file has that very name. */
int job_path(const starling_job *job, const char *value, char **path, starling_error *error)
{
    *path = NULL;
    if (strpbrk(value, "\n\r\t"))
        return BAD_INPUT(error, "the path \"%s\" has an escape such as \\t or \\n. Write / for \\",
                         value);
    if (!(*path = path_join(job->folder, value)))
        return NO_MEMORY(error);
    if (access(*path, F_OK) == 0)
        return 0;
    if (is_on_windows(value)) {
        free(*path);
        *path = NULL;
        return BAD_INPUT(error,
                         "the path \"%.400s\" is on a Windows drive or share. Give the file's path "
                         "on this machine, or relative to the job",
                         value);
    }
    for (char *c = *path + strlen(*path) - strlen(value); (c = strchr(c, '\\'));)
        *c = '/';
    return 0;
}

/* Takes over `folder`. */
static int make_job(const char *json, const char *path, char *folder, starling_job **job,
                    starling_error *error)
{
    starling_job made = {.path = path ? strdup(path) : NULL, .folder = folder};
    *job = malloc(sizeof made);
    int status = *job && folder && (made.path || !path) ? 0 : NO_MEMORY(error);
    if (!status)
        status = job_blame(&made, json_parse(json, &made.root, error), error);
    if (!status) {
        if (cJSON_IsObject(made.root) && json_string(made.root, "$schema"))
            cJSON_DeleteItemFromObjectCaseSensitive(made.root, "$schema");
        **job = made;
        return 0;
    }
    free(made.path);
    free(folder);
    free(*job);
    *job = NULL;
    return status;
}

int starling_job_parse(const char *json, const char *folder, starling_job **job,
                       starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    return make_job(json, NULL, strdup(folder ? folder : ""), job, error);
}

int starling_job_read(const char *path, starling_job **job, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *job = NULL;
    Text content = {0};
    int status = file_read(path, LARGEST_JOB, &content, error);
    if (!status)
        status = unicode_normalise(&content, path, error);
    if (!status)
        status = make_job(text_string(&content), path, path_folder(path), job, error);
    text_free(&content);
    return status;
}

void starling_job_free(starling_job *job)
{
    if (!job)
        return;
    cJSON_Delete(job->root);
    job_free_lent(job);
    free(job->path);
    free(job->folder);
    free(job);
}

int starling_job_limit(starling_job *job, const starling_limits *limits, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    if (limits &&
        !(limits->iterations >= 0 && limits->stall_iterations >= 0 && limits->tolerance >= 0 &&
          limits->seconds >= 0 && limits->stall_seconds >= 0 && !isnan(limits->target)))
        return BAD_INPUT(error, "no limit may be NaN, and only the target may be negative");
    job->has_limits = limits;
    if (limits)
        job->limits = *limits;
    return 0;
}

/* A long seed stays text, which keeps its digits. */
static int parse_value(const char *key, const char *value, cJSON **node, starling_error *error)
{
    bool is_long_seed =
        strcmp(key, "swarm.seed") == 0 && strspn(value, "0123456789") > MOST_EXACT_DIGITS;
    const int status = is_long_seed ? STARLING_BAD_INPUT : json_parse(value, node, error);
    if (status != STARLING_BAD_INPUT)
        return status;
    if (*value && strchr("[{\"", *value))
        return error_prefix(error, "the value for %s, ", key);
    *node = cJSON_CreateString(value);
    return *node ? 0 : NO_MEMORY(error);
}

/* An item of a list goes by its index or by its "name". */
static cJSON *child_of(const cJSON *parent, const char *name)
{
    if (!cJSON_IsArray(parent))
        return cJSON_GetObjectItemCaseSensitive(parent, name);
    size_t digits = strspn(name, "0123456789");
    if (digits && digits < 10 && !name[digits])
        return cJSON_GetArrayItem(parent, (int)strtol(name, NULL, 10));
    cJSON *item = parent->child;
    while (item && !(json_string(item, "name") && strcmp(json_string(item, "name"), name) == 0))
        item = item->next;
    return item;
}

/* Takes over `*value` if it is used. `rest` is the part of `key` to follow, and is cut up. */
static int put(cJSON *parent, const char *key, char *rest, cJSON **value, starling_error *error)
{
    const char *name = strsep(&rest, ".");
    cJSON *child = child_of(parent, name);
    if (!*name || !(cJSON_IsObject(parent) || child))
        return BAD_INPUT(error, "cannot set %s: there is no place for \"%s\"", key, name);
    if (cJSON_IsNull(*value) && (!rest || !child)) {
        cJSON_Delete(cJSON_DetachItemViaPointer(parent, child));
        return 0;
    }
    if (rest) {
        child = child ? child : cJSON_AddObjectToObject(parent, name);
        return child ? put(child, key, rest, value, error) : NO_MEMORY(error);
    }
    bool is_placed = cJSON_IsArray(parent) ? cJSON_ReplaceItemViaPointer(parent, child, *value)
                     : child ? cJSON_ReplaceItemInObjectCaseSensitive(parent, name, *value)
                             : cJSON_AddItemToObject(parent, name, *value);
    if (!is_placed)
        return NO_MEMORY(error);
    *value = NULL;
    return 0;
}

int starling_job_set(starling_job *job, const char *key, const char *value, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    if (strlen(key) > LONGEST_KEY)
        return BAD_INPUT(error, "cannot set %.100s...: a key has at most %d characters", key,
                         LONGEST_KEY);
    cJSON *node = NULL;
    TRY(parse_value(key, value, &node, error));
    /* Messages write an item as variables[0], so that form is taken too. */
    char *path = strdup(key), *end = path;
    for (const char *c = key; path && (*end = (char)(*c == '[' ? '.' : *c)); c++)
        end += *c != ']';
    int status = path ? put(job->root, key, path, &node, error) : NO_MEMORY(error);
    free(path);
    cJSON_Delete(node);
    return status;
}
