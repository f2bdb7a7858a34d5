/* Writes the cost file and the variables of a new job. */
#include "commands/init/init.h"

#include "base/number.h"
#include "compile/source.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { BLOCK_ROWS = 256 };

static const double DEFAULT_SIZE = 10, LARGEST_BOUND = 1e15;

/* One number of each row. */
typedef struct Operand {
    const char *name;
    const Column *column;
    int64_t element;
    InitRange range;
} Operand;

static void add_variable(InitCost *cost, const char *name, double size)
{
    const double power = ceil(log10(fmin(fmax(size, 1 / LARGEST_BOUND), LARGEST_BOUND)));
    const NumberText bound = number_text(power < 0 ? 1 / pow(10, -power) : pow(10, power));
    text_format(&cost->variables, "%s    {\"name\": \"%s\", \"min\": -%s, \"max\": %s}",
                cost->variables.length ? ",\n" : "", name, bound.text, bound.text);
}

void init_plain_cost(InitCost *cost)
{
    add_variable(cost, "a", 10);
    add_variable(cost, "b", 10);
    text_add(&cost->code,
             "/* The cost to minimise. `x` holds the job's variables in order. This one is lowest\n"
             " * at a = 3, b = -1. */\n"
             "real cost(const real *x)\n"
             "{\n"
             "    const real a = x[0], b = x[1];\n"
             "    return (a - 3) * (a - 3) + (b + 1) * (b + 1);\n"
             "}\n");
}

/* Of a complex number, its magnitude; of a missing one, NaN. */
static double value_at(const void *values, const Column *column, int64_t i)
{
    const Element element = column->element;
    const void *at = (const char *)values + i * element_bytes(element, FLOAT64);
    const double value = element_value(at, element, FLOAT64);
    if (column->has_fill && column_find_missing(column, FLOAT64, at, 1) == 0)
        return NAN;
    return element == ELEMENT_COMPLEX ? hypot(value, ((const double *)at)[1]) : value;
}

static int find_range(const Dataset *rows, int index, Operand *operand, starling_error *error)
{
    const Column *column = operand->column;
    void *block = malloc((size_t)(BLOCK_ROWS * column_row_bytes(column, FLOAT64)));
    int status = block ? 0 : NO_MEMORY(error);
    InitRange range = {INFINITY, -INFINITY, .has_missing = false};
    for (int64_t first = 0; !status && first < dataset_rows(rows); first += BLOCK_ROWS) {
        const int64_t count = smaller(BLOCK_ROWS, dataset_rows(rows) - first);
        status = dataset_read_unselected(rows, index, FLOAT64, first, count, block, error);
        for (int64_t row = 0; !status && row < count; row++)
            init_range_add(&range, value_at(block, column,
                                            row * column_row_elements(column) + operand->element));
    }
    free(block);
    if (range.least > range.most) {
        range.least = operand->range.least;
        range.most = operand->range.most;
    }
    operand->range = range;
    return status;
}

/* Makes `operand` the first or the last number of a chosen column, and finds its range. Fails if
 * the column cannot be read. */
static int make_operand(Dataset *rows, const InitRows *chosen, int place, bool is_last,
                        Operand *operand, starling_error *error)
{
    const int index = dataset_find(rows, chosen->names[place]);
    const Column *column = dataset_column(rows, index);
    *operand = (Operand){chosen->names[place],
                         column,
                         is_last ? column_row_elements(column) - 1 : 0,
                         {-DEFAULT_SIZE, DEFAULT_SIZE, .has_missing = true}};
    if (chosen->is_slow || chosen->is_surveyed)
        return 0;
    int status = dataset_prepare(rows, &index, 1, error);
    if (!status)
        status = find_range(rows, index, operand, error);
    dataset_release(rows, index);
    return status;
}

static void write_operand(Text *code, const char *name, const Operand *operand)
{
    const bool is_complex = operand->column->element == ELEMENT_COMPLEX;
    text_format(code, "    const real %s = %srow->%s", name, is_complex ? "cabs(" : "",
                operand->name);
    for (int axis = 0; axis < operand->column->rank; axis++)
        text_format(code, "[%" PRId64 "]", operand->element ? operand->column->shape[axis] - 1 : 0);
    text_add(code, is_complex ? ");\n" : ";\n");
}

static void write_heading(Text *code, const Dataset *rows, const InitRows *chosen)
{
    text_add(code,
             "/* One row's misfit, which Starling squares and sums over the rows. Replace the\n"
             " * model with your own. `x` holds the job's variables in order, and a Row has:\n"
             " *\n");
    for (int i = 0; i < chosen->count; i++) {
        const Column *column = dataset_column(rows, dataset_find(rows, chosen->names[i]));
        text_format(code, " *     %s %s", ELEMENT_TYPES[column->element], chosen->names[i]);
        source_add_extents(column, code);
        text_add(code, ";\n");
    }
    text_add(code, " */\nreal term(const real *x, const Row *row)\n{\n");
}

static double size_of(const Operand *operand)
{
    const double size = fmax(fabs(operand->range.least), fabs(operand->range.most));
    return size ? size : 1;
}

/* `input` may be NULL. */
static void write_fit(InitCost *cost, const Operand *input, const Operand *measured)
{
    Text *code = &cost->code;
    const double span = input && input->range.most > input->range.least
                            ? input->range.most - input->range.least
                            : 1;
    const double slope = 2 * size_of(measured) / span;
    add_variable(cost, "offset", size_of(measured) + (input ? slope * size_of(input) : 0));
    if (input)
        add_variable(cost, "slope", slope);
    text_format(code, "    const real offset = x[0]%s;\n", input ? ", slope = x[1]" : "");
    if (input)
        write_operand(code, "input", input);
    write_operand(code, "measured", measured);
    cost->skips_missing = measured->range.has_missing || (input && input->range.has_missing);
    if (measured->range.has_infinity || (input && input->range.has_infinity))
        text_format(
            code,
            "    if (%sisinf(measured))\n"
            "        return 0; /* this hides the row from the fit, but errors still count it */\n",
            input ? "isinf(input) || " : "");
    text_format(code, "    return offset%s - measured;\n}\n", input ? " + slope * input" : "");
}

static int write_surveyed_fit(Dataset *rows, const InitRows *chosen, InitCost *cost,
                              starling_error *error)
{
    const InitOperand *surveyed = chosen->operands;
    const bool has_input = surveyed[0].place >= 0;
    Operand input, measured;
    if (has_input)
        TRY(make_operand(rows, chosen, surveyed[0].place, false, &input, error));
    TRY(make_operand(rows, chosen, surveyed[1].place, false, &measured, error));
    input.range = surveyed[0].range;
    measured.range = surveyed[1].range;
    write_heading(&cost->code, rows, chosen);
    write_fit(cost, has_input ? &input : NULL, &measured);
    return 0;
}

int init_fit_cost(Dataset *rows, const InitRows *chosen, InitCost *cost, starling_error *error)
{
    if (chosen->is_surveyed)
        return write_surveyed_fit(rows, chosen, cost, error);
    Operand input, measured;
    starling_error other;
    int last = chosen->count - 1, first = 0;
    int status = make_operand(rows, chosen, last, true, &measured, error);
    while (status && last)
        status = make_operand(rows, chosen, --last, true, &measured, &other) ? status : 0;
    if (status)
        return status;
    while (first <= last && make_operand(rows, chosen, first, false, &input, &other))
        first++;
    write_heading(&cost->code, rows, chosen);
    write_fit(cost, first < last || (first == last && measured.element) ? &input : NULL, &measured);
    return 0;
}
