#include "job/result/fit_plot/plot.h"

#include "job/result/fields.h"
#include "job/result/fit_plot/model.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_STORED_COLUMNS = 6 };

/* The fit of a result with one best point. */
typedef struct BestFit {
    cJSON *fit;
    const cJSON *root;
    const double *point; /* NULL if it is to be read from `root` */
} BestFit;

static void add_integers(cJSON *parent, const char *key, const int *integers, int count)
{
    double values[PROBED_ROWS];
    for (int i = 0; i < count; i++)
        values[i] = integers[i];
    result_add_series(parent, key, values, count);
}

static void add_series(cJSON *fit, const Probe *probe)
{
    cJSON *series = json_add_object(fit, "series"), *names = json_add_list(series, "names");
    for (int i = 0; i < probe->series_count; i++)
        json_add_text(names, NULL,
                      probe->grouping ? probe->grouping->groups[probe->series_names[i]]
                                      : number_text((double)probe->series_names[i] + 1).text);
    add_integers(series, "of", probe->series, probe->sample.count);
    if (probe->grouping) {
        json_add_text(series, "per", probe->grouping->per);
        json_add_number(series, "count", probe->grouping->count);
    } else {
        add_integers(fit, "places", probe->sample.places, probe->sample.count);
    }
}

static void add_curves(cJSON *curve, const Probe *probe, const Model *model)
{
    json_add_text(curve, "along", model->along->name);
    json_add_flag(curve, "log", model->is_log);
    if (!probe->series_count)
        result_add_series(curve, "model", model->curves->values, model->curve_points);
    cJSON *list = probe->series_count ? json_add_list(curve, "series") : NULL;
    for (const Curve *own = model->curves; own < model->curves + probe->series_count; own++) {
        cJSON *item = json_append_object(list);
        json_add_number(item, "from", own->from);
        json_add_number(item, "to", own->to);
        result_add_series(item, "model", own->values, model->curve_points);
    }
}

static void add_model(cJSON *fit, const Probe *probe, const Model *model)
{
    const int count = probe->sample.count;
    result_add_series(fit, "rows", probe->rows, count);
    if (probe->is_partial)
        json_add_flag(fit, "partial", true);
    result_add_series(fit, "residual", model->residuals, count);
    if (probe->series_count)
        add_series(fit, probe);
    if (model->named_x)
        json_add_text(fit, "axis", model->named_x->name);
    cJSON *columns = json_add_object(fit, "columns");
    for (int i = 0; i < model->quantity_count; i++) {
        const Quantity *quantity = &model->quantities[i];
        if (i < MOST_STORED_COLUMNS || quantity == model->measured || quantity == model->along ||
            quantity == model->named_x)
            result_add_series(columns, quantity->name, quantity->values, count);
    }
    if (!model->measured)
        return;
    json_add_text(fit, "measured", model->measured->name);
    result_add_series(fit, "model", model->values, count);
    if (model->along)
        add_curves(json_add_object(fit, "curve"), probe, model);
}

/* A row's further residuals follow as `others`, each with a `fit` in the form of the first. */
static int add_models(cJSON *fit, Probe *probe, const double *point, Model *model,
                      starling_error *error)
{
    const Layout *layout = probe->problem->layout;
    TRY(model_find(probe, point, model, error));
    add_model(fit, probe, model);
    cJSON *others =
        layout->row_residuals > 1 && !rows_are_series(layout) ? json_add_list(fit, "others") : NULL;
    for (int place = 1; others && place < layout->row_residuals; place++) {
        for (int i = 0; i < probe->sample.count; i++)
            probe->sample.places[i] = place;
        TRY(model_find(probe, point, model, error));
        add_model(json_add_object(json_append_object(others), "fit"), probe, model);
    }
    return 0;
}

int fit_add_sample(cJSON *fit, Probe *probe, Range rows, const double *point, starling_error *error)
{
    TRY(probe_sample(probe, rows, error));
    if (!probe->sample.count)
        return BAD_INPUT(error, "no row is kept in this process's memory");
    Model *model = malloc(sizeof *model);
    const int status = model ? add_models(fit, probe, point, model, error) : NO_MEMORY(error);
    free(model);
    return status;
}

void fit_add_residuals(cJSON *root, const double *residuals, int64_t count)
{
    double places[PROBED_ROWS], values[PROBED_ROWS];
    const int drawn = (int)smaller(count, PROBED_ROWS);
    for (int i = 0; i < drawn; i++) {
        const int64_t place = sample_in_stretch(i, drawn, count);
        places[i] = (double)place;
        values[i] = residuals[place];
    }
    cJSON *fit = json_add_object(root, "fit");
    result_add_series(fit, "rows", places, drawn);
    result_add_series(fit, "residual", values, drawn);
    json_add_object(fit, "columns");
}

static int sample_all_rows(Problem *problem, void *context, starling_error *error)
{
    const BestFit *best = context;
    const Range rows = {0, deployment_rows(&problem->deployment)};
    Probe probe;
    int status = probe_open(&probe, problem, error);
    if (!status)
        status = fit_add_sample(best->fit, &probe, rows, best->point, error);
    probe_close(&probe);
    return status;
}

int fit_add(cJSON *root, const starling_job *job, const starling_problem *problem,
            const double *point, FitEffort effort, starling_error *error)
{
    BestFit best = {json_add_object(root, "fit"), root, point};
    return fit_sample_or_defer(best.fit, job, problem, effort, (FitSampler){sample_all_rows, &best},
                               error);
}

/* `points` has the best point, and room for another. */
static int check_same_fit(const cJSON *root, Problem *problem, double *points,
                          starling_error *error)
{
    const Cost *cost = problem->cost;
    double costs[2];
    TRY(check_point(cost, problem->layout->precision, points, error));
    probe_nudge(cost, points, points + cost->dimension);
    TRY(problem_evaluate_values(problem, points, (Request){.count = 2, .costs = costs}, error));
    if (fit_is_unchanged(problem, json_number(root, "best.cost", NAN), costs) &&
        (double)deployment_rows(&problem->deployment) == json_number(root, "rows.count", NAN))
        return 0;
    return BAD_INPUT(error,
                     "the data or the cost has changed since the run. The best point now costs %s "
                     "over %lld rows",
                     number_text(costs[0]).text, (long long)deployment_rows(&problem->deployment));
}

static int sample_if_unchanged(Problem *problem, void *context, starling_error *error)
{
    const BestFit *stored = context;
    const cJSON *best = json_at(stored->root, "best.x");
    if (cJSON_GetArraySize(best) != problem->cost->dimension)
        return BAD_INPUT(error, "its job has other variables than the result");
    double *points = calloc(2, problem->cost->dimension * sizeof *points), *next = points;
    if (!points)
        return NO_MEMORY(error);
    for (const cJSON *value = best->child; value; value = value->next)
        *next++ = value->valuedouble;
    int status = check_same_fit(stored->root, problem, points, error);
    if (!status)
        status = sample_all_rows(problem, &(BestFit){stored->fit, stored->root, points}, error);
    free(points);
    return status;
}

void fit_complete(cJSON *root, const char *folder)
{
    if (!json_at(root, "fit") || json_at(root, "fit.rows"))
        return;
    cJSON *stored = cJSON_DetachItemFromObjectCaseSensitive(root, "fit");
    BestFit best = {json_add_object(root, "fit"), root, NULL};
    starling_error reason;
    if (fit_sample_from_files(stored, root, folder, (FitSampler){sample_if_unchanged, &best},
                              &reason))
        json_add_text(best.fit, "missing", reason.message);
    cJSON_Delete(stored);
}
