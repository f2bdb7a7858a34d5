/* Chooses a job's `precision`: that of its arrays, unless float32 would lose digits or range. */
#include "compile/precision/precision.h"
#include "data/dataset_each.h"
#include "job/job.h"
#include "search/checkpoint/identity.h"

#include <stdlib.h>
#include <string.h>

enum { HAS_SINGLE = 1, HAS_DOUBLE = 2 };

/* The widths in which the floating columns of `data`, which may be NULL, are stored. That of
 * `each.by` only names groups. */
static int floating_widths(const Dataset *data)
{
    const Division *division = dataset_division(data);
    int widths = 0;
    for (int i = 0; data && i < dataset_column_count(data); i++) {
        const Column *column = dataset_column(data, i);
        if (column->element <= ELEMENT_COMPLEX && !column->function &&
            column->content == CONTENT_NUMBERS && !(division && division->by == i))
            widths |= column->single ? HAS_SINGLE : HAS_DOUBLE;
    }
    return widths;
}

/* A table that cannot be opened is reported when the cost is read. */
Precision job_precision(const starling_job *job, const Dataset *rows)
{
    const char *chosen = json_string(job->root, "precision");
    if (chosen)
        return strcmp(chosen, "float32") == 0 ? FLOAT32 : FLOAT64;
    int widths = floating_widths(rows);
    const cJSON *tables = json_at(job->root, "tables");
    for (const cJSON *item = tables ? tables->child : NULL; item; item = item->next) {
        CostTable table;
        starling_error later;
        if (!job_open_table(job, item, &table, &later))
            widths |= floating_widths(table.data);
        dataset_close(table.data);
    }
    return widths == HAS_SINGLE ? FLOAT32 : FLOAT64;
}

/* Reads the cost in float32, and appends to `reason` why that will not do. A number that float32
 * cannot hold is one reason, and the refusal of it says so. Other faults are reported later. */
static int try_single(const starling_job *job, Dataset *rows, JobCost *cost, Text *reason,
                      starling_error *error)
{
    GeneratedSource generated = {0};
    int status = job_cost(job, rows, FLOAT32, cost, error);
    const bool is_read = !status;
    if (is_read)
        status = source_generate(&cost->cost, rows, FLOAT32, &generated, error);
    if (!status) {
        status = precision_find_loss(&cost->cost, rows, &generated, reason, error);
    } else if (status == STARLING_BAD_INPUT && strstr(error->message, "float32")) {
        text_add(reason, "the job has a number that float32 cannot hold");
        status = 0;
    } else if (status == STARLING_BAD_INPUT && is_read) {
        status = 0;
    }
    source_free(&generated);
    return status ? status : text_status(reason, error);
}

/* The first release chose by the arrays' types alone, and its checkpoints must still resume. */
static bool resumes_single(const starling_job *job)
{
    const char *name = json_string(job->root, "output.checkpoint");
    char *path = NULL;
    const bool resumes = name && json_flag(job->root, "output.resume", false) &&
                         !job_path(job, name, &path, &(starling_error){0}) &&
                         identity_is_single(path);
    free(path);
    return resumes;
}

static int keep_reason(const char *format, const Text *reason, Cost *cost, starling_error *error)
{
    Text line = {0};
    text_format(&line, format, reason->data);
    char *kept = line.failed ? NULL : calloc_in(&cost->memory, line.length + 1, 1);
    cost->precision_reason = kept ? memcpy(kept, line.data, line.length) : NULL;
    text_free(&line);
    return kept ? 0 : NO_MEMORY(error);
}

int job_cost_widening(const starling_job *job, Dataset *rows, Precision *precision, JobCost *cost,
                      starling_error *error)
{
    if (*precision == FLOAT64 || json_at(job->root, "precision"))
        return job_cost(job, rows, *precision, cost, error);
    Text reason = {0};
    int status = try_single(job, rows, cost, &reason, error);
    if (!status && reason.length && resumes_single(job)) {
        status =
            keep_reason("the checkpoint is in float32, so the search stays in that, though %s. "
                        "Remove it to start afresh in float64",
                        &reason, &cost->cost, error);
    } else if (!status && reason.length) {
        *precision = FLOAT64;
        job_cost_free(cost);
        status = job_cost(job, rows, FLOAT64, cost, error);
        if (!status)
            status = keep_reason("the precision is float64, though the arrays are float32, because "
                                 "%s. Set \"precision\" to choose",
                                 &reason, &cost->cost, error);
    }
    text_free(&reason);
    return status;
}
