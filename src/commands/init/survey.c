/* Looks at the numbers of a text table, to choose the two columns of the first fit. */
#include "commands/init/init.h"

#include "base/number.h"

#include <math.h>
#include <string.h>

/* The numbers of a loaded column. Dates count in seconds. */
static InitRange range_of(const Table *table, int column)
{
    const Column *type = &table->columns[column].type;
    InitRange range = {INFINITY, -INFINITY, .has_missing = false};
    for (int64_t row = 0; row < table->rows; row++) {
        double value = table->values[column][row];
        if (type->element == ELEMENT_INT64) {
            int64_t integer;
            memcpy(&integer, &table->values[column][row], sizeof integer);
            value = integer == type->fill            ? NAN
                    : type->content == CONTENT_DATES ? (double)integer * type->tick_seconds
                                                     : (double)integer;
        }
        init_range_add(&range, value);
    }
    return range;
}

static int survey_column(Table *table, int column, InitRange *range, starling_error *error)
{
    if (!table->values[column])
        TRY(table_load(table, &column, 1, error));
    *range = range_of(table, column);
    table_unload(table, column);
    if (range->least > range->most)
        return BAD_INPUT(error, "%s: column %d has only missing values", table->input->path,
                         column + 1);
    return 0;
}

/* The longest unit of which the `seconds` are several. */
static const char *choose_unit(double seconds, double *unit_seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"d", DAY_SECONDS}, {"h", 3600}, {"min", 60}, {"s", 1}};
    int i = 0;
    while (i + 1 < COUNT_OF(units) && seconds < 2 * units[i].seconds)
        i++;
    *unit_seconds = units[i].seconds;
    return units[i].name;
}

/* Dates become the time since the earliest, in a unit that suits the span of the first to use it.
 */
static void convert_dates(const Table *table, const int *columns, InitRows *chosen)
{
    double unit_seconds = 0;
    chosen->time_unit = "d";
    for (InitOperand *operand = chosen->operands; operand < chosen->operands + 2; operand++) {
        if (operand->place < 0 ||
            table->columns[columns[operand->place]].type.content != CONTENT_DATES)
            continue;
        const double span = operand->range.most - operand->range.least;
        if (!unit_seconds)
            chosen->time_unit = choose_unit(span, &unit_seconds);
        operand->range.least = 0;
        operand->range.most = span / unit_seconds;
    }
}

int init_survey_table(Table *table, const int *columns, InitRows *chosen, starling_error *error)
{
    InitOperand *input = &chosen->operands[0], *measured = &chosen->operands[1];
    starling_error other;
    int last = chosen->count - 1;
    /* The table is then parsed once, unless one of the two has a fault. */
    table_load(table, (int[]){columns[last], columns[0]}, 1 + (last > 0), &other);
    int status = survey_column(table, columns[last], &measured->range, error);
    while (status && last)
        status = survey_column(table, columns[--last], &measured->range, &other) ? status : 0;
    if (status)
        return status;
    int first = 0;
    while (first < last && survey_column(table, columns[first], &input->range, &other))
        first++;
    input->place = first < last ? first : -1;
    measured->place = last;
    /* What is measured depends on the time, wherever the table has that. */
    if (first < last && table->columns[columns[last]].type.content == CONTENT_DATES) {
        const InitOperand time = *measured;
        *measured = *input;
        *input = time;
    }
    convert_dates(table, columns, chosen);
    chosen->is_surveyed = true;
    return 0;
}
