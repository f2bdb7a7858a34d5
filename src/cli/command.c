/* Runs a command through the public interface, and prints its JSON document as it is or as text. */
#include "cli/command.h"

#include "cli/arguments.h"
#include "cli/crash_report.h"
#include "cli/format.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/signals.h"

#include <errno.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_POINTS = 256 };

/* NULL for lack of memory. */
static char *json_of_text(const char *key, const char *text)
{
    cJSON *root = cJSON_CreateObject();
    char *json = cJSON_AddStringToObject(root, key, text) ? cJSON_PrintUnformatted(root) : NULL;
    cJSON_Delete(root);
    return json;
}

static int make_text(const char *key, const char *text, char **json, starling_error *error)
{
    return (*json = json_of_text(key, text)) ? 0 : no_memory(error);
}

/* The JSON of `each` may be too long to list the problems. If the job names no file for them
 * either, they go to a new one in the working folder. */
static int keep_arrays(const starling_result *result, starling_error *error)
{
    cJSON *root = cJSON_Parse(starling_result_json(result));
    const cJSON *each = member(root, "each");
    const bool are_kept = root && (!each || member(each, "problems") || member(each, "arrays"));
    cJSON_Delete(root);
    if (are_kept)
        return 0;
    char path[32] = "each.npz";
    for (int number = 2; access(path, F_OK) == 0; number++)
        snprintf(path, sizeof path, "each-%d.npz", number);
    const int status = starling_result_write_arrays(result, path, error);
    if (!status)
        fprintf(stderr, "starling: the job has no output.arrays, so the answers are in %s\n", path);
    return status;
}

static int run(const starling_job *job, const starling_cluster *cluster, ProgressDisplay *display,
               char **json, starling_error *error)
{
    starling_result *result = NULL;
    signals_catch();
    int status = starling_run_cluster(job, cluster, progress_show, display, &result, error);
    if (result && !(*json = strdup(starling_result_json(result))) && !status)
        status = no_memory(error);
    int arrays = 0;
    starling_error later;
    if (result && cluster->rank == 0 && starling_result_arrays(result, &arrays)) {
        progress_clear(display);
        const int kept = keep_arrays(result, status ? &later : error);
        status = status ? status : kept;
    }
    starling_result_free(result);
    return status;
}

/* Without -o, the page of result.json is result.html. */
static int report(const Arguments *arguments, char **json, starling_error *error)
{
    const char *dot = strrchr(arguments->file, '.');
    const size_t stem = strlen(arguments->file) - (dot && !strcmp(dot, ".json") ? strlen(dot) : 0);
    char *beside = NULL;
    if (asprintf(&beside, "%.*s.html", (int)stem, arguments->file) < 0)
        return no_memory(error);
    const int status = starling_report(arguments->file,
                                       arguments->output ? arguments->output : beside, json, error);
    free(beside);
    return status;
}

/* Leaves the command's document in `json`, which a failed search does too. */
static int perform(const Arguments *arguments, ProgressDisplay *display, char **json,
                   starling_error *error)
{
    char *table = NULL;
    int status = 0;
    if (arguments->command == EVAL || arguments->command == CHECK || arguments->command == BENCH)
        signals_catch_briefly();
    switch (arguments->command) {
    case RUN:
        return run(arguments->job, &(starling_cluster){.size = 1, .local_size = 1}, display, json,
                   error);
    case EVAL:
        return (arguments->gradient ? starling_eval_gradient : starling_eval_watched)(
            arguments->job, arguments->point, arguments->dimension, progress_show, display, json,
            error);
    case CHECK:
        if (!arguments->compare)
            return starling_check(arguments->job, json, error);
        return starling_compare(arguments->job,
                                arguments->point_count ? arguments->point_count : DEFAULT_POINTS,
                                progress_show, display, json, error);
    case INSPECT:
        return starling_inspect(arguments->file, json, error);
    case INIT:
        return starling_init(arguments->file, arguments->output, json, error);
    case REPORT:
        return report(arguments, json, error);
    case SCHEMA:
        return starling_job_schema(json, error);
    case BENCH:
        return starling_bench(arguments->job, progress_show, display, json, error);
    case DEVICES:
        return starling_devices(json, error);
    case KEYS:
        status = starling_job_keys(&table, error);
        if (!status)
            status = make_text("text", table, json, error);
        starling_free(table);
        return status;
    case HELP:
        return make_text("text", USAGE, json, error);
    default:
        return make_text("version", starling_version(), json, error);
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

static void print_report(const cJSON *root)
{
    printf("Wrote %s\n", text_at(root, "report"));
}

static void print_text(const Arguments *arguments, const cJSON *root)
{
    static void (*const PRINTERS[])(const cJSON *) = {
        [RUN] = print_result,      [EVAL] = print_eval,       [CHECK] = print_check,
        [BENCH] = print_bench,     [KEYS] = print_plain,      [HELP] = print_plain,
        [DEVICES] = print_devices, [VERSION] = print_version, [INSPECT] = print_inspect,
        [INIT] = print_init,       [REPORT] = print_report};
    (arguments->csv ? print_bench_csv : PRINTERS[arguments->command])(root);
}

static void print_json_error(const char *json, const starling_error *error)
{
    char *message = json_of_text("message", error->message);
    printf("%.*s%c\"error\":{\"status\":%d,%s}\n", json ? (int)strlen(json) - 1 : 0,
           json ? json : "", json ? ',' : '{', error->status,
           message ? message + 1 : "\"message\":\"out of host memory\"}");
    free(message);
}

static void make_all_printable(cJSON *node, bool keeps_lines)
{
    for (; node; node = node->next) {
        if (node->valuestring)
            make_printable(node->valuestring, keeps_lines);
        make_all_printable(node->child, keeps_lines);
    }
}

/* Returns the status, which lack of memory may change. The JSON is then printed in place of the
 * text, so that a result is not lost. */
static int print_all(const Arguments *arguments, const char *json, int status,
                     starling_error *error)
{
    cJSON *root = json ? cJSON_Parse(json) : NULL;
    if (json && !root && !status)
        status = no_memory(error);
    make_all_printable(root, arguments->command == HELP || arguments->command == KEYS);
    make_printable(error->message, true);
    for (const cJSON *line = first_of(root, "warnings"); line; line = line->next)
        fprintf(stderr, "starling: warning: %s\n", line->valuestring);
    if (status)
        fprintf(stderr, "starling: %s\n", error->message);
    if (arguments->json && status)
        print_json_error(json, error);
    else if (root && !arguments->json && arguments->command != SCHEMA)
        print_text(arguments, root);
    else if (json)
        puts(json);
    cJSON_Delete(root);
    return status;
}

int command_perform(int count, char **words, const starling_cluster *cluster)
{
    Arguments arguments;
    starling_error error = {0};
    char *json = NULL;
    int status = arguments_read(count, words, &arguments, &error);
    const bool prints = !cluster || cluster->rank == 0;
    ProgressDisplay display = {.quiet = arguments.quiet || !prints};
    if (arguments.command == RUN || arguments.command == EVAL)
        crash_report_begin(prints, arguments.json);
    /* A rank that could not read its job still has to tell the others. */
    if (cluster && arguments.command == RUN)
        status = run(status ? NULL : arguments.job, cluster, &display, &json, &error);
    else if (!status && prints)
        status = perform(&arguments, &display, &json, &error);
    crash_report_end();
    /* A cost that crashed or hung while it printed still holds the stream's lock. */
    if (status == STARLING_DEVICE_FAILED) {
        __fsetlocking(stdout, FSETLOCKING_BYCALLER);
        __fsetlocking(stderr, FSETLOCKING_BYCALLER);
    }
    progress_clear(&display);
    const int signal_number = signals_caught();
    if (prints)
        status = print_all(&arguments, json, status, &error);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "starling: cannot write the output: %s\n%s\n", strerror(errno),
                json ? json : "");
        status = status ? status : STARLING_BAD_INPUT;
    }
    free(json);
    arguments_free(&arguments);
    return signal_number ? SIGNALLED + signal_number : status;
}
