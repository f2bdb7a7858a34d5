/* Each argument is copied into its region for a call, so that one region serves all the points. */
#include "commands/bounds/trial.h"

#include "base/hash.h"
#include "base/number.h"
#include "model/transform.h"

#include <math.h>

/* The position of a point in the unit box: the centre, four corners in a pattern, three at random,
 * and the rest at random inside. */
static double position_of(int point, int axis)
{
    const uint64_t random = hash_step(hash_step(hash_step(1, (uint64_t)point), (uint64_t)axis), 0);
    const double inside = ldexp((double)(random >> 11), -53);
    const double fixed[] = {0.5, 0, 1, axis % 2, 1 - axis % 2};
    return point < COUNT_OF(fixed)       ? fixed[point]
           : point < COUNT_OF(fixed) + 3 ? round(inside)
                                         : inside;
}

static int choose_points(BoundsTrial *trial, starling_error *error)
{
    const Layout *layout = trial->layout;
    Transform transform;
    TRY(transform_open(&transform, trial->cost, layout, false, &trial->memory, error));
    double *unit = calloc_in(&trial->memory, (size_t)transform.dimension, sizeof *unit);
    for (int i = 0; i < TRIAL_POINTS; i++) {
        TrialPoint *point = &trial->points[i];
        point->x = calloc_in(&trial->memory, 1, (size_t)point_bytes(layout));
        point->input = layout->is_prepared
                           ? calloc_in(&trial->memory, (size_t)layout->inputs, sizeof(double))
                           : point->x;
        for (int k = 0; k < trial->cost->total_count; k++)
            point->totals[k].bins =
                calloc_in(&trial->memory, (size_t)trial->cost->totals[k].bins + 1, sizeof(double));
        TRY(allocations_status(&trial->memory, error));
        for (int axis = 0; axis < transform.dimension; axis++)
            unit[axis] = unit_confine(&transform.coordinates[axis], position_of(i, axis));
        transform_from_box(&transform, unit, point->x);
    }
    return 0;
}

static void *add_region(BoundsTrial *trial, const char *what, const char *name, int64_t length,
                        int element_bytes)
{
    return regions_add(&trial->checked.regions,
                       (Region){what, name, NULL, length, .element_bytes = element_bytes},
                       &trial->memory);
}

static int add_row(BoundsTrial *trial, starling_error *error)
{
    const Layout *layout = trial->layout;
    const long *offsets = trial->checked.row_offsets;
    const size_t bytes = (size_t)offsets[layout->column_count];
    if (!(trial->row = calloc_in(&trial->memory, 1, bytes + STARLING_FIELD_GAP)))
        return NO_MEMORY(error);
    trial->checked.regions.row = (Extent){(uintptr_t)trial->row, bytes};
    for (int field = 0; field < layout->column_count; field++) {
        const Column *column = dataset_column(trial->rows, layout->columns[field]);
        regions_add(&trial->checked.regions,
                    (Region){"a row of ", column->name, trial->row + offsets[field],
                             column_row_elements(column),
                             .element_bytes = element_bytes(column->element, layout->precision)},
                    NULL);
    }
    return 0;
}

static int add_table(BoundsTrial *trial, int number, starling_error *error)
{
    const CostTable *table = &trial->cost->tables[number];
    const Precision precision = trial->layout->precision;
    const int bytes = element_bytes(table_column(table)->element, precision);
    void *start = regions_add(&trial->checked.regions,
                              (Region){"the table ", table->name, NULL,
                                       trial->layout->table_bytes[number] / bytes, bytes, true},
                              &trial->memory);
    if (!(trial->checked.tables[number] = start))
        return NO_MEMORY(error);
    TRY(dataset_prepare(table->data, &(int){0}, 1, error));
    return dataset_read(table->data, 0, precision, 0, dataset_rows(table->data), start, error);
}

int trial_set_up(BoundsTrial *trial, starling_error *error)
{
    const Cost *cost = trial->cost;
    const int real = real_bytes(trial->layout->precision);
    TRY(choose_points(trial, error));
    trial->x =
        add_region(trial, "the variables", NULL, cost->dimension + trial->layout->has_draw, real);
    trial->prepared = add_region(trial, "the prepared values", NULL, cost->prepared, real);
    trial->out =
        add_region(trial, trial->layout->lists_residuals ? "the residuals" : "the fields of Terms",
                   NULL, larger(trial->layout->total_count, trial->layout->row_residuals), real);
    trial->totals =
        add_region(trial, "the fields of Totals", NULL, cost->total_count, sizeof(double));
    trial->constraints =
        add_region(trial, "the constraint's values", NULL, MOST_CONSTRAINTS, sizeof(double));
    for (int i = 0; i < cost->total_count; i++)
        if (cost->totals[i].bins)
            trial->bins[i] = add_region(trial, "the bins of ", cost->totals[i].name,
                                        cost->totals[i].bins, sizeof(double));
    TRY(allocations_status(&trial->memory, error));
    for (int i = 0; i < cost->table_count; i++)
        TRY(add_table(trial, i, error));
    return trial->rows ? add_row(trial, error) : 0;
}

static size_t input_bytes(const BoundsTrial *trial)
{
    return (size_t)trial->layout->inputs * (size_t)real_bytes(trial->layout->precision);
}

/* Starts a call at a point that takes `x` and no row. */
static void take_point(BoundsTrial *trial, int point)
{
    trial->point = point;
    trial->row_number = -1;
    trial->checked.calls++;
    memcpy(trial->x, trial->points[point].x,
           (size_t)(trial->layout->dimension + trial->layout->has_draw) *
               (size_t)real_bytes(trial->layout->precision));
}

/* Bytes of this value make a NaN in either precision, which no arithmetic gives by itself. */
enum { UNSET_BYTE = 0xff };

/* Notes the prepared values that are still unset, and makes them 0. */
static void clear_unset(BoundsTrial *trial)
{
    const size_t real = (size_t)real_bytes(trial->layout->precision);
    char unset[sizeof(double)];
    memset(unset, UNSET_BYTE, sizeof unset);
    for (int64_t i = 0; i < trial->layout->inputs; i++) {
        char *value = (char *)trial->prepared + (size_t)i * real;
        if (memcmp(value, unset, real) != 0)
            continue;
        memset(value, 0, real);
        trial->unset_prepared = trial->unset_prepared ? trial->unset_prepared : i + 1;
    }
}

void trial_prepare(BoundsTrial *trial, int point)
{
    if (!trial->layout->is_prepared)
        return;
    take_point(trial, point);
    memset(trial->prepared, UNSET_BYTE, input_bytes(trial));
    trial->checked.prepare(trial->x, trial->prepared);
    clear_unset(trial);
    memcpy(trial->points[point].input, trial->prepared, input_bytes(trial));
}

void trial_take_row(BoundsTrial *trial, char *const *columns, int64_t index, int64_t number)
{
    const Layout *layout = trial->layout;
    trial->point = -1;
    trial->row_number = number;
    for (int field = 0; field < layout->column_count; field++)
        if (columns[field])
            memcpy(trial->row + trial->checked.row_offsets[field],
                   columns[field] + index * layout->column_bytes[field],
                   (size_t)layout->column_bytes[field]);
    if (layout->has_generated)
        trial->checked.generate(number, trial->row);
}

/* A total that depends on a rank is stood in for by the mean, which is at least among the values.
 */
static void accumulate(const Total *total, TrialTotal *own, double value)
{
    const bool is_first = !own->count++;
    if (total->reduction == STARLING_MIN || total->reduction == STARLING_MAX) {
        if (is_first || isnan(value) ||
            (total->reduction == STARLING_MIN ? value < own->value : value > own->value))
            own->value = value;
    } else if (!total->bins || isnan(value)) {
        own->value += value;
    } else if (value >= total->lowest && value <= total->highest) {
        const double bin = (value - total->lowest) / (total->highest - total->lowest) * total->bins;
        own->bins[smaller((int64_t)bin, total->bins - 1)]++;
    }
}

void trial_run_terms(BoundsTrial *trial, int point, bool counts)
{
    const Layout *layout = trial->layout;
    const size_t real = (size_t)real_bytes(layout->precision);
    TrialPoint *own = &trial->points[point];
    void *input = layout->is_prepared ? trial->prepared : trial->x;
    trial->point = point;
    trial->checked.calls++;
    trial->checked.regions.accesses += layout->inputs / 16; /* so that the copy counts as work */
    memcpy(input, own->input, input_bytes(trial));
    memset(trial->out, 0, (size_t)larger(layout->total_count, layout->row_residuals) * real);
    const unsigned selected = trial->checked.terms(input, trial->row, trial->out);
    own->rows += counts;
    for (int i = 0; counts && i < trial->cost->total_count; i++)
        if (selected >> i & 1)
            accumulate(
                &trial->cost->totals[i], &own->totals[i],
                element_value((char *)trial->out + i * real, ELEMENT_REAL, layout->precision));
}

/* Fills the user's Totals, scaled up to all the rows. Returns false if the search would not call
 * `finish`, or if no row was run. Each field of Totals is a double or a pointer. */
static bool name_totals(BoundsTrial *trial, const TrialPoint *point)
{
    for (int i = 0; i < trial->cost->total_count; i++) {
        const Total *total = &trial->cost->totals[i];
        const TrialTotal *own = &point->totals[i];
        if (isnan(own->value) || !point->rows)
            return false;
        const double scale = (double)dataset_rows(trial->rows) / (double)point->rows;
        const bool is_mean = total->reduction == STARLING_MEAN || total_is_ranked(total);
        const double value = total->reduction == STARLING_SUM ? own->value * scale
                             : is_mean                        ? own->value / fmax(own->count, 1)
                                                              : own->value;
        for (int bin = 0; bin < total->bins; bin++)
            trial->bins[i][bin] = ceil(own->bins[bin] * scale);
        memcpy(trial->totals + i * sizeof value,
               total->bins ? (const void *)&trial->bins[i] : &value, sizeof value);
    }
    return true;
}

void trial_finish(BoundsTrial *trial, int point)
{
    const Cost *cost = trial->cost;
    const bool has_totals = name_totals(trial, &trial->points[point]);
    take_point(trial, point);
    if (has_totals)
        trial->checked.cost(trial->x, trial->totals);
    for (int i = 0; i < cost->constraint_count; i++) {
        const Constraint *constraint = &cost->constraints[i];
        if (!constraint->function || (constraint->reads_totals && !has_totals))
            continue;
        take_point(trial, point);
        regions_resize(&trial->checked.regions, trial->constraints, constraint->count);
        trial->checked.constrain(i, trial->x, trial->totals, trial->constraints);
    }
}
