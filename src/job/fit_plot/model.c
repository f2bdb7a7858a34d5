#include "job/fit_plot/model.h"

#include "backend/guard.h"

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

typedef struct Link {
    double (*to)(double), (*from)(double);
} Link;

static const Link LINKS[] = {
    {itself, itself}, {log, exp}, {sqrt, square}, {reciprocal, reciprocal}};

typedef struct Inquiry {
    const Probe *probe;
    const Layout *layout;
    const double *point;
    double *nudged;
    Specimens spare; /* for the curve, if it has memory */
    Model *model;
    const Link *link; /* of the measured quantity */
    int merit;        /* of the same */
} Inquiry;

/* Each row's residual with a quantity at its lowest and at its highest. */
typedef struct Ends {
    double low[PROBED_ROWS], high[PROBED_ROWS];
} Ends;

static char *place_of(const Inquiry *inquiry, const Specimens *rows, const Quantity *quantity,
                      int row)
{
    return rows->columns[quantity->field] + quantity->offset +
           (int64_t)row * inquiry->layout->column_bytes[quantity->field];
}

static void read_quantity(const Inquiry *inquiry, Quantity *quantity)
{
    const Specimens *sample = &inquiry->probe->sample;
    double *values = quantity->values;
    for (int i = 0; i < sample->count; i++) {
        values[i] = element_value(place_of(inquiry, sample, quantity, i), quantity->element,
                                  inquiry->layout->precision);
        if (values[i] < values[quantity->lowest] || isnan(values[quantity->lowest]))
            quantity->lowest = i;
        if (values[i] > values[quantity->highest] || isnan(values[quantity->highest]))
            quantity->highest = i;
    }
}

static void list_quantities(const Inquiry *inquiry)
{
    const Layout *layout = inquiry->layout;
    Model *model = inquiry->model;
    for (int field = 0; field < layout->column_count; field++) {
        const Column *column =
            dataset_column(inquiry->probe->problem->pool->rows, layout->columns[field]);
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
            read_quantity(inquiry, quantity);
        }
    }
}

/* C code may use a whole number as an index, which need not suit another row. */
static bool may_vary(const Inquiry *inquiry, const Quantity *quantity)
{
    const Problem *problem = inquiry->probe->problem;
    bool can_index = problem->cost->table_count || inquiry->layout->is_prepared, is_whole = true;
    for (int field = 0; field < inquiry->layout->column_count; field++)
        can_index |= dataset_column(problem->pool->rows, inquiry->layout->columns[field])->rank > 0;
    for (int i = 0; i < inquiry->probe->sample.count; i++)
        is_whole &= quantity->values[i] == floor(quantity->values[i]);
    return quantity->values[quantity->lowest] < quantity->values[quantity->highest] &&
           (problem->cost->expression || !is_whole || !can_index);
}

/* Leaves the rows as they were. */
static void find_ends(const Inquiry *inquiry, const Specimens *rows, const Quantity *quantity,
                      const double *point, Ends *ends)
{
    const size_t bytes = (size_t)element_bytes(quantity->element, inquiry->layout->precision);
    const Specimens *sample = &inquiry->probe->sample;
    double kept[PROBED_ROWS], extremes[2];
    memcpy(&extremes[0], place_of(inquiry, sample, quantity, quantity->lowest), bytes);
    memcpy(&extremes[1], place_of(inquiry, sample, quantity, quantity->highest), bytes);
    for (int i = 0; i < rows->count; i++)
        memcpy(&kept[i], place_of(inquiry, rows, quantity, i), bytes);
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < rows->count; i++)
            memcpy(place_of(inquiry, rows, quantity, i), &extremes[side], bytes);
        probe_residuals(inquiry->probe, rows, point, side ? ends->high : ends->low);
    }
    for (int i = 0; i < rows->count; i++)
        memcpy(place_of(inquiry, rows, quantity, i), &kept[i], bytes);
}

/* The linked value at which the line through a row's ends is zero. */
static double root_of(const Quantity *quantity, const Link *link, const Ends *ends, int row)
{
    const double low = link->to(quantity->values[quantity->lowest]);
    const double high = link->to(quantity->values[quantity->highest]);
    return (low * ends->high[row] - high * ends->low[row]) / (ends->high[row] - ends->low[row]);
}

/* A weight passes for a line too, but its root is zero in every row. */
static bool is_line(const Inquiry *inquiry, const Quantity *quantity, const Link *link,
                    const Ends *ends)
{
    const double rounding = ROUNDING[inquiry->layout->precision];
    const double low = link->to(quantity->values[quantity->lowest]);
    const double high = link->to(quantity->values[quantity->highest]);
    const int count = inquiry->probe->sample.count;
    int rooted = 0;
    for (int i = 0; i < count; i++) {
        const double share = (link->to(quantity->values[i]) - low) / (high - low);
        const double expected = ends->low[i] + share * (ends->high[i] - ends->low[i]);
        const double size = fabs(ends->low[i]) + fabs(ends->high[i]);
        if (!(fabs(expected - inquiry->model->residuals[i]) <= rounding * size))
            return false;
        const double root = root_of(quantity, link, ends, i);
        rooted += isfinite(root) && fabs(root) > 10 * rounding * fabs(high - low);
    }
    return rooted > 0;
}

/* A model may be linear in its inputs, but then the variables set the slope. */
static bool keeps_its_slope(const Inquiry *inquiry, const Quantity *quantity, const Ends *ends)
{
    Ends other;
    find_ends(inquiry, &inquiry->probe->sample, quantity, inquiry->nudged, &other);
    for (int i = 0; i < inquiry->probe->sample.count; i++)
        if (fabs((other.high[i] - other.low[i]) - (ends->high[i] - ends->low[i])) >
            ROUNDING[inquiry->layout->precision] *
                (fabs(other.high[i]) + fabs(other.low[i]) + fabs(ends->high[i] - ends->low[i])))
            return false;
    return true;
}

/* A relative residual is a line in the reciprocal, with the model as its slope. Among equals the
 * later one wins, as in `model - y`. */
static void consider(Inquiry *inquiry, const Quantity *quantity)
{
    Ends ends;
    find_ends(inquiry, &inquiry->probe->sample, quantity, inquiry->point, &ends);
    const Link *link = LINKS;
    while (!is_line(inquiry, quantity, link, &ends))
        if (++link == LINKS + COUNT_OF(LINKS))
            return;
    const int merit = 4 * keeps_its_slope(inquiry, quantity, &ends) +
                      2 * (strcmp(quantity->name, "y") == 0) + (link->to == reciprocal);
    if (!merit || merit < inquiry->merit)
        return;
    inquiry->merit = merit;
    inquiry->link = link;
    inquiry->model->measured = quantity;
    for (int i = 0; i < inquiry->probe->sample.count; i++)
        inquiry->model->values[i] = link->from(root_of(quantity, link, &ends, i));
}

/* The model at `count` values of a quantity, with all else as in the sample's row `like`. */
static void follow(const Inquiry *inquiry, Specimens *rows, int like, const Quantity *along,
                   const double *at, int count, double *values)
{
    const Layout *layout = inquiry->layout;
    rows->count = count;
    for (int i = 0; i < count; i++) {
        for (int field = 0; field < layout->column_count; field++) {
            const size_t bytes = (size_t)layout->column_bytes[field];
            memcpy(rows->columns[field] + i * bytes,
                   inquiry->probe->sample.columns[field] + like * bytes, bytes);
        }
        void *place = place_of(inquiry, rows, along, i);
        if (layout->precision == FLOAT32)
            *(float *)place = (float)at[i];
        else
            *(double *)place = at[i];
    }
    Ends ends;
    find_ends(inquiry, rows, inquiry->model->measured, inquiry->point, &ends);
    for (int i = 0; i < count; i++)
        values[i] = inquiry->link->from(root_of(inquiry->model->measured, inquiry->link, &ends, i));
}

static void try_curve(const Inquiry *inquiry, Specimens *rows, const Quantity *along)
{
    Model *model = inquiry->model;
    const Quantity *measured = model->measured;
    const int count = inquiry->probe->sample.count;
    const double slack =
        1e-3 * (measured->values[measured->highest] - measured->values[measured->lowest]);
    const double low = along->values[along->lowest], high = along->values[along->highest];
    double values[PROBED_ROWS], at[CURVE_POINTS];
    int like = 0, crowded = 0;
    while (like + 1 < count && !isfinite(model->values[like]))
        like++;
    follow(inquiry, rows, like, along, along->values, count, values);
    for (int i = 0; i < count; i++) {
        if (isfinite(model->values[i]) && !(fabs(values[i] - model->values[i]) <= slack))
            return;
        crowded += along->values[i] < high / 20;
    }
    model->along = along;
    model->is_log = low > 0 && high > 100 * low && 2 * crowded >= count;
    for (int i = 0; i < CURVE_POINTS; i++) {
        const double share = (double)i / (CURVE_POINTS - 1);
        at[i] =
            fmin(model->is_log ? low * pow(high / low, share) : low + (high - low) * share, high);
    }
    follow(inquiry, rows, like, along, at, CURVE_POINTS, model->curve);
}

static void take_residuals(void *context)
{
    const Inquiry *inquiry = context;
    probe_residuals(inquiry->probe, &inquiry->probe->sample, inquiry->point,
                    inquiry->model->residuals);
}

static void split_residuals(void *context)
{
    Inquiry *inquiry = context;
    const Model *model = inquiry->model;
    const Quantity *const end = model->quantities + model->quantity_count;
    for (const Quantity *quantity = model->quantities; quantity < end; quantity++)
        if (may_vary(inquiry, quantity))
            consider(inquiry, quantity);
    if (!model->measured || !inquiry->spare.memory)
        return;
    for (const Quantity *along = model->quantities; !model->along && along < end; along++)
        if (along != model->measured && along->element == ELEMENT_REAL && may_vary(inquiry, along))
            try_curve(inquiry, &inquiry->spare, along);
}

/* On a device's thread, where a crash or a hang can be caught. Neither is the device's own, and
 * one on mixed rows costs only the model. */
static int inquire(Problem *problem, int seat, void *context, starling_error *error)
{
    Model *model = ((Inquiry *)context)->model;
    Guard *guard = &problem_device(problem, seat)->guard;
    if (seat)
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
    Inquiry inquiry = {probe, &probe->problem->layout, point,
                       calloc((size_t)cost->dimension, sizeof(double)), .model = model};
    int status = inquiry.nudged ? 0 : NO_MEMORY(error);
    if (!status && inquiry.layout->row_bytes <= WIDEST_CURVED_ROW)
        status = probe_make_room(probe, PROBED_ROWS, &inquiry.spare, error);
    if (!status) {
        probe_nudge(cost, point, inquiry.nudged);
        memset(model, 0, sizeof *model);
        list_quantities(&inquiry);
        status = problem_compute(probe->problem, inquire, &inquiry, error);
    }
    free(inquiry.spare.memory);
    free(inquiry.nudged);
    return status;
}
