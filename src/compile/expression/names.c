/* What a name in an expression stands for. */
#include "compile/expression/parser.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The row's own element. The column of groups has no other numbers, so its index needs no guard. */
static int read_own_element(Parser *parser, const Variable *variable, Node node, Value *value)
{
    Value group = {0};
    TRY(indices_add_element(
        parser, (Node){NODE_COLUMN, .source = variable->group_column, .is_integer = true}, &group));
    node.axes[0] = AXIS_COMPUTED;
    node.operands[node.operand_count++] = group.re;
    return indices_add_element(parser, node, value);
}

/* What follows the bracket in a['control']. */
static int read_named_element(Parser *parser, const Variable *variable, Node node, Value *value)
{
    const char *where = parser->cursor;
    Text name = {0}, advice = {0};
    int status = texts_read_quoted(parser, &name);
    while (node.element < variable->count &&
           strcmp(variable->groups[node.element], text_string(&name)) != 0)
        node.element++;
    if (!status && node.element == variable->count) {
        text_suggest(&advice, text_string(&name), "The groups are", variable->groups,
                     variable->count);
        status = parser_fail(parser, where, "\"%s\" has no such group. %s", variable->name,
                             text_string(&advice));
    }
    text_free(&name);
    text_free(&advice);
    TRY(status);
    return parser_accept(parser, "]") ? indices_add_element(parser, node, value)
                                      : parser_fail(parser, parser->cursor, "expected ]");
}

/* In a constraint, which has no row, such a variable is a vector like any other. */
static int read_per_group(Parser *parser, const Variable *variable, Node node, Value *value)
{
    const char *after = parser->cursor;
    const bool is_indexed = parser_accept(parser, "[");
    if (!is_indexed && !parser->scope->is_constraint)
        return read_own_element(parser, variable, node, value);
    parser->graph.mixes_groups = true;
    parser_accept(parser, "");
    if (is_indexed && (*parser->cursor == '\'' || *parser->cursor == '"'))
        return read_named_element(parser, variable, node, value);
    if (is_indexed)
        return parser_fail(parser, parser->cursor,
                           "\"%s\" is per group, so its index is a group's name in quotes, such as "
                           "%s['%.60s']. By itself it is the row's own value",
                           variable->name, variable->name, *variable->groups);
    parser->cursor = after;
    return indices_parse(parser, node, variable->name, value);
}

static int read_variable(Parser *parser, const Variable *variable, const char *where, Value *value)
{
    if (parser->scope->is_condition)
        return parser_fail(parser, where,
                           "\"%s\" is a variable, but `where` can use only columns and constants",
                           variable->name);
    const int number = (int)(variable - parser->scope->cost->variables);
    const Node node = {NODE_VARIABLE, .source = number};
    return variable->per ? read_per_group(parser, variable, node, value)
                         : indices_parse(parser, node, variable->name, value);
}

static int read_element(Parser *parser, Node node, const char *name, Value *value)
{
    const Column *column = node_column(&parser->graph, &node);
    if (column->element == ELEMENT_REAL && !column->single && parser->scope->precision == FLOAT32)
        parser->narrowed_column = column->name;
    node.is_double = parser->scope->is_condition && column->element >= ELEMENT_INT32;
    node.is_integer = column->element > ELEMENT_COMPLEX;
    return indices_parse(parser, node, name, value);
}

static int read_table(Parser *parser, const CostTable *table, const char *where, Value *value)
{
    if (parser->scope->is_on_host)
        return parser_fail(parser, where, "the job's `where` cannot use a table");
    const Node node = {NODE_TABLE, .source = (int)(table - parser->scope->cost->tables)};
    return read_element(parser, node, table->name, value);
}

int parser_column(Parser *parser, int column, const char *name, Value *value)
{
    if (parser->scope->is_on_host && dataset_column(parser->graph.rows, column)->function)
        return parser_fail(
            parser, parser->cursor,
            "\"%s\" is generated on the devices, so only a total's `where` can use it", name);
    return read_element(parser, (Node){NODE_COLUMN, .source = column}, name, value);
}

static int read_column(Parser *parser, int column, const char *name, const char *where,
                       Value *value)
{
    if (parser->scope->is_constraint)
        return parser_fail(parser, where,
                           "\"%s\" is a column. A constraint can use a total over it", name);
    const Field *field = NULL;
    TRY(fields_use(parser->scope->fields, column, NULL, &field, parser->error));
    if (fields_check_spelling(parser->scope->fields, column, name, parser->error))
        return parser_fail(parser, where, "%s", parser->error->message);
    return parser_column(parser, column, name, value);
}

static int unknown_name(Parser *parser, const char *name, const char *where)
{
    const Cost *cost = parser->scope->cost;
    const Dataset *rows = parser->scope->fields->rows;
    int columns = rows ? dataset_column_count(rows) : 0, count = 0;
    const char **names = calloc((size_t)cost->variable_count + cost->constant_count +
                                    cost->table_count + cost->total_count + columns + 1,
                                sizeof *names);
    if (!names)
        return NO_MEMORY(parser->error);
    for (int i = 0; i < cost->variable_count && !parser->scope->is_condition; i++)
        names[count++] = cost->variables[i].name;
    for (int i = 0; i < cost->constant_count; i++)
        names[count++] = cost->constants[i].name;
    for (int i = 0; i < cost->total_count && parser->scope->is_constraint; i++)
        names[count++] = cost->totals[i].name;
    for (int i = 0; i < cost->table_count; i++)
        names[count++] = cost->tables[i].name;
    for (int i = 0; i < columns; i++)
        if (*dataset_column(rows, i)->name)
            names[count++] = dataset_column(rows, i)->name;
    names[count++] = "pi";
    Text advice = {0};
    text_suggest(&advice, name, "The names are", names, count);
    if (strchr("ij", *name) && !name[1])
        text_add(&advice, " The imaginary unit is 1j.");
    int status = parser_fail(parser, where, "unknown name \"%s\". %s %s", name,
                             text_string(&advice), rows ? dataset_hint(rows) : "");
    text_free(&advice);
    free(names);
    return status;
}

/* `number` is the total's place among the cost's. */
static int read_total(Parser *parser, int number, Value *value)
{
    parser->reads_totals = true;
    return values_add(parser, (Node){NODE_TOTAL, .source = number, .needs_device = true},
                      &value->re);
}

int scope_index(Scope *scope, starling_error *error)
{
    const Cost *cost = scope->cost;
    for (int i = 0; i < cost->variable_count; i++)
        names_add(&scope->names, cost->variables[i].name, i);
    for (int i = 0; i < cost->constant_count; i++)
        names_add(&scope->names, cost->constants[i].name, cost->variable_count + i);
    return scope->names.failed ? NO_MEMORY(error) : 0;
}

static int resolve(Parser *parser, const char *name, const char *where, Value *value)
{
    const Cost *cost = parser->scope->cost;
    const Dataset *rows = parser->scope->fields->rows;
    const int number = names_find(&parser->scope->names, name), variables = cost->variable_count;
    const Variable *variable = number >= 0 && number < variables ? &cost->variables[number] : NULL;
    const Constant *constant = number >= variables ? &cost->constants[number - variables] : NULL;
    int column = rows ? dataset_find(rows, name) : -1;
    bool is_column = column >= 0 && !parser->scope->is_constraint &&
                     strcmp(dataset_column(rows, column)->name, name) == 0;
    const CostTable *table = cost_find_table(cost, name, strlen(name));

    const bool has_other_meaning = constant || table || (variable && !parser->scope->is_condition);
    /* Text, and dates without a unit, come with a file or a frame, and take no name from the job.
     */
    if (is_column && has_other_meaning)
        is_column = column_has_numbers(dataset_column(rows, column));
    if (is_column && has_other_meaning)
        return parser_fail(parser, where, "\"%s\" is both a column and a %s; rename one of them",
                           name,
                           variable ? "variable"
                           : table  ? "table"
                                    : "constant");
    const bool may_be_total = parser->scope->is_constraint && number < 0 && !table;
    for (int i = 0; may_be_total && i < cost->total_count; i++)
        if (strcmp(cost->totals[i].name, name) == 0)
            return read_total(parser, i, value);
    if (table)
        return read_table(parser, table, where, value);
    if (variable && !is_column)
        return read_variable(parser, variable, where, value);
    if (constant)
        return values_number(parser, (long double)constant->value + constant->excess, where,
                             &value->re);
    if (!is_column && (strcmp(name, "pi") == 0 || strcmp(name, "PI") == 0))
        return values_number(parser, M_PI, where, &value->re);
    return column >= 0 ? read_column(parser, column, name, where, value)
                       : unknown_name(parser, name, where);
}

int parser_name(Parser *parser, const char *name, const char *where, Value *value)
{
    value->im = NO_PART;
    TRY(resolve(parser, name, where, value));
    if (parser_accept(parser, "["))
        return parser_fail(parser, parser->cursor - 1, "\"%s\" has no axis for this index", name);
    return 0;
}
