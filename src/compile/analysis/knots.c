/* Checks the order of the tables that interp1 searches. */
#include "compile/analysis/analysis.h"

#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { BLOCK_BYTES = 1 << 20 };

/* A pass over a table's elements, in lines along its last axis. */
typedef struct Scan {
    const CostTable *table;
    int64_t length;     /* of a line */
    int64_t first, end; /* the rows of the table that are used */
    double previous;
    int direction; /* of the present line: 1, -1, or 0 while it is level */
    bool has_falling;
} Scan;

/* Appends the name of the table's element number `index`, such as xs[2][7]. */
static void add_element_name(const CostTable *table, int64_t index, Text *name)
{
    const Column *column = table_column(table);
    text_add(name, table->name);
    for (int axis = 0; axis <= column->rank; axis++) {
        const int64_t stride = shape_elements(column->rank - axis, column->shape + axis);
        text_format(name, "[%" PRId64 "]", index / stride);
        index %= stride;
    }
}

static int refuse(const Scan *scan, int64_t index, double value, starling_error *error)
{
    Text fault = {0};
    add_element_name(scan->table, index, &fault);
    if (isnan(value))
        text_add(&fault, " is NaN");
    else
        text_format(&fault, " is %s after they have %s to %s", number_text(value).text,
                    scan->direction > 0 ? "risen" : "fallen", number_text(scan->previous).text);
    const int status =
        fault.failed
            ? NO_MEMORY(error)
            : BAD_INPUT(error,
                        "tables.%s: interp1 needs knots that rise or fall throughout, but %s",
                        scan->table->name, fault.data);
    text_free(&fault);
    return status;
}

/* Equal neighbours are allowed, and make a step. */
static int take_knot(Scan *scan, int64_t index, double value, starling_error *error)
{
    const bool is_first = index % scan->length == 0;
    const int step = is_first ? 0 : (value > scan->previous) - (value < scan->previous);
    if (isnan(value) || step * scan->direction < 0)
        return refuse(scan, index, value, error);
    scan->direction = is_first || step ? step : scan->direction;
    scan->has_falling |= step < 0;
    scan->previous = value;
    return 0;
}

static int scan_table(Scan *scan, Precision precision, starling_error *error)
{
    Dataset *data = scan->table->data;
    const Column *column = table_column(scan->table);
    const int64_t row_bytes = larger(column_row_bytes(column, precision), 1),
                  elements = column_row_elements(column);
    const int64_t at_once = BLOCK_BYTES / row_bytes + 1,
                  bytes = element_bytes(column->element, precision);
    char *block = malloc((size_t)(at_once * row_bytes));
    int status = block ? dataset_prepare(data, &(int){0}, 1, error) : NO_MEMORY(error);
    for (int64_t row = scan->first; !status && row < scan->end; row += at_once) {
        const int64_t count = smaller(at_once, scan->end - row);
        status = dataset_read(data, 0, precision, row, count, block, error);
        for (int64_t i = 0; !status && i < count * elements; i++)
            status = take_knot(scan, row * elements + i,
                               element_value(block + i * bytes, column->element, precision), error);
    }
    free(block);
    return status;
}

/* The table that `name` stands for in the generated code, or NULL. */
static const CostTable *find_table(const Cost *cost, Token name)
{
    const size_t prefix = strlen(TABLE_PREFIX);
    return name.length > prefix && strncmp(name.start, TABLE_PREFIX, prefix) == 0
               ? cost_find_table(cost, name.start + prefix, name.length - prefix)
               : NULL;
}

/* The scan for the knots that start at `at`, which names `table`. Of table[3], it is only that row.
 */
static Scan plan_scan(const CostTable *table, const Lexeme *at, const Lexeme *end)
{
    const Column *column = table_column(table);
    const int64_t rows = dataset_rows(table->data);
    Scan scan = {table, column->rank ? column->shape[column->rank - 1] : rows, .end = rows};
    if (column->rank && end - at > 3 && at[2].token.kind == TOKEN_NUMBER &&
        token_is(at[3].token, "]")) {
        scan.first = smaller(strtoll(at[2].token.start, NULL, 0), rows);
        scan.end = smaller(scan.first + 1, rows);
    }
    return scan;
}

int knots_check(const Cost *cost, const Preprocessed *code, GeneratedSource *generated,
                starling_error *error)
{
    bool is_checked[MOST_TABLES] = {0};
    generated->knots_may_fall = code->is_too_large;
    const Lexeme *end = code->lexemes.list + code->lexemes.count;
    for (const Lexeme *at = code->lexemes.list; !code->replaces_interp1 && at < end; at++) {
        if (!token_is(at->token, "interp1"))
            continue;
        while (at + 1 < end && token_is((++at)->token, "("))
            continue;
        const CostTable *table = find_table(cost, at->token);
        generated->knots_may_fall |= !table;
        if (!table || is_checked[table - cost->tables] ||
            table_column(table)->element == ELEMENT_COMPLEX)
            continue;
        Scan scan = plan_scan(table, at, end);
        TRY(scan_table(&scan, generated->layout.precision, error));
        generated->knots_may_fall |= scan.has_falling;
        is_checked[table - cost->tables] = scan.end - scan.first == dataset_rows(table->data);
    }
    return 0;
}
