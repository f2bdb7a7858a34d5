#include "job/result/fit_plot/plot.h"

#include "base/file.h"
#include "job/result/fields.h"
#include "job/result/fit_plot/model.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_STORED_COLUMNS = 6, WIDEST_CHEAP_ROW = 1024 };

/* How far two devices' roots of a sum of squares may differ, as a share of its size nearby. */
static const double SAME_FIT[] = {[FLOAT64] = 1e-10, [FLOAT32] = 1e-4}, SAME_FAST_FIT = 1e-2;

static const char ADVICE[] = "Set output.report to draw it during the run.";

static void add_model(cJSON *fit, const Probe *probe, const Model *model)
{
    const int count = probe->sample.count;
    result_add_series(fit, "rows", probe->rows, count);
    if (probe->is_partial)
        json_add_flag(fit, "partial", true);
    result_add_series(fit, "residual", model->residuals, count);
    cJSON *columns = json_add_object(fit, "columns");
    for (int i = 0; i < model->quantity_count; i++) {
        const Quantity *quantity = &model->quantities[i];
        if (i < MOST_STORED_COLUMNS || quantity == model->measured || quantity == model->along)
            result_add_series(columns, quantity->name, quantity->values, count);
    }
    if (!model->measured)
        return;
    json_add_text(fit, "measured", model->measured->name);
    result_add_series(fit, "model", model->values, count);
    if (!model->along)
        return;
    cJSON *curve = json_add_object(fit, "curve");
    json_add_text(curve, "along", model->along->name);
    json_add_flag(curve, "log", model->is_log);
    result_add_series(curve, "model", model->curve, CURVE_POINTS);
}

/* Adds nothing if it fails. */
static int add_sample(cJSON *fit, Problem *problem, const double *point, starling_error *error)
{
    Model *model = malloc(sizeof *model);
    if (!model)
        return NO_MEMORY(error);
    Probe probe;
    int status = probe_open(&probe, problem, error);
    if (!status && !probe.sample.count)
        status = BAD_INPUT(error, "no row is kept in this process's memory");
    if (!status)
        status = model_find(&probe, point, model, error);
    if (!status)
        add_model(fit, &probe, model);
    probe_close(&probe);
    free(model);
    return status;
}

/* Only what decides the residuals, and no code but a formula: a result may come from a stranger. */
static void add_job(cJSON *job, const cJSON *keys, const char *precision)
{
    static const char *const KEYS[] = {"variables", "rows",  "tables",
                                       "constants", "where", "missing"};
    static const char *const COST_KEYS[] = {"expression", "file", "prepared", "fast_math"};
    for (int i = 0; i < COUNT_OF(KEYS); i++)
        json_add_copy(job, KEYS[i], json_at(keys, KEYS[i]));
    cJSON *cost = json_add_object(job, "cost");
    for (int i = 0; i < COUNT_OF(COST_KEYS); i++)
        json_add_copy(cost, COST_KEYS[i], json_at(json_at(keys, "cost"), COST_KEYS[i]));
    json_add_flag(cost, "least_squares", true);
    json_add_text(job, "precision", precision);
    json_add_text(job, "devices", "cpu");
}

/* `reason` is NULL if nothing was tried. */
static void add_for_later(cJSON *fit, const starling_job *job, const JobCost *cost,
                          Precision precision, const char *reason)
{
    const bool has_files = !job->arrays && !cost->cost.source && json_at(cost->root, "rows");
    if (reason)
        json_add_text(fit, "missing", reason);
    if (!has_files)
        return;
    char *folder = path_resolve(*job->folder ? job->folder : ".");
    json_add_text(fit, "folder", folder);
    add_job(json_add_object(fit, "job"), cost->root, precision_name(precision));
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

int fit_add(cJSON *root, const starling_job *job, const starling_problem *problem,
            const double *point, FitEffort effort, starling_error *error)
{
    cJSON *fit = json_add_object(root, "fit");
    starling_error reason = {0};
    const bool tries = effort == FIT_NOW || (effort == FIT_IF_CHEAP && is_cheap(problem->problem));
    if (tries && !add_sample(fit, problem->problem, point, &reason))
        return 0;
    add_for_later(fit, job, &problem->cost, problem->problem->layout->precision,
                  tries ? reason.message : NULL);
    return tries && is_out_of_memory(&reason) ? NO_MEMORY(error) : 0;
}

/* `points` has the best point, and room for another. */
static int check_same_fit(const cJSON *root, Problem *problem, double *points,
                          starling_error *error)
{
    const Cost *cost = problem->cost;
    const Precision precision = problem->layout->precision;
    double costs[2];
    TRY(check_point(cost, precision, points, error));
    probe_nudge(cost, points, points + cost->dimension);
    TRY(problem_evaluate_values(problem, points, (Request){.count = 2, .costs = costs}, error));
    const double then = json_number(root, "best.cost", NAN);
    const double share =
        cost->fast_math && precision == FLOAT32 ? SAME_FAST_FIT : SAME_FIT[precision];
    const double size = sqrt(then) + (isfinite(costs[1]) ? sqrt(costs[1]) : 0);
    if (fabs(sqrt(costs[0]) - sqrt(then)) <= share * size &&
        (double)deployment_rows(&problem->deployment) == json_number(root, "rows.count", NAN))
        return 0;
    return BAD_INPUT(error,
                     "the data or the cost has changed since the run. The best point now costs %s "
                     "over %lld rows",
                     number_text(costs[0]).text, (long long)deployment_rows(&problem->deployment));
}

static int add_checked_sample(cJSON *fit, const cJSON *root, Problem *problem,
                              starling_error *error)
{
    const cJSON *best = json_at(root, "best.x");
    if (cJSON_GetArraySize(best) != problem->cost->dimension)
        return BAD_INPUT(error, "its job has other variables than the result");
    double *points = calloc(2, problem->cost->dimension * sizeof *points), *next = points;
    if (!points)
        return NO_MEMORY(error);
    for (const cJSON *value = best->child; value; value = value->next)
        *next++ = value->valuedouble;
    int status = check_same_fit(root, problem, points, error);
    if (!status)
        status = add_sample(fit, problem, points, error);
    free(points);
    return status;
}

static int add_from_files(cJSON *fit, const cJSON *root, const char *text, const char *folder,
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
        status = add_checked_sample(fit, root, problem.problem, error);
    problem_close_with_pool(&problem);
    starling_job_free(job);
    return status;
}

static int rebuild_fit(cJSON *fit, const cJSON *root, const cJSON *stored, const char *folder,
                       starling_error *error)
{
    const char *precision = json_string(root, "precision");
    if (!json_at(stored, "job") || !json_at(stored, "folder") || !precision)
        return json_at(stored, "missing")
                   ? BAD_INPUT(error, "%s", json_string(stored, "missing"))
                   : BAD_INPUT(error, "the rows or the cost were not in files. %s", ADVICE);
    cJSON *job = cJSON_CreateObject();
    char *text = NULL;
    add_job(job, json_at(stored, "job"), precision);
    TRY(json_finish(job, &text, error));
    int status = add_from_files(fit, root, text, json_string(stored, "folder"), error);
    if (status && folder && !path_same_file(*folder ? folder : ".", json_string(stored, "folder")))
        status = add_from_files(fit, root, text, folder, &(starling_error){0});
    free(text);
    return status;
}

void fit_complete(cJSON *root, const char *folder)
{
    if (!json_at(root, "fit") || json_at(root, "fit.rows"))
        return;
    cJSON *stored = cJSON_DetachItemFromObjectCaseSensitive(root, "fit");
    cJSON *fit = json_add_object(root, "fit");
    starling_error reason;
    if (rebuild_fit(fit, root, stored, folder, &reason))
        json_add_text(fit, "missing", reason.message);
    cJSON_Delete(stored);
}
