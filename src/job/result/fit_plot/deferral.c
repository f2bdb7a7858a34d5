#include "job/result/fit_plot/deferral.h"

#include "base/file.h"
#include "job/result/fit_plot/probe.h"

#include <math.h>
#include <stdlib.h>

enum { WIDEST_CHEAP_ROW = 1024 };

/* How far two devices' roots of a sum of squares may differ, as a share of its size nearby. */
static const double SAME_FIT[] = {[FLOAT64] = 1e-10, [FLOAT32] = 1e-4}, SAME_FAST_FIT = 1e-2;

static const char ADVICE[] = "Set output.report to draw it during the run.";

/* Only what decides the residuals, and no code but a formula: a result may come from a stranger. */
static void add_job(cJSON *job, const cJSON *keys, const char *precision)
{
    static const char *const KEYS[] = {"variables", "rows",    "tables", "constants",
                                       "where",     "missing", "each"};
    static const char *const COST_KEYS[] = {"expression", "file", "prepared",  "fast_math",
                                            "residuals",  "loss", "loss_scale"};
    for (int i = 0; i < COUNT_OF(KEYS); i++)
        json_add_copy(job, KEYS[i], json_at(keys, KEYS[i]));
    cJSON *cost = json_add_object(job, "cost");
    for (int i = 0; i < COUNT_OF(COST_KEYS); i++)
        json_add_copy(cost, COST_KEYS[i], json_at(json_at(keys, "cost"), COST_KEYS[i]));
    json_add_flag(cost, "least_squares", true);
    if (json_at(keys, "output.axes"))
        json_add_copy(json_add_object(job, "output"), "axes", json_at(keys, "output.axes"));
    json_add_text(job, "precision", precision);
    json_add_text(job, "devices", "cpu");
}

/* `reason` is NULL if nothing was tried. */
static void add_for_later(cJSON *record, const starling_job *job, const JobCost *cost,
                          Precision precision, const char *reason)
{
    const bool has_files = !job->arrays && !cost->cost.source && json_at(cost->root, "rows");
    if (reason)
        json_add_text(record, "missing", reason);
    if (!has_files)
        return;
    char *folder = path_resolve(*job->folder ? job->folder : ".");
    json_add_text(record, "folder", folder);
    add_job(json_add_object(record, "job"), cost->root, precision_name(precision));
    free(folder);
}

static bool is_cheap(const Problem *problem)
{
    return problem->cost->expression && probe_needs_no_compiler(problem) &&
           problem->layout->row_bytes <= WIDEST_CHEAP_ROW &&
           !deployment_is_spread(&problem->deployment);
}

/* A missing compiler has the same status. */
static bool is_out_of_memory(const starling_error *reason)
{
    starling_error plain;
    return reason->status == NO_MEMORY(&plain) && strstr(reason->message, plain.message);
}

int fit_sample_or_defer(cJSON *record, const starling_job *job, const starling_problem *problem,
                        FitEffort effort, FitSampler sampler, starling_error *error)
{
    starling_error reason = {0};
    const bool tries = effort == FIT_NOW || (effort == FIT_IF_CHEAP && is_cheap(problem->problem));
    if (tries && !sampler.add(problem->problem, sampler.context, &reason))
        return 0;
    add_for_later(record, job, &problem->cost, problem->problem->layout->precision,
                  tries ? reason.message : NULL);
    return tries && is_out_of_memory(&reason) ? NO_MEMORY(error) : 0;
}

bool fit_is_unchanged(const Problem *problem, double then, const double costs[2])
{
    const Precision precision = problem->layout->precision;
    const double share =
        problem->cost->fast_math && precision == FLOAT32 ? SAME_FAST_FIT : SAME_FIT[precision];
    const double size = sqrt(then) + (isfinite(costs[1]) ? sqrt(costs[1]) : 0);
    return fabs(sqrt(costs[0]) - sqrt(then)) <= share * size;
}

static int sample_job(const char *text, const char *folder, FitSampler sampler,
                      starling_error *error)
{
    starling_job *job = NULL;
    starling_problem problem = {0};
    int status = starling_job_parse(text, folder, &job, error);
    if (!status)
        status = job_check(job, error);
    if (!status)
        status = problem_open_with_pool(job, NULL, NULL, &problem, error);
    if (!status)
        status = sampler.add(problem.problem, sampler.context, error);
    problem_close_with_pool(&problem);
    starling_job_free(job);
    return status;
}

int fit_sample_from_files(const cJSON *record, const cJSON *root, const char *folder,
                          FitSampler sampler, starling_error *error)
{
    const char *precision = json_string(root, "precision");
    if (!json_at(record, "job") || !json_at(record, "folder") || !precision)
        return json_at(record, "missing")
                   ? BAD_INPUT(error, "%s", json_string(record, "missing"))
                   : BAD_INPUT(error, "the rows or the cost were not in files. %s", ADVICE);
    cJSON *job = cJSON_CreateObject();
    char *text = NULL;
    add_job(job, json_at(record, "job"), precision);
    TRY(json_finish(job, &text, error));
    int status = sample_job(text, json_string(record, "folder"), sampler, error);
    if (status && folder && !path_same_file(*folder ? folder : ".", json_string(record, "folder")))
        status = sample_job(text, folder, sampler, &(starling_error){0});
    free(text);
    return status;
}
