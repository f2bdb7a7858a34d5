/* The grammar of expressions, by precedence climbing. */
#include "compile/expression/parser.h"
#include "base/number.h"
#include "data/text/dates.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 200, MOST_ARGUMENTS = 64, LARGEST_MULTIPLIED_POWER = 16 };
enum { SHOWN_AROUND = 40, MOST_FUNCTIONS = 128, DAY_LENGTH = sizeof "2025-05-31" - 1 };

typedef struct Operator {
    const char *symbol;
    int precedence;
} Operator;

enum { EQUALITY = 3, COMPARISON = 4, ARITHMETIC = 5 };

/* Longer symbols come before their beginnings. */
static const Operator OPERATORS[] = {
    {"||", 1},          {"&&", 2},         {"==", EQUALITY},  {"!=", EQUALITY}, {"<=", COMPARISON},
    {">=", COMPARISON}, {"<", COMPARISON}, {">", COMPARISON}, {"+", 5},         {"-", 5},
    {"*", 6},           {"/", 6},          {"%", 6}};

static int parse_conditional(Parser *parser, int *value);
static int parse_unary(Parser *parser, int *value);

int parser_fail(const Parser *parser, const char *where, const char *format, ...)
{
    char reason[2048], shown[2 * SHOWN_AROUND + 1];
    va_list arguments;
    va_start(arguments, format);
    number_vformat(reason, sizeof reason, format, arguments);
    va_end(arguments);
    int before = (int)smaller(where - parser->text, SHOWN_AROUND);
    snprintf(shown, sizeof shown, "%s", where - before);
    for (char *space = shown; (space = strpbrk(space, "\t\r\n"));)
        *space = ' ';
    return BAD_INPUT(parser->error, "at character %td: %s\n    %s\n    %*s^",
                     where - parser->text + 1, reason, shown, before, "");
}

bool parser_accept(Parser *parser, const char *symbol)
{
    parser->cursor += strspn(parser->cursor, " \t\r\n");
    bool found = strncmp(parser->cursor, symbol, strlen(symbol)) == 0;
    if (found)
        parser->cursor += strlen(symbol);
    return found;
}

/* What to add to a message about the unexpected text `rest`. */
static const char *advice_for(const char *rest, const char *otherwise)
{
    static const struct {
        const char *start, *advice;
    } ADVICE[] = {
        {"=", "; write == to compare, and give a residual such as model - y, not an equation"},
        {")", ", but this \")\" closes nothing"},
        {"&", "; write && or ||"},
        {"|", "; write && or ||"},
        {"and ", "; write && for \"and\""},
        {"or ", "; write || for \"or\""},
        {"in ", "; join a comparison for each value with ||"},
        {"~", "; write ! for \"not\""},
        {",", "; the decimal mark is a point"},
        {"\u2018", "; write straight quotes"},
        {"\u201C", "; write straight quotes"}};
    for (int i = 0; i < COUNT_OF(ADVICE); i++)
        if (strncmp(rest, ADVICE[i].start, strlen(ADVICE[i].start)) == 0)
            return ADVICE[i].advice;
    return otherwise;
}

int parser_add(Parser *parser, Node node, int *value)
{
    node.is_double |= parser->scope->is_constraint;
    *value = graph_add(&parser->graph, node);
    return parser->graph.failed ? NO_MEMORY(parser->error) : 0;
}

static Node *without_signs(const Graph *graph, int number)
{
    Node *node = &graph->nodes[number];
    while (node->operation == operation_find("-x"))
        node = &graph->nodes[node->operands[0]];
    return node;
}

/* A number is compared with a single column in float32, as on a device and in NumPy. */
static void round_to_match(Graph *graph, int first, int second)
{
    const Node *column = without_signs(graph, first);
    Node *number = without_signs(graph, second);
    if (column->kind == NODE_COLUMN && node_column(graph, column)->single &&
        number->kind == NODE_NUMBER && fabsl(number->number) <= FLT_MAX)
        number->number = (float)number->number;
}

int parser_apply(Parser *parser, const char *name, int first, int second, int *value)
{
    Graph *graph = &parser->graph;
    const Operation *operation = operation_find(name);
    if (second >= 0 && operation->traits & (KEEPS_INTEGERS | IS_COMPARISON) &&
        graph->nodes[first].is_integer && graph->nodes[second].is_integer)
        return integers_apply(parser, operation, first, second, value);
    if (parser->scope->is_on_host && operation->traits & IS_COMPARISON) {
        round_to_match(graph, first, second);
        round_to_match(graph, second, first);
    }
    *value = graph_apply(graph, name, first, second);
    return graph->failed ? NO_MEMORY(parser->error) : 0;
}

int parser_number(Parser *parser, long double number, const char *where, int *value)
{
    const bool single = parser->scope->precision == FLOAT32 && !parser->scope->is_constraint;
    const double size = fabs((double)number);
    if (!(size <= (single ? FLT_MAX : DBL_MAX)))
        return parser_fail(parser, where, "the number is too large for %s",
                           single ? "float32; set \"precision\": \"float64\"" : "float64");
    if (single && size && size < FLT_MIN)
        return parser_fail(parser, where,
                           "the number is too small for float32; set \"precision\": \"float64\"");
    const bool is_whole = size == floor(size);
    const bool is_wide = parser->scope->is_condition && is_whole && size > 0x1p24;
    parser->wide_number = is_wide ? where : parser->wide_number;
    return parser_add(parser,
                      (Node){NODE_NUMBER, .is_double = is_wide, .number = number,
                             .is_integer = is_whole && size <= 0x1p64},
                      value);
}

/* Small whole powers are multiplied out, which is many times faster than pow. */
static int power(Parser *parser, int base, int exponent, int *value)
{
    double known = 0;
    const bool is_known = graph_is_number(&parser->graph, exponent, &known);
    const double size = fabs(known);
    if (!is_known || size != floor(size) || size < 1 || size > LARGEST_MULTIPLIED_POWER)
        return parser_apply(parser, "pow", base, exponent, value);
    *value = base;
    for (int64_t bit = power_of_two_below((int64_t)size) / 2; bit; bit /= 2) {
        TRY(parser_apply(parser, "*", *value, *value, value));
        if ((int64_t)size & bit)
            TRY(parser_apply(parser, "*", *value, base, value));
    }
    return known > 0 ? 0 : parser_apply(parser, "1/x", *value, -1, value);
}

static int unknown_function(Parser *parser, const char *name, const char *where)
{
    const char *names[MOST_FUNCTIONS];
    int count = 0;
    for (; count < MOST_FUNCTIONS && text_is_name(OPERATIONS[count].name); count++)
        names[count] = OPERATIONS[count].name;
    Text advice = {0};
    text_suggest(&advice, name, "The functions are", names, count);
    int status = parser_fail(parser, where,
                             "there is no function \"%s\". %s A product needs *, and an index "
                             "goes in [ ], from 0.",
                             name, text_string(&advice));
    text_free(&advice);
    return status;
}

static int expect(Parser *parser, const char *symbol)
{
    return parser_accept(parser, symbol)
               ? 0
               : parser_fail(parser, parser->cursor, "expected an operator or \"%s\"", symbol);
}

static int parse_tables(Parser *parser, const Operation *function, const CostTable **tables)
{
    for (int i = 0; i < function->tables; i++) {
        parser_accept(parser, "");
        const char *where = parser->cursor;
        parser->cursor += text_name_length(where);
        tables[i] = cost_find_table(parser->scope->cost, where, (size_t)(parser->cursor - where));
        if (!tables[i] || table_column(tables[i])->rank + 1 != function->arguments ||
            (i + 1 < function->tables && table_column(tables[i])->element == ELEMENT_COMPLEX))
            return parser_fail(parser, where, "%s needs the name of a %d-dimensional table here",
                               function->name, function->arguments);
        if (parser->scope->is_on_host)
            return parser_fail(parser, where, "the job's `where` cannot use a table");
        if (dataset_rows(tables[i]->data) != dataset_rows(tables[0]->data))
            return parser_fail(parser, where, "%s needs two tables of one length", function->name);
        TRY(expect(parser, ","));
    }
    return 0;
}

static int interpolate(Parser *parser, const Operation *function, const CostTable **tables,
                       const int *arguments, int *value)
{
    const CostTable *all = parser->scope->cost->tables, *values = tables[function->tables - 1];
    Node node = {NODE_INTERPOLATION, function, .operand_count = function->arguments,
                 .source = (int)(values - all), .knots = (int)(tables[0] - all)};
    memcpy(node.operands, arguments, sizeof node.operands);
    return parser_element(parser, node, values->name, value);
}

static int parse_call(Parser *parser, const char *name, const char *where, int *value)
{
    const Operation *function = operation_find(name);
    if (!function)
        return unknown_function(parser, name, where);
    int arguments[MOST_ARGUMENTS] = {0};
    const CostTable *tables[2] = {0};
    int count = 0;
    TRY(parse_tables(parser, function, tables));
    do
        TRY(parse_conditional(parser, &arguments[count++]));
    while (count < MOST_ARGUMENTS && parser_accept(parser, ","));
    TRY(expect(parser, ")"));
    if (function->arguments ? count != function->arguments : count < 2)
        return parser_fail(parser, where, "%s takes %d %s, not %d", name,
                           function->arguments ? function->tables + function->arguments : 2,
                           !function->arguments                          ? "or more arguments"
                           : function->tables + function->arguments == 1 ? "argument"
                                                                         : "arguments",
                           function->tables + count);
    if (tables[0])
        return interpolate(parser, function, tables, arguments, value);
    *value = arguments[0];
    for (int i = 1; i < count; i++)
        TRY(function->of_two == pow ? power(parser, *value, arguments[i], value)
                                    : parser_apply(parser, name, *value, arguments[i], value));
    return count == 1 ? parser_apply(parser, name, *value, -1, value) : 0;
}

/* A whole number keeps all its digits, up to those of 64 bits. */
static int parse_number(Parser *parser, int *value)
{
    const char *where = parser->cursor;
    char *end = NULL;
    const double number = number_parse(where, &end);
    if (end == where && (*where == '\'' || *where == '"'))
        return parser_fail(parser, where,
                           "text can only be compared with a column, as in state == 'treated'");
    if (end == where)
        return parser_fail(parser, where, "expected a number, a name or \"(\"%s",
                           !*where                ? ", but the expression ends"
                           : strchr("),", *where) ? ""
                                                  : advice_for(where, ""));
    if (parser->scope->is_on_host && strnlen(where, DAY_LENGTH) == DAY_LENGTH && where[4] == '-' &&
        date_parse((Cell){where, where + DAY_LENGTH, false}).form)
        return parser_fail(parser, where, "a date needs quotes, as in '%.*s'", DAY_LENGTH, where);
    parser->cursor = end;
    const bool is_long = number >= 0x1p53 && number <= 0x1p64;
    return parser_number(parser, is_long ? strtold_l(where, NULL, number_locale()) : number, where,
                         value);
}

static int parse_primary(Parser *parser, int *value)
{
    if (parser_accept(parser, "(")) {
        TRY(parse_conditional(parser, value));
        return expect(parser, ")");
    }
    const char *where = parser->cursor;
    size_t length = text_name_length(where);
    if (length > LONGEST_NAME)
        return parser_fail(parser, where, "a name has at most %d characters", LONGEST_NAME);
    if (length) {
        char name[LONGEST_NAME + 1];
        snprintf(name, sizeof name, "%.*s", (int)length, where);
        parser->cursor += length;
        return parser_accept(parser, "(") ? parse_call(parser, name, where, value)
                                          : parser_name(parser, name, where, value);
    }
    return parse_number(parser, value);
}

/* A power binds tighter than a sign on its left, and groups from the right. */
static int parse_signed(Parser *parser, int *value)
{
    if (parser_accept(parser, "+"))
        return parse_unary(parser, value);
    bool negated = parser_accept(parser, "-");
    int operand = 0;
    if (negated || parser_accept(parser, "!")) {
        TRY(parse_unary(parser, &operand));
        return parser_apply(parser, negated ? "-x" : "!x", operand, -1, value);
    }
    TRY(parse_primary(parser, value));
    if (!parser_accept(parser, "^") && !parser_accept(parser, "**"))
        return 0;
    TRY(parse_unary(parser, &operand));
    return power(parser, *value, operand, value);
}

static int parse_deeper(Parser *parser, int (*parse)(Parser *, int *), int *value)
{
    if (parser->depth == DEEPEST)
        return parser_fail(parser, parser->cursor, "nested more than %d deep", DEEPEST);
    parser->depth++;
    int status = parse(parser, value);
    parser->depth--;
    return status;
}

static int parse_unary(Parser *parser, int *value)
{
    return parse_deeper(parser, parse_signed, value);
}

static const Operator *accept_operator(Parser *parser, int weakest)
{
    for (const Operator *found = OPERATORS; found < OPERATORS + COUNT_OF(OPERATORS); found++)
        if (found->precedence >= weakest && parser_accept(parser, found->symbol))
            return found;
    return NULL;
}

const char *parser_accept_comparison(Parser *parser)
{
    for (const Operator *found = OPERATORS; found < OPERATORS + COUNT_OF(OPERATORS); found++)
        if (operation_find(found->symbol) &&
            operation_find(found->symbol)->traits & IS_COMPARISON &&
            parser_accept(parser, found->symbol))
            return found->symbol;
    return NULL;
}

static int parse_binary(Parser *parser, int weakest, int *value)
{
    *value = -1;
    if (weakest <= EQUALITY)
        TRY(texts_parse_comparison(parser, value));
    int previous = *value < 0 ? 0 : COMPARISON;
    if (*value < 0)
        TRY(parse_unary(parser, value));
    for (const Operator *found; (found = accept_operator(parser, weakest));) {
        if (found->precedence == COMPARISON && previous == COMPARISON)
            return parser_fail(parser, parser->cursor - strlen(found->symbol),
                               "comparisons do not chain; write a < b && b < c");
        previous = found->precedence;
        int right = 0;
        TRY(parse_binary(parser, found->precedence + 1, &right));
        TRY(parser_apply(parser, found->symbol[0] == '%' ? "fmod" : found->symbol, *value, right,
                         value));
    }
    return 0;
}

/* Both branches are computed. They have no side effects, and the unused one's NaN goes nowhere. */
static int parse_conditional(Parser *parser, int *value)
{
    TRY(parse_binary(parser, 1, value));
    if (!parser_accept(parser, "?"))
        return 0;
    int yes = 0, no = 0;
    TRY(parse_deeper(parser, parse_conditional, &yes));
    TRY(expect(parser, ":"));
    TRY(parse_deeper(parser, parse_conditional, &no));
    const Node *nodes = parser->graph.nodes;
    return parser_add(parser,
                      (Node){NODE_SELECTION,
                             NULL,
                             {*value, yes, no},
                             3,
                             .is_double = nodes[yes].is_double || nodes[no].is_double},
                      value);
}

int parser_side(Parser *parser, int *value)
{
    return parse_binary(parser, ARITHMETIC, value);
}

int parser_whole(Parser *parser)
{
    TRY(parse_conditional(parser, &parser->graph.root));
    const char *rest = parser->cursor;
    if (*rest)
        return parser_fail(
            parser, rest, "expected an operator%s",
            advice_for(rest, text_name_length(rest) || *rest == '(' ? "; a product needs *" : ""));
    if (parser->wide_number && parser->narrowed_column)
        return parser_fail(parser, parser->wide_number,
                           "float32 cannot tell such numbers apart in \"%s\"; set \"precision\": "
                           "\"float64\", or give the column as an integer array",
                           parser->narrowed_column);
    return 0;
}
