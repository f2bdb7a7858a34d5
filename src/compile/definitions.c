/* Generates the macros that give kernels/ a job's sizes, columns, tables and totals, and records
 * the same sizes in its Layout. */
#include "compile/definitions.h"

#include "base/number.h"
#include "kernels/common/tally.h"

#include <inttypes.h>
#include <string.h>

enum { WIDEST_ROW = 1 << 28 };
static const int64_t MOST_ROWS = 1000000000000, MOST_DATA_BYTES = INT64_C(1) << 50;

void source_add_extents(const Column *column, Text *text)
{
    for (int axis = 0; axis < column->rank; axis++)
        text_format(text, "[%" PRId64 "]", column->shape[axis]);
}

static void define_tables(const Cost *cost, GeneratedSource *generated)
{
    Layout *layout = &generated->layout;
    layout->table_count = cost->table_count;
    text_format(&generated->definitions, "#define STARLING_TABLE_COUNT %d\n", cost->table_count);
    for (int i = 0; i < cost->table_count; i++) {
        const CostTable *table = &cost->tables[i];
        const Column *column = table_column(table);
        const int64_t rows = dataset_rows(table->data);
        layout->table_bytes[i] = rows * column_row_bytes(column, layout->precision);
        text_format(&generated->definitions,
                    "#define " TABLE_PREFIX "%s (*(const %s (*)[%" PRId64 "]", table->name,
                    ELEMENT_TYPES[column->element], rows);
        source_add_extents(column, &generated->definitions);
        text_format(&generated->definitions, ")STARLING_TABLE(%d))\n", i);
    }
}

static int define_columns(const Fields *fields, GeneratedSource *generated, starling_error *error)
{
    Layout *layout = &generated->layout;
    text_add(&generated->definitions, "#define STARLING_COLUMNS(STARLING_EACH)");
    for (int i = 0; i < fields->count; i++) {
        const Column *column = dataset_column(fields->rows, fields->list[i].column);
        int64_t bytes = column_row_bytes(column, layout->precision);
        if (bytes > WIDEST_ROW - layout->row_bytes)
            return BAD_INPUT(error, "rows: with \"%s\" one row is over the limit of %s",
                             column->name, number_bytes(WIDEST_ROW).text);
        layout->columns[i] = fields->list[i].column;
        layout->column_bytes[i] = (int)bytes;
        layout->row_bytes += bytes;
        layout->has_generated |= column->function != NULL;
        text_format(&generated->definitions, " STARLING_EACH(%d, %s, %s, ", i,
                    ELEMENT_TYPES[column->element], fields->list[i].name);
        source_add_extents(column, &generated->definitions);
        text_add(&generated->definitions, ")");
    }
    layout->column_count = fields->count;
    text_format(&generated->definitions, "\n#define STARLING_COLUMN_COUNT %d\n", fields->count);
    return 0;
}

static int define_totals(const Cost *cost, Text *definitions, starling_error *error)
{
    text_add(definitions, "#define STARLING_TOTALS(STARLING_EACH)");
    for (int i = 0; i < cost->total_count; i++) {
        const Total *total = &cost->totals[i];
        if (cost_file_reserves(total->name))
            return BAD_INPUT(error, "cost.totals.%s: a cost file needs this name; choose another",
                             total->name);
        text_format(definitions, " STARLING_EACH(%d, %s, %d, %s)", i, total->name, total->reduction,
                    total->bins ? "StarlingBins" : "double");
    }
    text_add(definitions,
             cost->total_count ? "\n" : " STARLING_EACH(0, sum, STARLING_SUM, double)\n");
    return 0;
}

static void define_tallies(const Cost *cost, Layout *layout, Text *definitions)
{
    layout->given_count = cost->total_count;
    text_add(definitions, "#define STARLING_TALLIES(STARLING_EACH)");
    for (int i = 0; i < cost->total_count; i++) {
        const Total *total = &cost->totals[i];
        if (total_is_tallied(total)) {
            text_format(definitions, " STARLING_EACH(%d, %d, %d, %d, %d, %a, %a)", i,
                        layout->tally_words, layout->ranked_count, layout->given_count, total->bins,
                        total->lowest, total->highest);
            layout->tally_words +=
                total->bins ? STARLING_FIRST_BIN + total->bins
                : total->reduction == STARLING_QUANTILE
                    ? STARLING_FIRST_LIMB
                    : STARLING_FIRST_LIMB + starling_limb_count(layout->precision == FLOAT32);
        }
        layout->first_words[i + 1] = layout->tally_words;
        layout->first_bins[i] = layout->given_count;
        layout->given_count += total->bins;
        layout->ranked_count += total_is_ranked(total);
    }
    text_format(definitions,
                "\n#define STARLING_TALLY_WORDS %d\n#define STARLING_RANKED_COUNT %d\n"
                "#define STARLING_GIVEN_COUNT %d\n",
                layout->tally_words, layout->ranked_count, layout->given_count);
}

static void define_sizes(const Cost *cost, const Layout *layout, Text *definitions)
{
    text_format(definitions,
                "#define DIM %d\n#define STARLING_SINGLE %d\n#define STARLING_PITCH %d\n"
                "#define STARLING_FAST_MATH %d\n#define STARLING_HAS_ROWS %d\n"
                "#define STARLING_PREPARED %d\n#define STARLING_INPUTS %d\n"
                "#define STARLING_INPUT_PITCH %d\n#define STARLING_HAS_TOTALS %d\n"
                "#define STARLING_TOTAL_COUNT %d\n#define STARLING_SQUARED %d\n"
                "#define STARLING_NONNEGATIVE %d\n#define STARLING_IS_CUSTOM %d\n"
                "#define STARLING_RELATION_COUNT %d\n#define STARLING_HAS_RESIDUALS %d\n",
                layout->dimension, layout->precision == FLOAT32, layout->pitch, cost->fast_math,
                layout->has_rows, layout->is_prepared, layout->inputs, layout->input_pitch,
                cost->total_count > 0, layout->total_count, layout->is_squared,
                cost->nonnegative && !cost->least_squares, layout->is_custom,
                layout->relation_count, layout->has_residuals);
    if (layout->lists_residuals)
        text_format(definitions, "#define STARLING_LISTED_RESIDUALS %d\n", layout->row_residuals);
    if (layout->objective_count)
        text_format(definitions, "#define STARLING_OBJECTIVE_COUNT %d\n", layout->objective_count);
    if (cost->loss)
        text_format(definitions, "#define STARLING_LOSS %d\n#define STARLING_LOSS_SCALE %a\n",
                    cost->loss, cost->loss_scale);
}

static int check_data(const Dataset *rows, const Layout *layout, starling_error *error)
{
    const int64_t count = rows ? dataset_rows(rows) : 0;
    if (count > MOST_ROWS)
        return BAD_INPUT(error, "rows: there are %" PRId64 ", and the limit is %" PRId64, count,
                         MOST_ROWS);
    double bytes = (double)count * (double)layout->row_bytes;
    for (int i = 0; i < layout->table_count; i++)
        bytes += (double)layout->table_bytes[i];
    if (bytes > (double)MOST_DATA_BYTES)
        return BAD_INPUT(error, "the rows and tables take %.4g TiB, and the limit is %s",
                         bytes / 0x1p40, number_bytes(MOST_DATA_BYTES).text);
    return 0;
}

int definitions_write(const Cost *cost, const Fields *fields, GeneratedSource *generated,
                      starling_error *error)
{
    define_sizes(cost, &generated->layout, &generated->definitions);
    const char *code = text_string(&generated->code);
    text_format(&generated->definitions, "#define STARLING_CALLS_SINE %d\n",
                strstr(code, "sin(") || strstr(code, "cos(") || strstr(code, "cpolar(") ||
                    strstr(code, "cexp("));
    define_tables(cost, generated);
    TRY(define_columns(fields, generated, error));
    text_format(&generated->definitions, "#define STARLING_HAS_GENERATED %d\n",
                generated->layout.has_generated);
    TRY(define_totals(cost, &generated->definitions, error));
    define_tallies(cost, &generated->layout, &generated->definitions);
    TRY(check_data(fields->rows, &generated->layout, error));
    return text_status(&generated->definitions, error);
}
