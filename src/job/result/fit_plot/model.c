#include "job/result/fit_plot/model_search.h"

#include <math.h>
#include <stdlib.h>

enum { WIDEST_CURVED_ROW = 1 << 15, WIDENINGS = 14, HALVINGS = 50 };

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

static const Link LINKS[] = {
    {itself, itself}, {log, exp}, {sqrt, square}, {reciprocal, reciprocal}};

/* Each row's residual with a quantity at its lowest and at its highest. */
typedef struct Ends {
    double low[PROBED_ROWS], high[PROBED_ROWS];
} Ends;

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
    memcpy(&extremes[0], quantity_place(search, sample, quantity, quantity->lowest), bytes);
    memcpy(&extremes[1], quantity_place(search, sample, quantity, quantity->highest), bytes);
    for (int i = 0; i < rows->count; i++)
        memcpy(&kept[i], quantity_place(search, rows, quantity, i), bytes);
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < rows->count; i++)
            memcpy(quantity_place(search, rows, quantity, i), &extremes[side], bytes);
        probe_residuals(search->probe, rows, point, side ? ends->high : ends->low);
    }
    for (int i = 0; i < rows->count; i++)
        memcpy(quantity_place(search, rows, quantity, i), &kept[i], bytes);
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
    if ((!score && !search->named_y) || score < search->score)
        return;
    search->score = score;
    search->link = link;
    search->model->measured = quantity;
}

/* The sign of each row's residual with the measured quantity `at` these values. */
static void find_signs(const ModelSearch *search, const HostRows *rows, const double *at,
                       double *signs)
{
    for (int i = 0; i < rows->count; i++)
        quantity_write(search, rows, search->model->measured, i, at[i]);
    probe_residuals(search->probe, rows, search->point, signs);
    for (int i = 0; i < rows->count; i++)
        signs[i] = isnan(signs[i]) ? NAN : signs[i] > 0 ? 1 : -1;
}

/* For a residual that is no line: widens a bracket around each row's measured value, and then
 * halves it. */
static void solve_by_bisection(const ModelSearch *search, const HostRows *rows, double *values)
{
    const int count = rows->count;
    const Quantity *measured = search->model->measured;
    const double range = measured->values[measured->highest] - measured->values[measured->lowest];
    double kept[PROBED_ROWS] = {0}, near[PROBED_ROWS] = {0}, far[PROBED_ROWS] = {0},
           own_signs[PROBED_ROWS] = {0}, signs[PROBED_ROWS] = {0};
    for (int i = 0; i < count; i++) {
        near[i] = kept[i] = element_value(quantity_place(search, rows, measured, i), ELEMENT_REAL,
                                          search->layout->precision);
        far[i] = NAN;
    }
    find_signs(search, rows, kept, own_signs);
    for (int turn = 0; turn < 2 * WIDENINGS + HALVINGS; turn++) {
        const double reach = ldexp(turn % 2 ? range : -range, turn / 2 - WIDENINGS / 2);
        for (int i = 0; i < count; i++)
            values[i] = !isnan(far[i]) ? near[i] / 2 + far[i] / 2
                                       : kept[i] + (turn < 2 * WIDENINGS ? reach : 0);
        find_signs(search, rows, values, signs);
        for (int i = 0; i < count; i++)
            if (signs[i] == -own_signs[i])
                far[i] = values[i];
            else if (!isnan(far[i]))
                near[i] = values[i];
    }
    for (int i = 0; i < count; i++) {
        values[i] = far[i];
        quantity_write(search, rows, measured, i, kept[i]);
    }
}

void model_at_rows(const ModelSearch *search, const HostRows *rows, double *values)
{
    if (!search->link) {
        solve_by_bisection(search, rows, values);
        return;
    }
    Ends ends;
    find_ends(search, rows, search->model->measured, search->point, &ends);
    for (int i = 0; i < rows->count; i++)
        values[i] = search->link->from(root_of(search->model->measured, search->link, &ends, i));
}

static void take_residuals(void *context)
{
    const ModelSearch *search = context;
    probe_residuals(search->probe, &search->probe->sample, search->point, search->model->residuals);
}

static void split_residuals(void *context)
{
    ModelSearch *search = context;
    Model *model = search->model;
    const Quantity *const end = model->quantities + model->quantity_count, *named = search->named_y;
    for (const Quantity *quantity = model->quantities; quantity < end; quantity++)
        if ((named ? quantity == named : quantity != model->named_x) && may_vary(search, quantity))
            consider(search, quantity);
    if (!model->measured && named && named->element == ELEMENT_REAL && may_vary(search, named))
        model->measured = named;
    if (!model->measured)
        return;
    model_at_rows(search, &search->probe->sample, model->values);
    for (const Quantity *along = model->quantities;
         search->spare.memory && !model->along && along < end; along++)
        if (along != model->measured && along->element == ELEMENT_REAL &&
            (!model->named_x || along == model->named_x) && may_vary(search, along))
            curves_try(search, &search->spare, along);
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
        quantities_list(&search);
        status = deployment_compute(&probe->problem->deployment, run_guarded, &search, error);
    }
    free(search.spare.memory);
    free(search.nudged);
    return status;
}
