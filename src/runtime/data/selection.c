#include "runtime/data/selection.h"

#include "base/hash.h"
#include "compile/expression/expression.h"
#include "runtime/data/indices.h"

#include <inttypes.h>

typedef struct Selector {
    const SelectionRules *rules;
    Dataset *rows;
    Graph condition;
    int columns[3 * STARLING_MOST_COLUMNS]; /* the cost's, and then the condition's */
    int column_count, cost_column_count;
    Selection selection;
} Selector;

static void add_column(Selector *selector, int column)
{
    for (int i = 0; i < selector->column_count; i++)
        if (selector->columns[i] == column)
            return;
    if (selector->column_count < COUNT_OF(selector->columns))
        selector->columns[selector->column_count++] = column;
}

static int parse_condition(Selector *selector, starling_error *error)
{
    Text warnings = {0};
    Graph *graph = &selector->condition;
    const int status =
        expression_parse_part(selector->rules->cost, true, selector->rows, &warnings, graph, error);
    text_add_new_lines(selector->rules->warnings, &warnings);
    text_free(&warnings);
    for (int i = 0; !status && i < graph->count; i++)
        if (graph->nodes[i].kind == NODE_COLUMN)
            add_column(selector, graph->nodes[i].source);
    return status;
}

static bool may_be_missing(const Column *column)
{
    return !column->function && (column->element <= ELEMENT_COMPLEX || column->has_fill);
}

/* Gives the number of rows that have been dropped. */
static int64_t count_dropped(RowMask *rows)
{
    row_mask_count(rows);
    return rows->rows - rows->count;
}

static int refuse_selection(const Selector *selector, starling_error *error)
{
    const Selection *selection = &selector->selection;
    const RowMask *rows = &selection->rows;
    if (rows->count < rows->rows && selector->rules->layout->has_generated)
        return BAD_INPUT(error, "\"where\" and \"missing\" cannot drop rows of a generated column. "
                                "Use cost.totals with a \"where\" of their own");
    if (rows->count)
        return 0;
    if (!selection->excluded)
        return BAD_INPUT(error,
                         "\"missing\": \"skip\" leaves none of the %" PRId64
                         " rows, since each lacks "
                         "a value in some column that is used",
                         rows->rows);
    return BAD_INPUT(error, "\"where\" selects none of the %" PRId64 " rows%s\n%s",
                     selection->excluded, selection->skipped ? " that have all their values" : "",
                     text_string(selector->rules->warnings));
}

static int select_rows(Selector *selector, starling_error *error)
{
    Selection *selection = &selector->selection;
    TRY(row_mask_fill(&selection->rows, dataset_unselected_rows(selector->rows), error));
    RowPass pass = {selector->rows, &selection->rows, .meter = selector->rules->meter};
    for (int i = 0; selector->rules->cost->skips_missing && i < selector->column_count; i++) {
        pass.column = selector->columns[i];
        if (may_be_missing(dataset_column(selector->rows, pass.column)))
            TRY(row_pass_run(pass, error));
    }
    selection->skipped = count_dropped(&selection->rows);
    pass.condition = &selector->condition;
    pass.root = selector->condition.root;
    if (selector->condition.count)
        TRY(row_pass_run(pass, error));
    selection->excluded = count_dropped(&selection->rows) - selection->skipped;
    return refuse_selection(selector, error);
}

static bool has_dates(const Dataset *data, int number)
{
    return dataset_column(data, number)->content == CONTENT_DATES;
}

static bool has_dated_table(const Cost *cost)
{
    bool found = false;
    for (int i = 0; i < cost->table_count; i++)
        found |= has_dates(cost->tables[i].data, 0);
    return found;
}

static int find_earliest_in_tables(const Cost *cost, Moment *earliest, starling_error *error)
{
    for (const CostTable *table = cost->tables; table < cost->tables + cost->table_count; table++) {
        if (!has_dates(table->data, 0))
            continue;
        TRY(dataset_prepare(table->data, &(int){0}, 1, error));
        TRY(dataset_find_earliest(table->data, 0, earliest, error));
    }
    return 0;
}

/* The condition may compare times, so the origin is put in force before the rows are chosen. */
static int decide(Selector *selector, starling_error *error)
{
    const SelectionRules *rules = selector->rules;
    Dataset *rows = selector->rows;
    Moment *origin = &selector->selection.origin;
    for (int i = 0; i < rules->layout->column_count; i++)
        add_column(selector, rules->layout->columns[i]);
    selector->cost_column_count = selector->column_count;
    if (rules->cost->where)
        TRY(parse_condition(selector, error));
    TRY(dataset_prepare(rows, selector->columns, selector->column_count, error));
    TRY(find_earliest_in_tables(rules->cost, origin, error));
    for (int i = 0; i < selector->column_count; i++)
        TRY(dataset_find_earliest(rows, selector->columns[i], origin, error));
    dataset_set_origin(rows, *origin);
    if (cost_selects_rows(rules->cost))
        TRY(select_rows(selector, error));
    return indices_may_be_computed(rules->cost)
               ? indices_check(rules->cost, rows, &selector->selection.rows, rules->meter, error)
               : 0;
}

static uint64_t key_of(const Cost *cost, const Layout *layout)
{
    uint64_t hash = hash_bytes(cost->skips_missing, layout->columns,
                               layout->column_count * sizeof *layout->columns);
    for (int i = 0; i < cost->table_count; i++)
        hash = hash_step(hash, cost->tables[i].key);
    if (indices_may_be_computed(cost))
        hash = hash_bytes(hash + (uint64_t)cost->dimension, cost->expression,
                          strlen(cost->expression));
    for (int i = 0; i < cost->constant_count; i++) {
        hash = hash_bytes(hash, cost->constants[i].name, strlen(cost->constants[i].name));
        hash = hash_bytes(hash + (uint64_t)cost->constants[i].excess, &cost->constants[i].value,
                          sizeof(double));
    }
    return (cost->where ? hash_bytes(hash, cost->where, strlen(cost->where)) : hash) | 1;
}

bool selection_is_needed(const SelectionRules *rules, const Dataset *rows)
{
    bool is_needed = cost_selects_rows(rules->cost) || has_dated_table(rules->cost) ||
                     (rows && indices_may_be_computed(rules->cost));
    for (int i = 0; i < rules->layout->column_count; i++)
        is_needed |= has_dates(rows, rules->layout->columns[i]);
    return is_needed;
}

static int apply_to_rows(const SelectionRules *rules, Dataset *rows, uint64_t key, bool *is_changed,
                         starling_error *error)
{
    const Moment before = dataset_selection(rows)->origin;
    Selector selector = {rules, .rows = rows};
    const int status = selection_is_needed(rules, rows) ? decide(&selector, error) : 0;
    for (int i = selector.cost_column_count; i < selector.column_count; i++)
        dataset_release(rows, selector.columns[i]);
    graph_free(&selector.condition);
    dataset_set_origin(rows, before);
    selector.selection.key = key;
    if (status)
        row_mask_free(&selector.selection.rows);
    else
        *is_changed |= dataset_select(rows, selector.selection);
    return status;
}

int selection_preview(const SelectionRules *rules, Dataset *rows, starling_error *error)
{
    dataset_allow_missing(rows, cost_selects_rows(rules->cost));
    return apply_to_rows(rules, rows, 0, &(bool){0}, error);
}

int selection_apply(const SelectionRules *rules, Dataset *rows, bool *is_changed,
                    starling_error *error)
{
    const Cost *cost = rules->cost;
    Moment origin = {0};
    *is_changed =
        rows ? dataset_allow_missing(rows, cost_selects_rows(cost)) : has_dated_table(cost);
    if (!rows)
        TRY(find_earliest_in_tables(cost, &origin, error));
    else if (dataset_selection(rows)->key != key_of(rules->cost, rules->layout))
        TRY(apply_to_rows(rules, rows, key_of(cost, rules->layout), is_changed, error));
    for (int i = 0; i < cost->table_count; i++)
        dataset_set_origin(cost->tables[i].data, rows ? dataset_selection(rows)->origin : origin);
    return 0;
}
