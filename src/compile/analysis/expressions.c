/* Parses C's expressions by precedence climbing. */
#include "compile/analysis/parser.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

static const Type INT = {TYPE_INTEGER, .bits = 32}, REAL = {.kind = TYPE_REAL};

/* From the loosest to the tightest. */
static const char *const BINARY_OPERATORS[] = {
    " || ", " && ", " | ", " ^ ", " & ", " == != ", " < > <= >= ", " << >> ", " + - ", " * / % "};

/* The functions of cost.h whose arguments are reals, apart from any arrays. */
static const char REAL_FUNCTIONS[] =
    " exp exp2 exp10 expm1 log log2 log10 log1p sqrt cbrt sin cos tan asin acos atan sinh cosh "
    "tanh "
    "asinh acosh atanh erf erfc tgamma lgamma fabs ceil round rint pow atan2 hypot fmod remainder "
    "copysign fmin fmax fma linear bilinear trilinear interp1 cmake cpolar cscale cabs cabs2 carg ";

static Operand parse_unary(CParser *parser);

static Operand number_operand(const Lexeme *lexeme)
{
    const Token token = lexeme->token;
    const bool is_hexadecimal = token.length > 1 && strchr("xX", token.start[1]);
    if (strcspn(token.start, is_hexadecimal ? ".pP" : ".eE") < token.length)
        return (Operand){.type = REAL};
    const double number = (double)strtoull(token.start, NULL, 0);
    const bool is_long = number >= 0x1p31 || strcspn(token.start, "lL") < token.length;
    return (Operand){{TYPE_INTEGER, .bits = is_long ? 64 : 32,
                      .is_unsigned = strcspn(token.start, "uU") < token.length},
                     true,
                     number,
                     .is_literal = !lexeme->constant,
                     .is_meant_real = lexeme->constant && lexeme->constant->is_real};
}

/* The same test without the f of a function for floats. */
static bool is_function_in(Token name, const char *list)
{
    return token_in(name, list) ||
           (name.start[name.length - 1] == 'f' &&
            token_in((Token){name.kind, name.start, name.length - 1}, list));
}

static bool ends_expression(Token token)
{
    return token.kind == TOKEN_END || token_in(token, " ; ) ] } { , : ");
}

/* Parses a call's arguments, after its opening bracket. `declared` is NULL for a function that is
 * not the user's. floor and trunc drop a remainder on purpose. */
static Operand parse_call(CParser *parser, Token name, const Declared *declared)
{
    const bool keeps_type = !declared && token_in(name, " min max abs ");
    const bool takes_reals = !declared && is_function_in(name, REAL_FUNCTIONS);
    const bool rounds_down = !declared && is_function_in(name, " floor trunc ");
    const uint64_t reals = declared ? declared->real_parameters : takes_reals ? UINT64_MAX : 0;
    Operand result = {.type = declared                     ? declared->operand.type
                              : takes_reals || rounds_down ? REAL
                              : token_is(name, "SHAPE")    ? INT
                                                           : (Type){0}};
    for (int i = 0; !ends_expression(peek(parser, 0)); i++, take(parser, ",")) {
        const Operand argument = parse_assignment(parser);
        if (!keeps_type && !token_is(name, "SHAPE"))
            operand_escape(parser, argument);
        if (keeps_type)
            result = i ? operands_combine(parser, NULL, result, argument)
                       : operands_combine(parser, NULL, argument, (Operand){INT, .is_known = true});
        else if (i < 64 && reals >> i & 1)
            operand_convert(parser, argument, REAL);
    }
    parse_until(parser, ")");
    return result;
}

static Operand parse_primary(CParser *parser)
{
    const Token token = peek(parser, 0);
    if (ends_expression(token))
        return (Operand){0};
    const Lexeme *lexeme = parser->at++;
    if (token.kind == TOKEN_NUMBER)
        return number_operand(lexeme);
    if (token_is(token, "("))
        return parse_until(parser, ")");
    if (token.kind != TOKEN_NAME)
        return (Operand){0};
    if (parser->is_condition)
        return (Operand){INT, .is_known = true};
    const Declared *declared = symbols_find(&parser->names, token, ORDINARY_NAMES);
    if (take(parser, "("))
        return parse_call(parser, token, declared && declared->is_function ? declared : NULL);
    return declared && !declared->is_type ? declared->operand : (Operand){0};
}

/* What a pointer or an array holds. */
static Operand element_of(Operand array)
{
    if (!array.type.depth)
        return (Operand){0};
    array.type.depth--;
    return (Operand){array.type, .is_data = array.is_data, .sources = array.sources};
}

/* Parses the name of a member of `whole`. */
static Operand parse_member(CParser *parser, Operand whole)
{
    const Token name = peek(parser, 0);
    if (name.kind != TOKEN_NAME)
        return (Operand){0};
    parser->at++;
    const Declared *member = symbols_find(&parser->members, name, whole.type.members);
    return member ? (Operand){member->operand.type, .is_data = member->operand.is_data,
                              .sources = member->operand.sources}
                  : (Operand){.type = token_in(name, " re im ") ? REAL : (Type){0}};
}

static Operand parse_suffixes(CParser *parser, Operand operand)
{
    for (;;) {
        if (take(parser, "[")) {
            parse_until(parser, "]");
            operand = element_of(operand);
        } else if (take(parser, "(")) {
            parse_until(parser, ")");
            operand = (Operand){0};
        } else if (take(parser, ".") || take(parser, "->")) {
            operand = parse_member(parser, operand);
        } else if (!take(parser, "++") && !take(parser, "--")) {
            return operand;
        }
    }
}

/* Parses a cast or a compound literal, after its opening bracket. */
static Operand parse_cast(CParser *parser)
{
    const Type type = parse_type_name(parser);
    parse_until(parser, ")");
    if (token_is(peek(parser, 0), "{")) {
        parse_initializer(parser, type);
        return parse_suffixes(parser, (Operand){.type = type});
    }
    const Operand operand = parse_unary(parser);
    operand_convert(parser, operand, type);
    const bool is_known = is_integer(type) && type.bits >= 32 && operand.is_known;
    return (Operand){type, is_known, is_known ? operand.number : 0, .is_data = operand.is_data,
                     .sources = operand.sources};
}

static Operand apply_prefix(Token sign, Operand operand)
{
    if (token_is(sign, "*"))
        return element_of(operand);
    if (token_is(sign, "&")) {
        operand.type.depth++;
        return (Operand){operand.type, .is_data = operand.is_data, .sources = operand.sources};
    }
    if (token_is(sign, "!"))
        return (Operand){INT, operand.is_known, .number = !operand.is_known || !operand.number};
    if (token_is(sign, "~"))
        return (Operand){operand.type, operand.is_known, .number = -operand.number - 1};
    operand.number = token_is(sign, "-") ? -operand.number : operand.number;
    return operand;
}

static Operand parse_prefixed(CParser *parser)
{
    const Token token = peek(parser, 0);
    if (token_is(token, "(") && starts_type(parser, 1)) {
        parser->at++;
        return parse_cast(parser);
    }
    if (take(parser, "sizeof")) {
        if (take(parser, "("))
            parse_until(parser, ")");
        else
            parse_unary(parser);
        /* A quotient of sizes counts elements, so its type is left unknown. */
        return (Operand){0};
    }
    if (!token_in(token, " + - ! ~ * & ++ -- "))
        return parse_suffixes(parser, parse_primary(parser));
    parser->at++;
    return apply_prefix(token, parse_unary(parser));
}

static Operand parse_unary(CParser *parser)
{
    descend(parser);
    const Operand operand = parse_prefixed(parser);
    parser->depth--;
    return operand;
}

/* The place of `token` in BINARY_OPERATORS, or -1. */
static int precedence_of(Token token)
{
    int level = token.kind == TOKEN_SYMBOL ? COUNT_OF(BINARY_OPERATORS) - 1 : -1;
    while (level >= 0 && !token_in(token, BINARY_OPERATORS[level]))
        level--;
    return level;
}

static Operand parse_binary(CParser *parser, int loosest)
{
    Operand left = parse_unary(parser);
    for (int level; (level = precedence_of(peek(parser, 0))) >= loosest;) {
        const Lexeme *sign = parser->at++;
        left = operands_combine(parser, sign, left, parse_binary(parser, level + 1));
    }
    return left;
}

/* Parses the two branches of ?:, after the question mark. */
static Operand parse_choice(CParser *parser, Operand condition)
{
    const Operand first = parse_until(parser, ":"), second = parse_assignment(parser);
    const Operand chosen = condition.number ? first : second;
    Operand result = operands_combine(parser, NULL, first, second);
    if (condition.is_known && chosen.is_known && is_integer(result.type)) {
        result.is_known = true;
        result.number = chosen.number;
    }
    return result;
}

Operand parse_assignment(CParser *parser)
{
    descend(parser);
    const Lexeme *first = parser->at;
    Operand operand = parse_binary(parser, 0);
    if (take(parser, "?")) {
        operand = parse_choice(parser, operand);
    } else if (token_in(peek(parser, 0), " = += -= *= /= %= &= |= ^= <<= >>= ")) {
        const bool is_variable = parser->at++ == first + 1;
        operand = (Operand){.type = operand.type};
        const Operand value = parse_initializer(parser, operand.type);
        Declared *variable =
            is_variable ? symbols_find(&parser->names, first->token, ORDINARY_NAMES) : NULL;
        if (variable)
            operand.sources = variable->operand.sources |= value.sources;
        else
            operand_escape(parser, value);
    }
    parser->depth--;
    return operand;
}

Operand parse_until(CParser *parser, const char *closer)
{
    Operand last = {0};
    while (!take(parser, closer))
        if (!ends_expression(peek(parser, 0)))
            last = parse_assignment(parser);
        else if (!take(parser, ",") && !take(parser, ":"))
            break;
    return last;
}

bool parse_condition(const Lexemes *lexemes)
{
    CParser parser = c_parser_on(lexemes);
    parser.is_condition = true;
    const Operand value = parse_assignment(&parser);
    c_parser_free(&parser);
    return value.is_known && value.number;
}
