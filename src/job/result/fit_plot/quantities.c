/* The numbers in a fit's rows that may be measured, or that its model may be drawn along. */
#include "job/result/fit_plot/model_search.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

enum { LONGEST_SPLIT_COLUMN = 8 };

char *quantity_place(const ModelSearch *search, const HostRows *rows, const Quantity *quantity,
                     int row)
{
    return rows->columns[quantity->field] + quantity->offset +
           (int64_t)(rows->places[row] / quantity->places_a_step) * quantity->step +
           (int64_t)row * search->layout->column_bytes[quantity->field];
}

void quantity_write(const ModelSearch *search, const HostRows *rows, const Quantity *quantity,
                    int row, double value)
{
    void *place = quantity_place(search, rows, quantity, row);
    if (search->layout->precision == FLOAT32)
        *(float *)place = (float)value;
    else
        *(double *)place = value;
}

static void add_quantity(const ModelSearch *search, const Quantity *described)
{
    const HostRows *sample = &search->probe->sample;
    if (search->model->quantity_count == MOST_QUANTITIES)
        return;
    Quantity *quantity = &search->model->quantities[search->model->quantity_count++];
    *quantity = *described;
    double *values = quantity->values;
    for (int i = 0; i < sample->count; i++) {
        values[i] = element_value(quantity_place(search, sample, quantity, i), quantity->element,
                                  search->layout->precision);
        if (values[i] < values[quantity->lowest] || isnan(values[quantity->lowest]))
            quantity->lowest = i;
        if (values[i] > values[quantity->highest] || isnan(values[quantity->highest]))
            quantity->highest = i;
    }
}

/* A series of complex residuals has two for each element of a real column. */
static void add_column(const ModelSearch *search, int field, const Column *column)
{
    static const char *const ENDINGS[] = {"", ".re", ".im"};
    const Layout *layout = search->layout;
    const int parts = column->element == ELEMENT_COMPLEX ? 2 : 1;
    const int64_t numbers = parts * column_row_elements(column);
    const bool follows = rows_are_series(layout) &&
                         (numbers == layout->row_residuals || 2 * numbers == layout->row_residuals);
    Quantity quantity = {
        .field = field, .places_a_step = 1, .element = parts == 2 ? ELEMENT_REAL : column->element};
    const int bytes = element_bytes(quantity.element, layout->precision);
    if (follows) {
        snprintf(quantity.name, sizeof quantity.name, "%.*s", LONGEST_NAME, column->name);
        quantity.step = bytes;
        quantity.places_a_step = layout->row_residuals / (int)numbers;
        add_quantity(search, &quantity);
    }
    for (int i = 0; !follows && column->rank <= 1 && numbers <= LONGEST_SPLIT_COLUMN && i < numbers;
         i++) {
        char index[8] = "";
        if (column->rank)
            snprintf(index, sizeof index, "[%d]", i / parts % LONGEST_SPLIT_COLUMN);
        snprintf(quantity.name, sizeof quantity.name, "%.*s%s%s", LONGEST_NAME, column->name, index,
                 ENDINGS[parts - 1 + i % parts]);
        quantity.offset = i * bytes;
        add_quantity(search, &quantity);
    }
}

static bool numbers_groups(const Cost *cost, int column)
{
    bool found = false;
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++)
        found |= v->per && v->group_column == column;
    return found;
}

/* A column that is split into several stands for the one that has the number of the residual. */
static const Quantity *find_named(const ModelSearch *search, const char *name)
{
    const Model *model = search->model;
    const Quantity *found = NULL;
    int parts = 0;
    for (const Quantity *own = model->quantities;
         name && own < model->quantities + model->quantity_count; own++) {
        const size_t length = strlen(name);
        if (strcmp(own->name, name) == 0)
            return own;
        if (strncasecmp_l(own->name, name, length, number_locale()) == 0 &&
            strchr("[.", own->name[length]) && parts++ <= *search->probe->sample.places)
            found = own;
    }
    return found;
}

void quantities_list(ModelSearch *search)
{
    const Layout *layout = search->layout;
    const Problem *problem = search->probe->problem;
    for (int field = 0; field < layout->column_count; field++)
        if (is_first_use(layout, field) && !numbers_groups(problem->cost, layout->columns[field]))
            add_column(search, field, dataset_column(problem->pool->rows, layout->columns[field]));
    search->model->named_x = find_named(search, problem->cost->drawn_x);
    search->named_y = find_named(search, problem->cost->drawn_y);
}
