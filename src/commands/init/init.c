/* Writes a job and a cost file to start from. */
#include "commands/init/init.h"
#include "base/file.h"
#include "base/unicode.h"
#include "job/job.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Init {
    const char *job_path;
    char *folder;
    Text cost_path, data_path, job;
    InitRows chosen;
    InitCost cost;
} Init;

static int refuse_existing(const char *path, starling_error *error)
{
    return BAD_INPUT(error, "%s exists, and init never overwrites. Choose a name: -o NAME.json",
                     path);
}

/* Fails for a `path` that a job cannot hold. */
static int check_path(const char *path, starling_error *error)
{
    if (unicode_is_valid(path) && !strpbrk(path, "\n\r\t"))
        return 0;
    return BAD_INPUT(error,
                     "%s: a path in a job must be UTF-8, without tabs or line ends. Choose another "
                     "name",
                     path);
}

static int create(const char *path, const Text *content, starling_error *error)
{
    TRY(text_status(content, error));
    FILE *file = fopen(path, "wxe");
    if (!file)
        return errno == EEXIST ? refuse_existing(path, error)
                               : BAD_INPUT(error, "%s: cannot write: %s", path, strerror(errno));
    const bool is_written = fputs(text_string(content), file) >= 0;
    if (fclose(file) == 0 && is_written)
        return 0;
    const int status = BAD_INPUT(error, "%s: cannot write: %s", path, strerror(errno));
    unlink(path);
    return status;
}

static int name_files(Init *init, const char *path, starling_error *error)
{
    const size_t length = path ? strlen(path) : 0, suffix = strlen(".json");
    if (path && (length <= suffix || strcmp(path + length - suffix, ".json") != 0))
        return BAD_INPUT(error, "\"%.200s\" is not the name of a job file, such as fit.json", path);
    init->job_path = path ? path : "job.json";
    text_format(&init->cost_path, "%.*s.c", (int)(path ? length - suffix : strlen("cost")),
                path ? path : "cost");
    TRY(text_status(&init->cost_path, error));
    struct stat found;
    if (lstat(init->job_path, &found) == 0)
        return refuse_existing(init->job_path, error);
    if (lstat(init->cost_path.data, &found) == 0)
        return refuse_existing(init->cost_path.data, error);
    init->folder = path_folder(init->job_path);
    if (init->folder && *init->folder && stat(init->folder, &found) != 0)
        return BAD_INPUT(error, "%s: cannot write: %s", init->job_path, strerror(errno));
    return init->folder ? check_path(init->cost_path.data + strlen(init->folder), error)
                        : NO_MEMORY(error);
}

/* Appends the path that leads from the folder `from` to the folder `to`. Both come from
 * realpath. */
static void add_relative_path(Text *path, const char *from, const char *to)
{
    for (;;) {
        from += *from == '/';
        to += *to == '/';
        const size_t length = strcspn(from, "/");
        if (!length || length != strcspn(to, "/") || strncmp(from, to, length) != 0)
            break;
        from += length;
        to += length;
    }
    for (; *from; from += *from == '/') {
        text_add(path, "../");
        from += strcspn(from, "/");
    }
    text_format(path, "%s%s", to, *to ? "/" : "");
}

/* A job's paths are relative to its own folder. */
static int locate_data(Init *init, const char *data, starling_error *error)
{
    errno = 0;
    char *folder = path_folder(data), *from = realpath(init->folder, NULL);
    init->data_path.failed = (!folder || !from) && errno == ENOMEM;
    char *to = folder ? realpath(*folder ? folder : ".", NULL) : NULL;
    init->data_path.failed |= !to && errno == ENOMEM;
    if (*data != '/' && from && to) {
        add_relative_path(&init->data_path, from, to);
        data += strlen(folder);
    }
    text_add(&init->data_path, data);
    free(folder);
    free(from);
    free(to);
    return text_status(&init->data_path, error);
}

/* Opens the rows as a run will, so that what is written is known to work. */
static int make_fit(Init *init, const char *data, starling_error *error)
{
    TRY(locate_data(init, data, error));
    TRY(check_path(init->data_path.data, error));
    TRY(init_rows(data, init->data_path.data, &init->chosen, error));
    Text text = {0};
    starling_job *job = NULL;
    Dataset *rows = NULL;
    text_format(&text, "{\"rows\": %s}", init->chosen.json.data);
    int status = text_status(&text, error);
    if (!status)
        status = starling_job_parse(text.data, init->folder, &job, error);
    if (!status)
        status = job_rows(job, &rows, error);
    if (!status)
        status = init_fit_cost(rows, &init->chosen, &init->cost, error);
    dataset_close(rows);
    starling_job_free(job);
    text_free(&text);
    return status;
}

static int write_files(Init *init, starling_error *error)
{
    Text *job = &init->job;
    TRY(text_status(&init->cost.variables, error));
    text_format(job, "{\n  \"variables\": [\n%s\n  ],\n", init->cost.variables.data);
    if (init->chosen.count)
        text_format(job, "  \"rows\": %s,\n", init->chosen.json.data);
    if (init->cost.skips_missing)
        text_add(job, "  \"missing\": \"skip\",\n");
    text_add(job, "  \"cost\": {\"file\": ");
    json_quote(job, init->cost_path.data + strlen(init->folder));
    text_format(job, "%s},\n", init->chosen.count ? ", \"least_squares\": true" : "");
    text_add(job,
             "  \"stop\": {\"iterations\": 1000, \"stall_iterations\": 100, \"seconds\": 60}\n}\n");
    TRY(create(init->job_path, job, error));
    const int status = create(init->cost_path.data, &init->cost.code, error);
    if (status)
        unlink(init->job_path);
    return status;
}

static int initialise(Init *init, const char *data, const char *path, char **json,
                      starling_error *error)
{
    TRY(name_files(init, path, error));
    if (data)
        TRY(make_fit(init, data, error));
    else
        init_plain_cost(&init->cost);
    TRY(write_files(init, error));
    cJSON *root = cJSON_CreateObject();
    json_add_text(root, "job", init->job_path);
    json_add_text(root, "cost", init->cost_path.data);
    cJSON *columns = json_add_list(root, "columns");
    for (int i = 0; i < init->chosen.count; i++)
        json_add_text(columns, NULL, init->chosen.names[i]);
    return json_finish(root, json, error);
}

int starling_init(const char *data, const char *path, char **json, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *json = NULL;
    Init init = {0};
    const int status = initialise(&init, data, path, json, error);
    free(init.folder);
    text_free(&init.cost_path);
    text_free(&init.data_path);
    text_free(&init.job);
    text_free(&init.chosen.json);
    text_free(&init.cost.variables);
    text_free(&init.cost.code);
    return status;
}
