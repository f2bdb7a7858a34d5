/* The model as a curve along one quantity. */
#include "job/result/fit_plot/model_search.h"

#include <math.h>

enum { SERIES_CURVE_POINTS = 100 };

/* The model at `count` values of a quantity, with all else as in the sample's row `like`. */
static void model_along(const ModelSearch *search, HostRows *rows, int like, const Quantity *along,
                        const double *at, int count, double *values)
{
    const Layout *layout = search->layout;
    const HostRows *sample = &search->probe->sample;
    rows->count = count;
    for (int i = 0; i < count; i++) {
        for (int field = 0; field < layout->column_count; field++) {
            const size_t bytes = (size_t)layout->column_bytes[field];
            memcpy(rows->columns[field] + i * bytes, sample->columns[field] + like * bytes, bytes);
        }
        rows->places[i] = sample->places[like];
        quantity_write(search, rows, along, i, at[i]);
    }
    model_at_rows(search, rows, values);
}

/* False if the model at the rows of this `series` depends on more than `along`. */
static bool find_curve(const ModelSearch *search, HostRows *rows, const Quantity *along, int series)
{
    Model *model = search->model;
    const Probe *probe = search->probe;
    const Quantity *measured = model->measured;
    const double slack =
        1e-3 * (measured->values[measured->highest] - measured->values[measured->lowest]);
    Curve *curve = &model->curves[series];
    double values[PROBED_ROWS], at[PROBED_ROWS], wanted[PROBED_ROWS];
    int like = -1, count = 0;
    curve->from = curve->to = NAN;
    for (int i = 0; i < probe->sample.count; i++) {
        if (probe->series[i] != series)
            continue;
        like = like < 0 || !isfinite(model->values[like]) ? i : like;
        curve->from = fmin(curve->from, at[count] = along->values[i]);
        curve->to = fmax(curve->to, along->values[i]);
        wanted[count++] = model->values[i];
    }
    if (like < 0)
        return true;
    model_along(search, rows, like, along, at, count, values);
    for (int i = 0; i < count; i++)
        if (isfinite(wanted[i]) && !(fabs(values[i] - wanted[i]) <= slack))
            return false;
    for (int i = 0; i < model->curve_points; i++) {
        const double share = (double)i / (model->curve_points - 1), low = curve->from,
                     high = curve->to;
        at[i] =
            fmin(model->is_log ? low * pow(high / low, share) : low + (high - low) * share, high);
    }
    model_along(search, rows, like, along, at, model->curve_points, curve->values);
    return true;
}

void curves_try(const ModelSearch *search, HostRows *rows, const Quantity *along)
{
    Model *model = search->model;
    const int count = search->probe->sample.count, series_count = search->probe->series_count;
    const double low = along->values[along->lowest], high = along->values[along->highest];
    int near_zero = 0;
    for (int i = 0; i < count; i++)
        near_zero += along->values[i] < high / 20;
    model->is_log = low > 0 && high > 100 * low && 2 * near_zero >= count;
    model->curve_points = series_count ? SERIES_CURVE_POINTS : CURVE_POINTS;
    for (int series = 0; series < larger(series_count, 1); series++)
        if (!find_curve(search, rows, along, series))
            return;
    model->along = along;
}
