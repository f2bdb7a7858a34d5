/* The kinds of expression: a value, and a constraint's chain of comparisons. */
#include "compile/expression/parser.h"

#include "base/number.h"

#include <stdio.h>

static Parser start_parser(const char *expression, const Scope *scope, starling_error *error)
{
    return (Parser){
        expression, expression, scope, {scope->cost, .rows = scope->fields->rows}, .error = error};
}

int expression_parse(const char *expression, const Scope *scope, Graph *graph,
                     starling_error *error)
{
    Parser parser = start_parser(expression, scope, error);
    const int status = parser_whole(&parser);
    *graph = parser.graph;
    return status;
}

int expression_parse_part(const Cost *cost, bool of_where, const Dataset *rows, Text *warnings,
                          Graph *graph, starling_error *error)
{
    Fields fields = {.rows = rows};
    Scope scope = {cost, &fields, FLOAT64, of_where, of_where, .warnings = warnings};
    *graph = (Graph){0};
    int status = scope_index(&scope, error);
    if (!status &&
        expression_parse(of_where ? cost->where : cost->expression, &scope, graph, error))
        status = error_prefix(error, of_where ? "where, " : "cost.expression, ");
    return names_close(&scope.names, status, error);
}

int expression_to_c(const char *expression, const Scope *scope, Text *code, starling_error *error)
{
    Graph graph;
    int status = expression_parse(expression, scope, &graph, error);
    if (!status)
        status = graph_to_c(&graph, 0, scope->fields, code, error);
    text_format(code, "    return v%d%s;\n", graph.root, scope->is_condition ? " != 0" : "");
    graph_free(&graph);
    return status ? status : text_status(code, error);
}

/* A complex residual's two parts are neighbours. */
static int write_residuals(const Graph *graph, Fields *fields, Text *code, starling_error *error)
{
    const int parts[] = {graph->root, graph->imaginary_root}, count = parts[0] == parts[1] ? 1 : 2;
    const int64_t length = graph_root_length(graph);
    if (length)
        TRY(graph_loop_to_c(graph, parts, length, fields, code, error));
    for (int i = 0; i < count; i++)
        text_format(code, "    out[%d * %s + %d] = v%d;\n", count, length ? "i1" : "0", i,
                    parts[i]);
    text_add(code, length ? "    }\n" : "");
    return 0;
}

static int write_function(const Graph *graph, Fields *fields, Text *code, starling_error *error)
{
    const bool is_one = graph->root == graph->imaginary_root && !graph_root_length(graph);
    text_add(code, !is_one        ? "void residuals(const real *x, const Row *row, real *out)\n{\n"
                   : fields->rows ? "real term(const real *x, const Row *row)\n{\n"
                                  : "real cost(const real *x)\n{\n");
    TRY(graph_to_c(graph, 0, fields, code, error));
    if (is_one)
        text_format(code, "    return v%d;\n", graph->root);
    else
        TRY(write_residuals(graph, fields, code, error));
    text_add(code, "}\n");
    return text_status(code, error);
}

int expression_cost_to_c(const Scope *scope, Text *code, Layout *layout, bool *mixes_groups,
                         starling_error *error)
{
    Graph graph;
    int status = expression_parse(scope->cost->expression, scope, &graph, error);
    if (!status && (graph.root != graph.imaginary_root || graph_root_length(&graph))) {
        layout->row_residuals = (int)graph_residuals(&graph);
        layout->lists_residuals = true;
        layout->is_squared = false;
    }
    *mixes_groups = graph.mixes_groups;
    if (!status)
        status = write_function(&graph, scope->fields, code, error);
    graph_free(&graph);
    return status;
}

static bool is_zero(const Graph *graph, int number)
{
    double value = 0;
    return graph_is_number(graph, number, &value) && value == 0;
}

/* The relations that a constraint has so far. */
typedef struct Relations {
    Text *code;
    Relation *list;
    int count;
    int written; /* nodes */
} Relations;

static void add_statements(const Graph *graph, const char *symbol, const int *sides,
                           const char *place, Text *code)
{
    const bool is_reversed = *symbol == '>';
    text_format(code, "    c[%s] = v%d - v%d;\n", place, sides[is_reversed], sides[!is_reversed]);
    if (!symbol[1])
        text_format(code, "    if (c[%s] == 0)\n        c[%s] = DBL_MIN;\n", place, place);
    if (*symbol == '=' && !is_zero(graph, sides[0]) && !is_zero(graph, sides[1]))
        text_format(code, "    c[STARLING_RELATION_COUNT + %s] = fmax(fabs(v%d), fabs(v%d));\n",
                    place, sides[0], sides[1]);
}

/* Adds a relation between two parts, or one for each of `length` elements. */
static int add_relations(Parser *parser, const char *symbol, int left, int right, int64_t length,
                         Relations *relations)
{
    Graph *graph = &parser->graph;
    Fields *fields = parser->scope->fields;
    int sides[2] = {complex_part(graph, left)};
    sides[1] = complex_part(graph, right);
    if (graph->failed)
        return NO_MEMORY(parser->error);
    if (larger(length, 1) > MOST_CONSTRAINTS - relations->count)
        return parser_fail(parser, parser->cursor, "a job has at most %d constraints",
                           MOST_CONSTRAINTS);
    TRY(graph_to_c(graph, relations->written, fields, relations->code, parser->error));
    relations->written = graph->count;
    if (length)
        TRY(graph_loop_to_c(graph, sides, length, fields, relations->code, parser->error));
    char place[32];
    snprintf(place, sizeof place, "%d%s", relations->count, length ? " + i1" : "");
    add_statements(graph, symbol, sides, place, relations->code);
    text_add(relations->code, length ? "    }\n" : "");
    for (int64_t i = 0; i < larger(length, 1); i++)
        relations->list[relations->count++] =
            (Relation){*symbol == '=', .reads_totals = parser->reads_totals};
    return 0;
}

static int parse_relations(Parser *parser, Relations *relations)
{
    Value sides[2] = {0};
    TRY(parser_side(parser, &sides[0]));
    do {
        const char *where = parser->cursor, *symbol = parser_accept_comparison(parser);
        if (!symbol || *symbol == '!')
            return parser_fail(parser, where,
                               "expected <=, >= or ==. A constraint is one comparison, or a chain "
                               "such as 1 <= a <= 2");
        int64_t length = 0;
        TRY(parser_side(parser, &sides[1]));
        TRY(values_length(parser, sides, 2, where, &length));
        const bool is_complex = sides[0].im >= 0 || sides[1].im >= 0;
        if (is_complex && *symbol != '=')
            return parser_fail(parser, where,
                               "%s is not for complex values; take abs(), .re or .im", symbol);
        if (sides[0].re >= 0 || sides[1].re >= 0)
            TRY(add_relations(parser, symbol, sides[0].re, sides[1].re, length, relations));
        if (is_complex)
            TRY(add_relations(parser, symbol, sides[0].im, sides[1].im, length, relations));
        sides[0] = sides[1];
    } while (*parser->cursor);
    return text_status(relations->code, parser->error);
}

/* An element that is not fixed stands for its whole variable. */
static void mark_readers(const Graph *graph, Readers kinds, Readers *readers)
{
    static const unsigned char FIXED[MOST_NODE_AXES] = {AXIS_FIXED};
    for (const Node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        if (node->kind != NODE_VARIABLE)
            continue;
        const Variable *variable = &graph->cost->variables[node->source];
        const bool is_fixed = memcmp(node->axes, FIXED, sizeof FIXED) == 0;
        for (int i = 0; i < (is_fixed ? 1 : variable->count); i++)
            readers[variable->offset + (is_fixed ? node->element : i)] |= kinds;
    }
}

int expression_constraint_to_c(const char *expression, const Scope *scope, Text *code,
                               Relation *list, int *count, starling_error *error)
{
    Parser parser = start_parser(expression, scope, error);
    Relations relations = {code, list, .count = *count};
    const int status = parse_relations(&parser, &relations);
    Readers kinds = 0;
    for (; *count < relations.count; ++*count)
        kinds |= relation_as_reader(list[*count]);
    if (!status && scope->readers)
        mark_readers(&parser.graph, kinds, scope->readers);
    graph_free(&parser.graph);
    return status;
}
