/* What a name in an expression stands for. */
#include "compile/expression/parser.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int parse_index(Parser *parser, const char *name, int64_t length, int64_t *index)
{
    bool opened = parser_accept(parser, "[");
    parser_accept(parser, "");
    const char *where = parser->cursor;
    size_t digits = opened ? strspn(where, "0123456789") : 0;
    *index = digits ? strtoll(where, NULL, 10) : -1;
    parser->cursor += digits;
    if (*index < 0 || *index >= length || !parser_accept(parser, "]"))
        return parser_fail(parser, where, "\"%s\" needs an index here, from [0] to [%" PRId64 "]%s",
                           name, length - 1,
                           cost_find_table(parser->scope->cost, name, strlen(name))
                               ? ". For a computed one, use linear(table, index)"
                               : "");
    return 0;
}

static int read_variable(Parser *parser, const Variable *variable, const char *where, Value *value)
{
    if (parser->scope->is_condition)
        return parser_fail(parser, where,
                           "\"%s\" is a variable, but `where` can use only columns and constants",
                           variable->name);
    int64_t index = 0;
    if (variable->is_vector)
        TRY(parse_index(parser, variable->name, variable->count, &index));
    *value = parser_declare(parser, false);
    text_format(parser->code, "x[%" PRId64 "];\n", variable->offset + index);
    return 0;
}

int parser_end_value(Parser *parser, const Column *column, const char *name)
{
    if (column->element == ELEMENT_COMPLEX) {
        bool is_real = parser_accept(parser, ".re");
        if (!is_real && !parser_accept(parser, ".im"))
            return parser_fail(parser, parser->cursor, "\"%s\" is complex; add .re or .im", name);
        text_add(parser->code, is_real ? ".re" : ".im");
    }
    text_add(parser->code, ";\n");
    return 0;
}

/* Ends a value's statement with the indices of the column's axes. */
static int read_element(Parser *parser, const Column *column, const char *name)
{
    for (int axis = 0; axis < column->rank; axis++) {
        int64_t place = 0;
        TRY(parse_index(parser, name, column->shape[axis], &place));
        text_format(parser->code, "[%" PRId64 "]", place);
    }
    return parser_end_value(parser, column, name);
}

static Value declare_element(Parser *parser, const Column *column)
{
    if (column->element == ELEMENT_REAL && !column->single && parser->scope->precision == FLOAT32)
        parser->narrowed_column = column->name;
    const Value value =
        parser_declare(parser, parser->scope->is_condition && column->element >= ELEMENT_INT32);
    text_add(parser->code, value.is_double ? "(double)" : "(real)");
    return value;
}

static int read_table(Parser *parser, const CostTable *table, Value *value)
{
    const int64_t rows = dataset_rows(table->data);
    const Column *column = table_column(table);
    int64_t place = 0;
    parser_accept(parser, "");
    if (rows > 1 || column->rank || *parser->cursor == '[')
        TRY(parse_index(parser, table->name, rows, &place));
    *value = declare_element(parser, column);
    text_format(parser->code, TABLE_PREFIX "%s[%" PRId64 "]", table->name, place);
    return read_element(parser, column, table->name);
}

static int read_column(Parser *parser, int index, const char *name, Value *value)
{
    const Column *column = dataset_column(parser->scope->fields->rows, index);
    if (parser->scope->is_constraint)
        return parser_fail(parser, parser->cursor - strlen(name),
                           "\"%s\" is a column. A constraint can use a total over it", name);
    const Field *field = NULL;
    TRY(fields_use(parser->scope->fields, index, NULL, &field, parser->error));
    *value = declare_element(parser, column);
    text_format(parser->code, "row->%s", field->name);
    return read_element(parser, column, name);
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
    int status = parser_fail(parser, where, "unknown name \"%s\". %s %s", name,
                             text_string(&advice), rows ? dataset_hint(rows) : "");
    text_free(&advice);
    free(names);
    return status;
}

/* `number` is the total's place among the cost's. */
static int read_total(Parser *parser, int number, Value *value)
{
    *value = parser_declare(parser, true);
    text_format(parser->code, "total[%d];\n", number);
    parser->reads_totals = true;
    return 0;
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

    if (is_column && (constant || table || (variable && !parser->scope->is_condition)))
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
        return read_table(parser, table, value);
    if (variable && !is_column)
        return read_variable(parser, variable, where, value);
    if (constant)
        return parser_number(parser, constant->value, where, value);
    if (!is_column && (strcmp(name, "pi") == 0 || strcmp(name, "PI") == 0))
        return parser_number(parser, M_PI, where, value);
    return column >= 0 ? read_column(parser, column, name, value)
                       : unknown_name(parser, name, where);
}

int parser_name(Parser *parser, const char *name, const char *where, Value *value)
{
    TRY(resolve(parser, name, where, value));
    if (parser_accept(parser, "["))
        return parser_fail(parser, parser->cursor - 1, "\"%s\" has no axis for this index", name);
    return 0;
}
