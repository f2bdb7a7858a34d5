/* The grammar of expressions, by precedence climbing. */
#include "compile/expression/parser.h"
#include "base/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { DEEPEST = 200, MOST_ARGUMENTS = 64, LARGEST_MULTIPLIED_POWER = 16, SHOWN_AROUND = 40 };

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

typedef struct Function {
    const char *name, *in_c;
    int arguments; /* 0 for two or more */
    int tables;    /* that come before them, each with an axis for each argument */
} Function;

#define SAME(name, arguments)                                                                      \
    {                                                                                              \
#name, #name, arguments, 0                                                                 \
    }
/* clang-format off */
static const Function FUNCTIONS[] = {
    SAME(exp, 1), SAME(log, 1), SAME(sqrt, 1), SAME(sin, 1), SAME(cos, 1), SAME(tan, 1),
    {"abs", "fabs", 1, 0}, {"min", "STARLING_LEAST", 0, 0}, {"max", "STARLING_MOST", 0, 0},
    SAME(pow, 2), SAME(log2, 1),
    SAME(log10, 1), SAME(atan, 1), SAME(atan2, 2), SAME(tanh, 1), SAME(floor, 1), SAME(ceil, 1),
    SAME(round, 1), SAME(hypot, 2), SAME(erf, 1), SAME(erfc, 1), SAME(exp2, 1), SAME(exp10, 1),
    SAME(expm1, 1), SAME(log1p, 1), SAME(cbrt, 1), SAME(asin, 1), SAME(acos, 1), SAME(sinh, 1),
    SAME(cosh, 1), SAME(asinh, 1), SAME(acosh, 1), SAME(atanh, 1), SAME(tgamma, 1),
    SAME(lgamma, 1), SAME(fabs, 1), SAME(trunc, 1), SAME(fmod, 2), SAME(fmin, 2), SAME(fmax, 2),
    SAME(copysign, 2), SAME(isnan, 1), SAME(isfinite, 1), {"ln", "log", 1, 0},
    {"gamma", "tgamma", 1, 0}, {"arctan", "atan", 1, 0}, {"arctan2", "atan2", 2, 0},
    {"arcsin", "asin", 1, 0}, {"arccos", "acos", 1, 0}, {"sign", "STARLING_SIGN", 1, 0},
    {"linear", "linear", 1, 1}, {"bilinear", "bilinear", 2, 1}, {"trilinear", "trilinear", 3, 1},
    {"interp1", "interp1", 1, 2}};
/* clang-format on */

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

Value parser_declare(Parser *parser, bool is_double)
{
    is_double |= parser->scope->is_constraint;
    Value value = {.id = parser->values++, .is_double = is_double};
    text_format(parser->code, "    const %s v%d = ", is_double ? "double" : "real", value.id);
    return value;
}

int parser_number(Parser *parser, double number, const char *where, Value *value)
{
    bool single = parser->scope->precision == FLOAT32 && !parser->scope->is_constraint;
    if (!(fabs(number) <= (single ? FLT_MAX : DBL_MAX)))
        return parser_fail(parser, where, "the number is too large for %s",
                           single ? "float32; set \"precision\": \"float64\"" : "float64");
    if (single && number && fabs(number) < FLT_MIN)
        return parser_fail(parser, where,
                           "the number is too small for float32; set \"precision\": \"float64\"");
    bool is_wide = parser->scope->is_condition && number == floor(number) && fabs(number) > 0x1p24;
    *value = parser_declare(parser, is_wide);
    parser->wide_number = is_wide ? where : parser->wide_number;
    text_format(parser->code, "(%s)%a;\n", value->is_double ? "double" : "real", number);
    value->is_known = true;
    value->known = number;
    return 0;
}

static Value combine(Parser *parser, Value left, const char *symbol, Value right)
{
    Value value = parser_declare(parser, left.is_double || right.is_double);
    text_format(parser->code, "v%d %s v%d;\n", left.id, symbol, right.id);
    return value;
}

static Value call(Parser *parser, const char *function, Value first, const Value *second)
{
    Value value = parser_declare(parser, first.is_double || (second && second->is_double));
    text_format(parser->code, "%s(v%d", function, first.id);
    if (second)
        text_format(parser->code, ", v%d", second->id);
    text_add(parser->code, ");\n");
    return value;
}

/* Small whole powers are multiplied out, which is many times faster than pow. */
static Value power(Parser *parser, Value base, Value exponent)
{
    double size = fabs(exponent.known);
    if (!exponent.is_known || size != floor(size) || size < 1 || size > LARGEST_MULTIPLIED_POWER)
        return call(parser, "pow", base, &exponent);
    Value value = base;
    for (int64_t bit = power_of_two_below((int64_t)size) / 2; bit; bit /= 2) {
        value = combine(parser, value, "*", value);
        if ((int64_t)size & bit)
            value = combine(parser, value, "*", base);
    }
    return exponent.known > 0 ? value : call(parser, "1 / ", value, NULL);
}

static int unknown_function(Parser *parser, const char *name, const char *where)
{
    const char *names[COUNT_OF(FUNCTIONS)];
    for (int i = 0; i < COUNT_OF(FUNCTIONS); i++)
        names[i] = FUNCTIONS[i].name;
    Text advice = {0};
    text_suggest(&advice, name, "The functions are", names, COUNT_OF(FUNCTIONS));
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

static int parse_tables(Parser *parser, const Function *function, const CostTable **tables)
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
        if (dataset_rows(tables[i]->data) != dataset_rows(tables[0]->data))
            return parser_fail(parser, where, "%s needs two tables of one length", function->name);
        TRY(expect(parser, ","));
    }
    return 0;
}

static int interpolate(Parser *parser, const Function *function, const CostTable **tables,
                       const Value *arguments, Value *value)
{
    *value = parser_declare(parser, false);
    text_format(parser->code, "%s(", function->in_c);
    const CostTable *values = tables[1] ? tables[1] : tables[0];
    if (tables[1])
        text_format(parser->code, TABLE_PREFIX "%s, ", tables[0]->name);
    text_format(parser->code, TABLE_PREFIX "%s, ", values->name);
    for (int i = 0; i < function->arguments; i++)
        text_format(parser->code, i + 1 < function->arguments ? "v%d, " : "v%d)", arguments[i].id);
    return parser_end_value(parser, table_column(values), values->name);
}

static int parse_call(Parser *parser, const char *name, const char *where, Value *value)
{
    const Function *function = FUNCTIONS;
    while (strcmp(function->name, name) != 0)
        if (++function == FUNCTIONS + COUNT_OF(FUNCTIONS))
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
        return interpolate(parser, function, tables, arguments, value);
    *value = count == 1 ? call(parser, function->in_c, arguments[0], NULL) : arguments[0];
    for (int i = 1; i < count; i++)
        *value = strcmp(name, "pow") == 0 ? power(parser, *value, arguments[i])
                                          : call(parser, function->in_c, *value, &arguments[i]);
    return 0;
}

static int parse_primary(Parser *parser, Value *value)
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
    char *end = NULL;
    double number = number_parse(where, &end);
    if (end == where)
        return parser_fail(parser, where, "expected a number, a name or \"(\"%s",
                           *where ? "" : ", but the expression ends");
    parser->cursor = end;
    return parser_number(parser, number, where, value);
}

/* A power binds tighter than a sign on its left, and groups from the right. */
static int parse_signed(Parser *parser, Value *value)
{
    if (parser_accept(parser, "+"))
        return parse_unary(parser, value);
    bool negated = parser_accept(parser, "-");
    Value operand = {0};
    if (negated || parser_accept(parser, "!")) {
        TRY(parse_unary(parser, &operand));
        *value = call(parser, negated ? "-" : "0 == ", operand, NULL);
        value->is_known = negated && operand.is_known;
        value->known = -operand.known;
        return 0;
    }
    TRY(parse_primary(parser, value));
    if (parser_accept(parser, "^") || parser_accept(parser, "**")) {
        TRY(parse_unary(parser, &operand));
        *value = power(parser, *value, operand);
    }
    return 0;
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

static int parse_binary(Parser *parser, int weakest, Value *value)
{
    TRY(parse_unary(parser, value));
    int previous = 0;
    for (const Operator *found; (found = accept_operator(parser, weakest));) {
        if (found->precedence == COMPARISON && previous == COMPARISON)
            return parser_fail(parser, parser->cursor - strlen(found->symbol),
                               "comparisons do not chain; write a < b && b < c");
        previous = found->precedence;
        Value right = {0};
        TRY(parse_binary(parser, found->precedence + 1, &right));
        *value = found->symbol[0] == '%' ? call(parser, "fmod", *value, &right)
                                         : combine(parser, *value, found->symbol, right);
    }
    return 0;
}

/* Both branches are computed. They have no side effects, and the unused one's NaN goes nowhere. */
static int parse_conditional(Parser *parser, Value *value)
{
    TRY(parse_binary(parser, 1, value));
    if (!parser_accept(parser, "?"))
        return 0;
    Value condition = *value, yes = {0}, no = {0};
    TRY(parse_deeper(parser, parse_conditional, &yes));
    TRY(expect(parser, ":"));
    TRY(parse_deeper(parser, parse_conditional, &no));
    *value = parser_declare(parser, yes.is_double || no.is_double);
    text_format(parser->code, "v%d != 0 ? v%d : v%d;\n", condition.id, yes.id, no.id);
    return 0;
}

static const char *advice_for(const char *rest)
{
    if (*rest == '=')
        return "; write == to compare, and give a residual such as model - y, not an equation";
    if (*rest == ')')
        return ", but this \")\" closes nothing";
    if (*rest == '&' || *rest == '|')
        return "; write && or ||";
    if (*rest == ',')
        return "; the decimal mark is a point";
    return text_name_length(rest) || *rest == '(' ? "; a product needs *" : "";
}

int expression_to_c(const char *expression, const Scope *scope, Text *code, starling_error *error)
{
    Parser parser = {expression, expression, scope, code, .error = error};
    Value value = {0};
    TRY(parse_conditional(&parser, &value));
    if (*parser.cursor)
        return parser_fail(&parser, parser.cursor, "expected an operator%s",
                           advice_for(parser.cursor));
    if (parser.wide_number && parser.narrowed_column)
        return parser_fail(&parser, parser.wide_number,
                           "float32 cannot tell such numbers apart in \"%s\"; set \"precision\": "
                           "\"float64\", or give the column as an integer array",
                           parser.narrowed_column);
    text_format(code, "    return v%d%s;\n", value.id, scope->is_condition ? " != 0" : "");
    return text_status(code, error);
}

static int add_relation(Parser *parser, const char *symbol, Value left, Value right, Relation *list,
                        int *count)
{
    if (*count == MOST_CONSTRAINTS)
        return parser_fail(parser, parser->cursor, "a job has at most %d constraints",
                           MOST_CONSTRAINTS);
    text_format(parser->code, "    c[%d] = v%d - v%d;\n", *count,
                *symbol == '>' ? right.id : left.id, *symbol == '>' ? left.id : right.id);
    if (!symbol[1])
        text_format(parser->code, "    if (c[%d] == 0)\n        c[%d] = DBL_MIN;\n", *count,
                    *count);
    if (*symbol == '=' && !(left.is_known && !left.known) && !(right.is_known && !right.known))
        text_format(parser->code,
                    "    c[STARLING_RELATION_COUNT + %d] = fmax(fabs(v%d), fabs(v%d));\n", *count,
                    left.id, right.id);
    list[(*count)++] = (Relation){*symbol == '=', .reads_totals = parser->reads_totals};
    return 0;
}

int expression_constraint_to_c(const char *expression, const Scope *scope, Text *code,
                               Relation *list, int *count, starling_error *error)
{
    Parser parser = {expression, expression, scope, code, .error = error};
    Value left = {0}, right = {0};
    TRY(parse_binary(&parser, ARITHMETIC, &left));
    do {
        const char *where = parser.cursor;
        const Operator *found = accept_operator(&parser, EQUALITY);
        if (!found || *found->symbol == '!')
            return parser_fail(&parser, where,
                               "expected <=, >= or ==. A constraint is one comparison, or a chain "
                               "such as 1 <= a <= 2");
        TRY(parse_binary(&parser, ARITHMETIC, &right));
        TRY(add_relation(&parser, found->symbol, left, right, list, count));
        left = right;
    } while (*parser.cursor);
    return text_status(code, error);
}
