/* Writes a job and a cost file to start from. */
#include "base/file.h"
#include "base/unicode.h"
#include "commands/init_rows.h"
#include "job/job.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Start {
    const char *job_path;
    char *folder;
    Text cost_path, data_path, job;
    Offer offer;
    Draft draft;
} Start;

static int refuse_existing(const char *path, starling_error *error)
{
    return BAD_INPUT(error, "%s exists, and init never overwrites. Choose a name: -o NAME.json",
                     path);
}

/* Of a path that goes into the job. */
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

static int name_files(Start *start, const char *path, starling_error *error)
{
    const size_t length = path ? strlen(path) : 0, suffix = strlen(".json");
    if (path && (length <= suffix || strcmp(path + length - suffix, ".json") != 0))
        return BAD_INPUT(error, "\"%.200s\" is not the name of a job file, such as fit.json", path);
    start->job_path = path ? path : "job.json";
    text_format(&start->cost_path, "%.*s.c", (int)(path ? length - suffix : strlen("cost")),
                path ? path : "cost");
    TRY(text_status(&start->cost_path, error));
    struct stat found;
    if (lstat(start->job_path, &found) == 0)
        return refuse_existing(start->job_path, error);
    if (lstat(start->cost_path.data, &found) == 0)
        return refuse_existing(start->cost_path.data, error);
    start->folder = path_folder(start->job_path);
    if (start->folder && *start->folder && stat(start->folder, &found) != 0)
        return BAD_INPUT(error, "%s: cannot write: %s", start->job_path, strerror(errno));
    return start->folder ? check_path(start->cost_path.data + strlen(start->folder), error)
                         : NO_MEMORY(error);
}

/* Both folders are real paths. */
static void add_way(Text *path, const char *from, const char *to)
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
static int locate_data(Start *start, const char *data, starling_error *error)
{
    errno = 0;
    char *folder = path_folder(data), *from = realpath(start->folder, NULL);
    start->data_path.failed = (!folder || !from) && errno == ENOMEM;
    char *to = folder ? realpath(*folder ? folder : ".", NULL) : NULL;
    start->data_path.failed |= !to && errno == ENOMEM;
    if (*data != '/' && from && to) {
        add_way(&start->data_path, from, to);
        data += strlen(folder);
    }
    text_add(&start->data_path, data);
    free(folder);
    free(from);
    free(to);
    return text_status(&start->data_path, error);
}

/* Opens the rows as a run will, so that what is written is known to work. */
static int draft_fit(Start *start, const char *data, starling_error *error)
{
    TRY(locate_data(start, data, error));
    TRY(check_path(start->data_path.data, error));
    TRY(init_rows(data, start->data_path.data, &start->offer, error));
    Text text = {0};
    starling_job *job = NULL;
    Dataset *rows = NULL;
    text_format(&text, "{\"rows\": %s}", start->offer.json.data);
    int status = text_status(&text, error);
    if (!status)
        status = starling_job_parse(text.data, start->folder, &job, error);
    if (!status)
        status = job_rows(job, &rows, error);
    if (!status)
        status = init_fit_cost(rows, &start->offer, &start->draft, error);
    dataset_close(rows);
    starling_job_free(job);
    text_free(&text);
    return status;
}

static int write_files(Start *start, starling_error *error)
{
    Text *job = &start->job;
    TRY(text_status(&start->draft.variables, error));
    text_format(job, "{\n  \"variables\": [\n%s\n  ],\n", start->draft.variables.data);
    if (start->offer.count)
        text_format(job, "  \"rows\": %s,\n", start->offer.json.data);
    text_add(job, "  \"cost\": {\"file\": ");
    json_quote(job, start->cost_path.data + strlen(start->folder));
    text_format(job, "%s},\n", start->offer.count ? ", \"least_squares\": true" : "");
    text_add(job,
             "  \"stop\": {\"iterations\": 1000, \"stall_iterations\": 100, \"seconds\": 60}\n}\n");
    TRY(create(start->job_path, job, error));
    const int status = create(start->cost_path.data, &start->draft.code, error);
    if (status)
        unlink(start->job_path);
    return status;
}

static int initialise(Start *start, const char *data, const char *path, char **json,
                      starling_error *error)
{
    TRY(name_files(start, path, error));
    if (data)
        TRY(draft_fit(start, data, error));
    else
        init_plain_cost(&start->draft);
    TRY(write_files(start, error));
    cJSON *root = cJSON_CreateObject();
    json_add_text(root, "job", start->job_path);
    json_add_text(root, "cost", start->cost_path.data);
    cJSON *columns = json_add_list(root, "columns");
    for (int i = 0; i < start->offer.count; i++)
        json_add_text(columns, NULL, start->offer.names[i]);
    return json_finish(root, json, error);
}

int starling_init(const char *data, const char *path, char **json, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *json = NULL;
    Start start = {0};
    const int status = initialise(&start, data, path, json, error);
    free(start.folder);
    text_free(&start.cost_path);
    text_free(&start.data_path);
    text_free(&start.job);
    text_free(&start.offer.json);
    text_free(&start.draft.variables);
    text_free(&start.draft.code);
    return status;
}
