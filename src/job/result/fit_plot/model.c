#include "job/result/fit_plot/model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_SPLIT_COLUMN = 8, WIDEST_CURVED_ROW = 4096 };

static const double ROUNDING[] = {[FLOAT64] = 1e-9, [FLOAT32] = 2e-5};

static double itself(double value)
{
    return value;
}

static double square(double value)
{
    return value < 0 ? NAN : value * value;
}

static double reciprocal(double value)
{
    return 1 / value;
}

/* A function in which the residual may be a straight line, and its inverse. */
typedef struct Link {
    double (*to)(double), (*from)(double);
} Link;

static const Link LINKS[] = {
    {itself, itself}, {log, exp}, {sqrt, square}, {reciprocal, reciprocal}};

typedef struct ModelSearch {
    const Probe *probe;
    const Layout *layout;
    const double *point;
    double *nudged;
    HostRows spare; /* for the curve, if it has memory */
    Model *model;
    const Link *link; /* of the measured quantity */
    int score;        /* how likely that quantity is to be the measured one */
} ModelSearch;

/* Each row's residual with a quantity at its lowest and at its highest. */
typedef struct Ends {
    double low[PROBED_ROWS], high[PROBED_ROWS];
} Ends;

static char *place_of(const ModelSearch *search, const HostRows *rows, const Quantity *quantity,
                      int row)
{
    return rows->columns[quantity->field] + quantity->offset +
           (int64_t)row * search->layout->column_bytes[quantity->field];
}

static void read_quantity(const ModelSearch *search, Quantity *quantity)
{
    const HostRows *sample = &search->probe->sample;
    double *values = quantity->values;
    for (int i = 0; i < sample->count; i++) {
        values[i] = element_value(place_of(search, sample, quantity, i), quantity->element,
                                  search->layout->precision);
        if (values[i] < values[quantity->lowest] || isnan(values[quantity->lowest]))
            quantity->lowest = i;
        if (values[i] > values[quantity->highest] || isnan(values[quantity->highest]))
            quantity->highest = i;
    }
}

static void list_quantities(const ModelSearch *search)
{
    const Layout *layout = search->layout;
    Model *model = search->model;
    for (int field = 0; field < layout->column_count; field++) {
        const Column *column =
            dataset_column(search->probe->problem->pool->rows, layout->columns[field]);
        const int64_t count = column_row_elements(column);
        if (!is_first_use(layout, field) || column->element == ELEMENT_COMPLEX ||
            column->rank > 1 || count > LONGEST_SPLIT_COLUMN)
            continue;
        for (int i = 0; i < count && model->quantity_count < MOST_QUANTITIES; i++) {
            Quantity *quantity = &model->quantities[model->quantity_count++];
            *quantity = (Quantity){.field = field,
                                   .offset = i * element_bytes(column->element, layout->precision),
                                   .element = column->element};
            snprintf(quantity->name, sizeof quantity->name, column->rank ? "%.*s[%d]" : "%.*s",
                     LONGEST_NAME, column->name, i);
            read_quantity(search, quantity);
        }
    }
}

/* Whether the quantity varies, and one row's value of it is safe in another. C code may use a whole
 * number as an index, which need not suit another row. */
static bool may_vary(const ModelSearch *search, const Quantity *quantity)
{
    const Problem *problem = search->probe->problem;
    bool can_index = problem->cost->table_count || search->layout->is_prepared, is_whole = true;
    for (int field = 0; field < search->layout->column_count; field++)
        can_index |= dataset_column(problem->pool->rows, search->layout->columns[field])->rank > 0;
    for (int i = 0; i < search->probe->sample.count; i++)
        is_whole &= quantity->values[i] == floor(quantity->values[i]);
    return quantity->values[quantity->lowest] < quantity->values[quantity->highest] &&
           (problem->cost->expression || !is_whole || !can_index);
}

/* Finds the residuals of `rows` with `quantity` at its lowest and at its highest in the sample. It
 * leaves the rows as they were. */
static void find_ends(const ModelSearch *search, const HostRows *rows, const Quantity *quantity,
                      const double *point, Ends *ends)
{
    const size_t bytes = (size_t)element_bytes(quantity->element, search->layout->precision);
    const HostRows *sample = &search->probe->sample;
    double kept[PROBED_ROWS], extremes[2];
    memcpy(&extremes[0], place_of(search, sample, quantity, quantity->lowest), bytes);
    memcpy(&extremes[1], place_of(search, sample, quantity, quantity->highest), bytes);
    for (int i = 0; i < rows->count; i++)
        memcpy(&kept[i], place_of(search, rows, quantity, i), bytes);
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < rows->count; i++)
            memcpy(place_of(search, rows, quantity, i), &extremes[side], bytes);
        probe_residuals(search->probe, rows, point, side ? ends->high : ends->low);
    }
    for (int i = 0; i < rows->count; i++)
        memcpy(place_of(search, rows, quantity, i), &kept[i], bytes);
}

/* The linked value at which the line through a row's ends is zero. */
static double root_of(const Quantity *quantity, const Link *link, const Ends *ends, int row)
{
    const double low = link->to(quantity->values[quantity->lowest]);
    const double high = link->to(quantity->values[quantity->highest]);
    return (low * ends->high[row] - high * ends->low[row]) / (ends->high[row] - ends->low[row]);
}

/* Whether every row's residual is a straight line in the linked quantity. A weight would pass that
 * test too, so a quantity whose root is zero in every row is refused. */
static bool is_line(const ModelSearch *search, const Quantity *quantity, const Link *link,
                    const Ends *ends)
{
    const double rounding = ROUNDING[search->layout->precision];
    const double low = link->to(quantity->values[quantity->lowest]);
    const double high = link->to(quantity->values[quantity->highest]);
    const int count = search->probe->sample.count;
    int rooted = 0;
    for (int i = 0; i < count; i++) {
        const double share = (link->to(quantity->values[i]) - low) / (high - low);
        const double expected = ends->low[i] + share * (ends->high[i] - ends->low[i]);
        const double size = fabs(ends->low[i]) + fabs(ends->high[i]);
        if (!(fabs(expected - search->model->residuals[i]) <= rounding * size))
            return false;
        const double root = root_of(quantity, link, ends, i);
        rooted += isfinite(root) && fabs(root) > 10 * rounding * fabs(high - low);
    }
    return rooted > 0;
}

/* Whether the line's slope is the same at another point. That holds for the measured quantity. A
 * model may be linear in an input too, but there the variables set the slope. */
static bool keeps_its_slope(const ModelSearch *search, const Quantity *quantity, const Ends *ends)
{
    Ends other;
    find_ends(search, &search->probe->sample, quantity, search->nudged, &other);
    for (int i = 0; i < search->probe->sample.count; i++)
        if (fabs((other.high[i] - other.low[i]) - (ends->high[i] - ends->low[i])) >
            ROUNDING[search->layout->precision] *
                (fabs(other.high[i]) + fabs(other.low[i]) + fabs(ends->high[i] - ends->low[i])))
            return false;
    return true;
}

/* Makes `quantity` the measured one if it scores at least as well as any before it, so that `y`
 * wins in `model - y`. A relative residual is a line in the reciprocal, with the model as its
 * slope. */
static void consider(ModelSearch *search, const Quantity *quantity)
{
    Ends ends;
    find_ends(search, &search->probe->sample, quantity, search->point, &ends);
    const Link *link = LINKS;
    while (!is_line(search, quantity, link, &ends))
        if (++link == LINKS + COUNT_OF(LINKS))
            return;
    const int score = 4 * keeps_its_slope(search, quantity, &ends) +
                      2 * (strcmp(quantity->name, "y") == 0) + (link->to == reciprocal);
    if (!score || score < search->score)
        return;
    search->score = score;
    search->link = link;
    search->model->measured = quantity;
    for (int i = 0; i < search->probe->sample.count; i++)
        search->model->values[i] = link->from(root_of(quantity, link, &ends, i));
}

/* The model at `count` values of a quantity, with all else as in the sample's row `like`. */
static void model_along(const ModelSearch *search, HostRows *rows, int like, const Quantity *along,
                        const double *at, int count, double *values)
{
    const Layout *layout = search->layout;
    rows->count = count;
    for (int i = 0; i < count; i++) {
        for (int field = 0; field < layout->column_count; field++) {
            const size_t bytes = (size_t)layout->column_bytes[field];
            memcpy(rows->columns[field] + i * bytes,
                   search->probe->sample.columns[field] + like * bytes, bytes);
        }
        void *place = place_of(search, rows, along, i);
        if (layout->precision == FLOAT32)
            *(float *)place = (float)at[i];
        else
            *(double *)place = at[i];
    }
    Ends ends;
    find_ends(search, rows, search->model->measured, search->point, &ends);
    for (int i = 0; i < count; i++)
        values[i] = search->link->from(root_of(search->model->measured, search->link, &ends, i));
}

/* Draws the model as a curve along one quantity, if it depends on that one alone. */
static void try_curve(const ModelSearch *search, HostRows *rows, const Quantity *along)
{
    Model *model = search->model;
    const Quantity *measured = model->measured;
    const int count = search->probe->sample.count;
    const double slack =
        1e-3 * (measured->values[measured->highest] - measured->values[measured->lowest]);
    const double low = along->values[along->lowest], high = along->values[along->highest];
    double values[PROBED_ROWS], at[CURVE_POINTS];
    int like = 0, near_zero = 0;
    while (like + 1 < count && !isfinite(model->values[like]))
        like++;
    model_along(search, rows, like, along, along->values, count, values);
    for (int i = 0; i < count; i++) {
        if (isfinite(model->values[i]) && !(fabs(values[i] - model->values[i]) <= slack))
            return;
        near_zero += along->values[i] < high / 20;
    }
    model->along = along;
    model->is_log = low > 0 && high > 100 * low && 2 * near_zero >= count;
    for (int i = 0; i < CURVE_POINTS; i++) {
        const double share = (double)i / (CURVE_POINTS - 1);
        at[i] =
            fmin(model->is_log ? low * pow(high / low, share) : low + (high - low) * share, high);
    }
    model_along(search, rows, like, along, at, CURVE_POINTS, model->curve);
}

static void take_residuals(void *context)
{
    const ModelSearch *search = context;
    probe_residuals(search->probe, &search->probe->sample, search->point, search->model->residuals);
}

static void split_residuals(void *context)
{
    ModelSearch *search = context;
    const Model *model = search->model;
    const Quantity *const end = model->quantities + model->quantity_count;
    for (const Quantity *quantity = model->quantities; quantity < end; quantity++)
        if (may_vary(search, quantity))
            consider(search, quantity);
    if (!model->measured || !search->spare.memory)
        return;
    for (const Quantity *along = model->quantities; !model->along && along < end; along++)
        if (along != model->measured && along->element == ELEMENT_REAL && may_vary(search, along))
            try_curve(search, &search->spare, along);
}

/* Runs on the first device's thread, where a crash or a hang can be caught. Such a fault does not
 * count against the device. One on rows that mix the sample's values loses only the model. */
static int run_guarded(ActiveDevice *active, void *context, starling_error *error)
{
    Model *model = ((ModelSearch *)context)->model;
    Guard *guard = &active->home->device->guard;
    if (active->index)
        return 0;
    guard_run(guard, take_residuals, context);
    const int status = guard_status(guard, error);
    guard_run(guard, split_residuals, context);
    if (guard->fault)
        model->measured = model->along = NULL;
    guard_clear(guard);
    return status;
}

int model_find(const Probe *probe, const double *point, Model *model, starling_error *error)
{
    const Cost *cost = probe->problem->cost;
    ModelSearch search = {probe, probe->problem->layout, point,
                          calloc((size_t)cost->dimension, sizeof(double)), .model = model};
    int status = search.nudged ? 0 : NO_MEMORY(error);
    if (!status && search.layout->row_bytes <= WIDEST_CURVED_ROW)
        status = probe_allocate_rows(probe, PROBED_ROWS, &search.spare, error);
    if (!status) {
        probe_nudge(cost, point, search.nudged);
        memset(model, 0, sizeof *model);
        list_quantities(&search);
        status = deployment_compute(&probe->problem->deployment, run_guarded, &search, error);
    }
    free(search.spare.memory);
    free(search.nudged);
    return status;
}
