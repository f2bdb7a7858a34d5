#include "runtime/data/selection.h"

#include "base/hash.h"
#include "base/number.h"
#include "base/team.h"
#include "compile/expression/expression.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SCRATCH_BYTES = 4 << 20, MOST_BLOCK_ROWS = 1 << 17, BLOCKS_A_THREAD = 4 };

typedef struct Selector {
    const SelectionRules *rules;
    Dataset *rows;
    Graph condition;
    int columns[3 * STARLING_MOST_COLUMNS]; /* the cost's, and then the condition's */
    int column_count, cost_column_count;
    Selection selection;
} Selector;

/* One pass over the rows, for the missing values of a column or else for a condition. */
typedef struct Pass {
    const Selector *selector;
    int column;
    const Graph *condition;
    char *scratch;
    int64_t scratch_bytes; /* of each reader, whose flags follow it */
} Pass;

static int drop_rows(const ReadPlan *plan, void *context, int reader, int64_t first, int64_t count,
                     starling_error *error)
{
    const Pass *pass = context;
    char *scratch = pass->scratch + reader * (pass->scratch_bytes + round_up(plan->block_rows, 8));
    bool *drops = (bool *)(scratch + pass->scratch_bytes);
    const double *values = NULL;
    TRY(pass->condition ? graph_evaluate(pass->condition, first, count, scratch, &values, error)
                        : dataset_find_missing(pass->selector->rows, pass->column, first, count,
                                               scratch, drops, error));
    for (int64_t row = 0; values && row < count; row++)
        drops[row] = values[row] == 0 || isnan(values[row]);
    row_mask_remove(&pass->selector->selection.rows, first, count, drops);
    return 0;
}

static int run_pass(Pass pass, starling_error *error)
{
    const Dataset *rows = pass.selector->rows;
    const ColumnLoad load = {rows, .count = dataset_unselected_rows(rows),
                             .meter = pass.selector->rules->meter};
    const int64_t bytes = pass.condition
                              ? graph_scratch_bytes(pass.condition, 1)
                              : column_row_bytes(dataset_column(rows, pass.column), FLOAT64);
    ReadPlan plan = {&load, .block_rows = smaller(larger(SCRATCH_BYTES / bytes, 1),
                                                  smaller(MOST_BLOCK_ROWS, load.count))};
    plan.readers = (int)smaller(divide_up(load.count, plan.block_rows * BLOCKS_A_THREAD),
                                smaller(team_default_threads(), MOST_READERS));
    pass.scratch_bytes = round_up(plan.block_rows * bytes, 8);
    pass.scratch =
        calloc((size_t)plan.readers, (size_t)(pass.scratch_bytes + round_up(plan.block_rows, 8)));
    const int status =
        pass.scratch ? read_blocks(&plan, drop_rows, &pass, error) : NO_MEMORY(error);
    free(pass.scratch);
    return status;
}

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
    for (int i = 0; selector->rules->cost->skips_missing && i < selector->column_count; i++)
        if (may_be_missing(dataset_column(selector->rows, selector->columns[i])))
            TRY(run_pass((Pass){selector, .column = selector->columns[i]}, error));
    selection->skipped = count_dropped(&selection->rows);
    if (selector->condition.count)
        TRY(run_pass((Pass){selector, .condition = &selector->condition}, error));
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
    return cost_selects_rows(rules->cost) ? select_rows(selector, error) : 0;
}

static uint64_t key_of(const Cost *cost, const Layout *layout)
{
    uint64_t hash = hash_bytes(cost->skips_missing, layout->columns,
                               layout->column_count * sizeof *layout->columns);
    for (int i = 0; i < cost->table_count; i++)
        hash = hash_step(hash, cost->tables[i].key);
    for (int i = 0; cost->where && i < cost->constant_count; i++) {
        hash = hash_bytes(hash, cost->constants[i].name, strlen(cost->constants[i].name));
        hash = hash_bytes(hash + (uint64_t)cost->constants[i].excess, &cost->constants[i].value,
                          sizeof(double));
    }
    return (cost->where ? hash_bytes(hash, cost->where, strlen(cost->where)) : hash) | 1;
}

bool selection_is_needed(const SelectionRules *rules, const Dataset *rows)
{
    bool is_needed = cost_selects_rows(rules->cost) || has_dated_table(rules->cost);
    for (int i = 0; i < rules->layout->column_count; i++)
        is_needed |= has_dates(rows, rules->layout->columns[i]);
    return is_needed;
}

static int apply_to_rows(const SelectionRules *rules, Dataset *rows, bool *is_changed,
                         starling_error *error)
{
    const Moment before = dataset_selection(rows)->origin;
    Selector selector = {rules, .rows = rows};
    const int status = selection_is_needed(rules, rows) ? decide(&selector, error) : 0;
    for (int i = selector.cost_column_count; i < selector.column_count; i++)
        dataset_release(rows, selector.columns[i]);
    graph_free(&selector.condition);
    dataset_set_origin(rows, before);
    selector.selection.key = key_of(rules->cost, rules->layout);
    if (status)
        row_mask_free(&selector.selection.rows);
    else
        *is_changed |= dataset_select(rows, selector.selection);
    return status;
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
        TRY(apply_to_rows(rules, rows, is_changed, error));
    for (int i = 0; i < cost->table_count; i++)
        dataset_set_origin(cost->tables[i].data, rows ? dataset_selection(rows)->origin : origin);
    return 0;
}
