/* starling_job_lend and starling_job_plugin. The job's JSON has a placeholder for each thing that
 * is lent, so setting that key or one above it ends the loan, as it would replace a file. */
#include "job/caller_data.h"

#include "compile/plugin.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define PLACEHOLDER "(in the caller's memory)"

static atomic_uint_fast64_t serials;

static bool is_placeholder(const char *text)
{
    return text && strcmp(text, PLACEHOLDER) == 0;
}

static LentArray *find(const starling_job *job, bool is_table, const char *name)
{
    LentArray *array = job->arrays;
    while (array && (array->is_table != is_table || strcmp(array->name, name) != 0))
        array = array->next;
    return array;
}

const LentArray *job_lent_array(const starling_job *job, bool is_table, const cJSON *node)
{
    const char *file =
        cJSON_IsObject(node) ? json_string(node, "file") : cJSON_GetStringValue(node);
    return is_placeholder(file) ? find(job, is_table, node->string) : NULL;
}

int starling_job_lend(starling_job *job, const char *key, const starling_loan *loan,
                      starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    const bool is_table = strncmp(key, "tables.", strlen("tables.")) == 0;
    if (!(is_table || strncmp(key, "rows.", strlen("rows.")) == 0) ||
        !text_is_name(strchr(key, '.') + 1))
        return BAD_INPUT(error,
                         "cannot lend an array as \"%.200s\". The key must be rows.NAME or "
                         "tables.NAME, where NAME has letters, digits and underscores, and does "
                         "not start with a digit",
                         key);
    CallerArray checked;
    TRY(caller_array_make(loan, key, &checked, error));
    const char *name = strchr(key, '.') + 1;
    LentArray *known = find(job, is_table, name);
    LentArray *array = known ? known : malloc(sizeof *array + strlen(key) + 1);
    const int status = array ? starling_job_set(job, key, "{\"file\": \"" PLACEHOLDER "\"}", error)
                             : NO_MEMORY(error);
    if (status) {
        free(known ? NULL : array);
        return status;
    }
    if (!known) {
        *array = (LentArray){job->arrays, array->key + (name - key), .is_table = is_table};
        memcpy(array->key, key, strlen(key) + 1);
        job->arrays = array;
    }
    array->checked = checked;
    array->serial = ++serials;
    return 0;
}

void job_free_lent(starling_job *job)
{
    for (LentArray *array; (array = job->arrays); free(array))
        job->arrays = array->next;
}

int starling_job_plugin(starling_job *job, const starling_plugin *plugin, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    if (plugin_check(plugin, error))
        return error_prefix(error, "cannot use the caller's plugin: ");
    TRY(cJSON_IsObject(json_at(job->root, "cost.plugin"))
            ? starling_job_set(job, "cost.plugin.file", "\"" PLACEHOLDER "\"", error)
            : starling_job_set(job, "cost.plugin", "{\"file\": \"" PLACEHOLDER "\"}", error));
    job->plugin = plugin;
    return 0;
}

const starling_plugin *job_lent_plugin(const starling_job *job)
{
    return is_placeholder(json_string(job->root, "cost.plugin.file")) ? job->plugin : NULL;
}
