#include "cli/command.h"

#include "cli/arguments.h"
#include "cli/format.h"
#include "cli/print.h"
#include "cli/progress.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_POINTS = 256 };

static int make_text(const char *key, const char *text, char **json)
{
    cJSON *root = cJSON_CreateObject();
    cJSON_AddStringToObject(root, key, text);
    *json = cJSON_PrintUnformatted(root);
    cJSON_Delete(root);
    return 0;
}

static int run(const starling_job *job, const starling_cluster *cluster, Display *display,
               char **json, starling_error *error)
{
    starling_result *result = NULL;
    int status = starling_run_cluster(job, cluster, progress_show, display, &result, error);
    *json = result ? strdup(starling_result_json(result)) : NULL;
    starling_result_free(result);
    return status;
}

/* Leaves the command's document in `json`, which a failed search does too. */
static int perform(const Arguments *arguments, Display *display, char **json, starling_error *error)
{
    char *table = NULL;
    int status = 0;
    switch (arguments->command) {
    case RUN:
        return run(arguments->job, &(starling_cluster){.size = 1, .local_size = 1}, display, json,
                   error);
    case EVAL:
        return starling_eval_watched(arguments->job, arguments->point, arguments->dimension,
                                     progress_show, display, json, error);
    case CHECK:
        if (!arguments->compare)
            return starling_check(arguments->job, json, error);
        return starling_compare(arguments->job,
                                arguments->point_count ? arguments->point_count : DEFAULT_POINTS,
                                progress_show, display, json, error);
    case INSPECT:
        return starling_inspect(arguments->data, json, error);
    case INIT:
        return starling_init(arguments->data, arguments->output, json, error);
    case BENCH:
        return starling_bench(arguments->job, progress_show, display, json, error);
    case DEVICES:
        return starling_devices(json, error);
    case KEYS:
        status = starling_job_keys(&table, error);
        if (!status)
            make_text("text", table, json);
        starling_free(table);
        return status;
    case HELP:
        return make_text("text", USAGE, json);
    default:
        return make_text("version", starling_version(), json);
    }
}

static void print_plain(const cJSON *root)
{
    fputs(text_at(root, "text"), stdout);
}

static void print_version(const cJSON *root)
{
    printf("starling %s\n", text_at(root, "version"));
}

static void print_text(const Arguments *arguments, const cJSON *root)
{
    static void (*const PRINTERS[])(const cJSON *) = {
        [RUN] = print_result,      [EVAL] = print_eval,       [CHECK] = print_check,
        [BENCH] = print_bench,     [KEYS] = print_plain,      [HELP] = print_plain,
        [DEVICES] = print_devices, [VERSION] = print_version, [INSPECT] = print_inspect,
        [INIT] = print_init};
    (arguments->csv ? print_bench_csv : PRINTERS[arguments->command])(root);
}

/* The length of the UTF-8 character at `text`, or 0 if there is none. */
static size_t character_length(const unsigned char *text)
{
    size_t length = *text < 0x80 ? 1 : *text < 0xC2 ? 0 : *text < 0xE0 ? 2 : *text < 0xF0 ? 3 : 4;
    for (size_t i = 1; i < length; i++)
        if ((text[i] & 0xC0) != 0x80)
            return 0;
    return *text > 0xF4 ? 0 : length;
}

/* A message may quote a path or a damaged file, and JSON must be UTF-8. */
static void print_json_error(const char *json, starling_error *error)
{
    for (unsigned char *c = (unsigned char *)error->message; *c; c += character_length(c))
        if (!character_length(c))
            *c = '?';
    char *message = NULL;
    make_text("message", error->message, &message);
    printf("%.*s%c\"error\":{\"status\":%d,%s}\n", json ? (int)strlen(json) - 1 : 0,
           json ? json : "", json ? ',' : '{', error->status,
           message ? message + 1 : "\"message\":\"\"}");
    free(message);
}

static void print_all(const Arguments *arguments, const char *json, starling_error *error)
{
    cJSON *root = json ? cJSON_Parse(json) : NULL;
    const cJSON *warnings = member(root, "warnings");
    for (const cJSON *line = warnings ? warnings->child : NULL; line; line = line->next)
        fprintf(stderr, "starling: warning: %s\n", line->valuestring);
    if (error)
        fprintf(stderr, "starling: %s\n", error->message);
    if (arguments->json && error)
        print_json_error(json, error);
    else if (arguments->json && json)
        puts(json);
    else if (root)
        print_text(arguments, root);
    cJSON_Delete(root);
}

int command_perform(int count, char **words, const starling_cluster *cluster)
{
    Arguments arguments;
    starling_error error = {0};
    char *json = NULL;
    int status = arguments_read(count, words, &arguments, &error);
    const bool speaks = !cluster || cluster->rank == 0;
    Display display = {.quiet = arguments.quiet || !speaks};
    /* A rank that could not read its job still has to tell the others. */
    if (cluster && arguments.command == RUN)
        status = run(status ? NULL : arguments.job, cluster, &display, &json, &error);
    else if (!status && speaks)
        status = perform(&arguments, &display, &json, &error);
    const int signal_number = progress_end(&display);
    if (speaks)
        print_all(&arguments, json, status ? &error : NULL);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "starling: cannot write the output: %s\n%s\n", strerror(errno),
                json ? json : "");
        status = status ? status : STARLING_BAD_INPUT;
    }
    free(json);
    arguments_free(&arguments);
    return signal_number ? SIGNALLED + signal_number : status;
}
