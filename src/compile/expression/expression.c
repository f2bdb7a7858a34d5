/* The kinds of expression: a value, and a constraint's chain of comparisons. */
#include "compile/expression/parser.h"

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

static bool is_zero(const Graph *graph, int number)
{
    double value = 0;
    return graph_is_number(graph, number, &value) && value == 0;
}

static void add_relation(const Graph *graph, const char *symbol, const int *sides, int place,
                         Text *code)
{
    const bool is_reversed = *symbol == '>';
    text_format(code, "    c[%d] = v%d - v%d;\n", place, sides[is_reversed], sides[!is_reversed]);
    if (!symbol[1])
        text_format(code, "    if (c[%d] == 0)\n        c[%d] = DBL_MIN;\n", place, place);
    if (*symbol == '=' && !is_zero(graph, sides[0]) && !is_zero(graph, sides[1]))
        text_format(code, "    c[STARLING_RELATION_COUNT + %d] = fmax(fabs(v%d), fabs(v%d));\n",
                    place, sides[0], sides[1]);
}

static int parse_relations(Parser *parser, Text *code, Relation *list, int *count)
{
    int sides[2] = {0}, written = 0;
    TRY(parser_side(parser, &sides[0]));
    do {
        const char *where = parser->cursor, *symbol = parser_accept_comparison(parser);
        if (!symbol || *symbol == '!')
            return parser_fail(parser, where,
                               "expected <=, >= or ==. A constraint is one comparison, or a chain "
                               "such as 1 <= a <= 2");
        TRY(parser_side(parser, &sides[1]));
        if (*count == MOST_CONSTRAINTS)
            return parser_fail(parser, parser->cursor, "a job has at most %d constraints",
                               MOST_CONSTRAINTS);
        TRY(graph_to_c(&parser->graph, written, parser->scope->fields, code, parser->error));
        written = parser->graph.count;
        add_relation(&parser->graph, symbol, sides, *count, code);
        list[(*count)++] = (Relation){*symbol == '=', .reads_totals = parser->reads_totals};
        sides[0] = sides[1];
    } while (*parser->cursor);
    return text_status(code, parser->error);
}

int expression_constraint_to_c(const char *expression, const Scope *scope, Text *code,
                               Relation *list, int *count, starling_error *error)
{
    Parser parser = start_parser(expression, scope, error);
    const int status = parse_relations(&parser, code, list, count);
    graph_free(&parser.graph);
    return status;
}
