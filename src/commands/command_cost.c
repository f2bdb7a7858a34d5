#include "commands/command_cost.h"

#include "commands/point_values.h"
#include "model/points.h"

#include <stdlib.h>

static int poll_listener(void *context, bool *must_stop, starling_error *error)
{
    (void)error;
    Evaluator *evaluator = context;
    *must_stop = evaluator->functions->announce(evaluator, "running the command");
    return 0;
}

static int evaluate(ExternalSearch *own, const starling_job *job, const double *values, cJSON *root,
                    starling_error *error)
{
    Evaluator *evaluator = &own->called.evaluator;
    TRY(check_point(evaluator->cost, own->layout.precision, values, error));
    PointValues found = {0};
    void *point = pack_points(evaluator->cost, &own->layout, values, 1);
    Request request = point_values_request(&found, evaluator->cost, evaluator->relation_count);
    request.points = point;
    call_queue_watch(evaluator->calls, (CallWatcher){poll_listener, .context = evaluator});
    const int status = point ? evaluator_evaluate(evaluator, &request, error) : NO_MEMORY(error);
    free(point);
    TRY(status);
    const char *failure = call_queue_failures(evaluator->calls);
    if (call_queue_is_abandoned(evaluator->calls))
        return FAIL(error, STARLING_NO_RESOURCE, "stopped before the command had ended");
    if (*failure)
        return BAD_INPUT(error, "the command failed %.*s", (int)strcspn(failure, "\n"), failure);
    point_values_add(root, &found, job, evaluator);
    json_add_object(root, "totals");
    return 0;
}

static int describe(const ExternalSearch *own, cJSON *root, starling_error *error)
{
    const Cost *cost = own->called.evaluator.cost;
    json_add_number(root, "dimension", cost->dimension);
    json_add_text(root, "algorithm", own->options.method->name);
    json_add_number(root, "size", own->options.size);
    json_add_text(root, "precision", precision_name(own->layout.precision));
    json_add_number(root, "parallel", cost->parallel);
    void *point = pack_points(cost, &own->layout, cost->start, 1);
    double *values = calloc((size_t)cost->dimension, sizeof *values);
    Text words = {.failed = !point || !values};
    if (!words.failed) {
        point_unpack(&own->layout, point, values);
        command_line_write(&own->command, values, &words);
    }
    cJSON *list = json_add_list(root, "command");
    for (size_t at = 0; !words.failed && at < words.length; at += strlen(words.data + at) + 1)
        json_add_text(list, NULL, words.data + at);
    const int status = text_status(&words, error);
    text_free(&words);
    free(point);
    free(values);
    return status;
}

/* With `point` NULL it only checks the job. */
static int open_and_use(const starling_job *job, const double *point, Listener listener,
                        cJSON *root, starling_error *error)
{
    ExternalSearch *own = calloc(1, sizeof *own);
    if (!own)
        return NO_MEMORY(error);
    int status = external_search_open(
        own, job, (ExternalCost){.is_command = true, .listener = listener}, error);
    if (!status)
        status = point ? evaluate(own, job, point, root, error) : describe(own, root, error);
    json_add_lines(root, "warnings", text_string(&own->warnings));
    external_search_close(own);
    free(own);
    return status;
}

int command_cost_evaluate(const starling_job *job, const double *point, Listener listener,
                          cJSON *root, starling_error *error)
{
    return open_and_use(job, point, listener, root, error);
}

int command_cost_check(const starling_job *job, cJSON *root, starling_error *error)
{
    return open_and_use(job, NULL, (Listener){0}, root, error);
}
