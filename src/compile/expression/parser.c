/* The grammar of expressions, by precedence climbing. */
#include "compile/expression/parser.h"
#include "base/number.h"
#include "data/text/dates.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 200, MOST_ARGUMENTS = 64 };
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

static int parse_conditional(Parser *parser, Value *value);
static int parse_unary(Parser *parser, Value *value);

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
                       const Value *arguments, const char *where, Value *value)
{
    const CostTable *all = parser->scope->cost->tables;
    Node node = {NODE_INTERPOLATION, function, .operand_count = function->arguments,
                 .source = (int)(tables[function->tables - 1] - all),
                 .knots = (int)(tables[0] - all)};
    TRY(values_length(parser, arguments, function->arguments, where, &(int64_t){0}));
    for (int i = 0; i < function->arguments; i++) {
        if (arguments[i].im >= 0)
            return parser_fail(parser, where, "%s needs real positions", function->name);
        node.operands[i] = arguments[i].re;
    }
    return indices_add_element(parser, node, value);
}

static int parse_call(Parser *parser, const char *name, const char *where, Value *value)
{
    const Operation *function = operation_find(name);
    if (!function)
        return unknown_function(parser, name, where);
    Value arguments[MOST_ARGUMENTS] = {0};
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
        return interpolate(parser, function, tables, arguments, where, value);
    if (strcmp(name, "sum") == 0)
        return values_sum(parser, *arguments, where, value);
    if (strcmp(name, "dot") == 0)
        return values_dot(parser, arguments, where, value);
    *value = arguments[0];
    for (int i = 1; i < count; i++)
        TRY(values_apply(parser, name, (Value[]){*value, arguments[i]}, 2, where, value));
    return count == 1 ? values_apply(parser, name, arguments, 1, where, value) : 0;
}

/* A whole number keeps all its digits, up to those of 64 bits. */
static int parse_number(Parser *parser, Value *value)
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
    const bool is_imaginary = *end == 'j' && text_name_length(end) == 1;
    const bool is_long = number >= 0x1p53 && number <= 0x1p64;
    parser->cursor = end + is_imaginary;
    *value = (Value){NO_PART, NO_PART};
    return values_number(parser, is_long ? strtold_l(where, NULL, number_locale()) : number, where,
                         is_imaginary ? &value->im : &value->re);
}

int parser_nested(Parser *parser, const char *closer, Value *value)
{
    TRY(parse_conditional(parser, value));
    return expect(parser, closer);
}

static int parse_primary(Parser *parser, Value *value)
{
    if (parser_accept(parser, "("))
        return parser_nested(parser, ")", value);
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
static int parse_signed(Parser *parser, Value *value)
{
    if (parser_accept(parser, "+"))
        return parse_unary(parser, value);
    const char *where = parser->cursor;
    const bool negated = parser_accept(parser, "-");
    Value operands[2] = {0};
    if (negated || parser_accept(parser, "!")) {
        TRY(parse_unary(parser, operands));
        return values_apply(parser, negated ? "-x" : "!x", operands, 1, where, value);
    }
    TRY(parse_primary(parser, value));
    const bool is_real = parser_accept(parser, ".re");
    if (is_real || parser_accept(parser, ".im"))
        TRY(values_apply(parser, is_real ? "real" : "imag", value, 1, where, value));
    where = parser->cursor;
    if (!parser_accept(parser, "^") && !parser_accept(parser, "**"))
        return 0;
    operands[0] = *value;
    TRY(parse_unary(parser, &operands[1]));
    return values_apply(parser, "pow", operands, 2, where, value);
}

static int parse_deeper(Parser *parser, int (*parse)(Parser *, Value *), Value *value)
{
    if (parser->depth == DEEPEST)
        return parser_fail(parser, parser->cursor, "nested more than %d deep", DEEPEST);
    parser->depth++;
    int status = parse(parser, value);
    parser->depth--;
    return status;
}

static int parse_unary(Parser *parser, Value *value)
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

static int parse_binary(Parser *parser, int weakest, Value *value)
{
    *value = (Value){NO_PART, NO_PART};
    if (weakest <= EQUALITY)
        TRY(texts_parse_comparison(parser, value));
    int previous = value->re < 0 ? 0 : COMPARISON;
    if (value->re < 0)
        TRY(parse_unary(parser, value));
    for (const Operator *found; (found = accept_operator(parser, weakest));) {
        const char *where = parser->cursor - strlen(found->symbol);
        if (found->precedence == COMPARISON && previous == COMPARISON)
            return parser_fail(parser, where, "comparisons do not chain; write a < b && b < c");
        previous = found->precedence;
        Value operands[2] = {*value};
        TRY(parse_binary(parser, found->precedence + 1, &operands[1]));
        TRY(values_apply(parser, found->symbol[0] == '%' ? "fmod" : found->symbol, operands, 2,
                         where, value));
    }
    return 0;
}

/* Both branches are computed. They have no side effects, and the unused one's NaN goes nowhere. */
static int parse_conditional(Parser *parser, Value *value)
{
    TRY(parse_binary(parser, 1, value));
    if (!parser_accept(parser, "?"))
        return 0;
    const char *where = parser->cursor - 1;
    Value operands[3] = {*value};
    TRY(parse_deeper(parser, parse_conditional, &operands[1]));
    TRY(expect(parser, ":"));
    TRY(parse_deeper(parser, parse_conditional, &operands[2]));
    return values_select(parser, operands, where, value);
}

/* Whether the last sum or difference in the vector `number`, apart from a weight, has one number of
 * the data as a side. That is a measured value, so the other side lacks a sum() or an index. */
static bool is_vector_less_datum(const Graph *graph, int number)
{
    const Node *node = &graph->nodes[number];
    if (node->kind != NODE_OPERATION || !(node->operation->traits & IS_INFIX))
        return false;
    const bool adds = strchr("+-", *node->operation->name);
    for (int side = 0; side < 2; side++) {
        const Node *own = &graph->nodes[node->operands[side]];
        if (!own->length && !own->needs_device)
            return adds ? own->reads_data : is_vector_less_datum(graph, node->operands[!side]);
    }
    return false;
}

static int check_root(Parser *parser, Value root)
{
    Graph *graph = &parser->graph;
    const bool is_fit = parser->scope->cost->least_squares && !parser->scope->is_condition;
    int64_t length = 0;
    TRY(values_length(parser, &root, 1, parser->whole_array, &length));
    graph->root = complex_part(graph, root.re);
    graph->imaginary_root = root.im >= 0 ? root.im : graph->root;
    if (graph->failed)
        return NO_MEMORY(parser->error);
    if (length && (!is_fit || is_vector_less_datum(graph, graph->root)))
        return parser_fail(parser, parser->whole_array,
                           "this makes the value a vector of %" PRId64
                           " elements. It needs an index such as [0], "
                           "or sum() or dot() around it",
                           length);
    if (root.im >= 0 && !is_fit)
        return parser_fail(parser, parser->text, "the value is complex; take abs(), .re or .im");
    if (graph_residuals(graph) > MOST_ROW_RESIDUALS)
        return parser_fail(parser, parser->whole_array,
                           "this makes %" PRId64 " residuals in a row, and the limit is %d",
                           graph_residuals(graph), MOST_ROW_RESIDUALS);
    return 0;
}

int parser_side(Parser *parser, Value *value)
{
    return parse_binary(parser, ARITHMETIC, value);
}

int parser_whole(Parser *parser)
{
    Value root = {0};
    TRY(parse_conditional(parser, &root));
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
    return check_root(parser, root);
}
