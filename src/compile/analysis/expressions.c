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
                     .lexeme = lexeme,
                     .is_meant_real = lexeme->constant && lexeme->constant->is_real};
}

/* The same test without the f of a function for floats. */
static bool is_function_in(Token name, const char *list)
{
    return token_in(name, list) ||
           (name.start[name.length - 1] == 'f' &&
            token_in((Token){name.kind, name.start, name.length - 1}, list));
}

/* Whether the arguments after the first are integers, or else keep the type that they have. */
static bool takes_a_count(Token name)
{
    return is_function_in(
        name, " ldexp scalbn SHAPE __shfl_sync __shfl_up_sync __shfl_down_sync __shfl_xor_sync ");
}

static bool ends_expression(Token token)
{
    return token.kind == TOKEN_END || token_in(token, " ; ) ] } { , : ");
}

/* Parses a call's arguments, after its opening bracket. `declared` is NULL for a function that is
 * not the user's. */
static Operand parse_call(CParser *parser, Token name, const Declared *declared)
{
    const bool keeps_type = !declared && token_in(name, " min max abs ");
    const bool takes_reals = !declared && is_function_in(name, REAL_FUNCTIONS);
    const bool rounds_down = !declared && is_function_in(name, " floor trunc ");
    const uint64_t reals = declared ? declared->real_parameters : takes_reals ? UINT64_MAX : 0;
    const uint64_t integers = declared ? declared->integer_parameters : 0;
    if (token_in(name, " static_assert _Static_assert "))
        return parse_constant(parser, ")");
    Operand result = {.type = declared                                  ? declared->operand.type
                              : token_in(name, " cmake cpolar cscale ") ? (Type){0}
                              : takes_reals || rounds_down              ? REAL
                              : token_is(name, "SHAPE")                 ? INT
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
        else if (rounds_down)
            operand_round_down(parser, argument, name.start[0] == 'f');
        else if ((i < 64 && integers >> i & 1) || (!declared && i && takes_a_count(name)))
            operand_convert(parser, argument, (Type){TYPE_INTEGER, .bits = 64});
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
    Operand operand = declared && !declared->is_type ? declared->operand : (Operand){0};
    operand.lexeme = lexeme;
    return operand;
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
            operand_keep_integer(parser, parse_until(parser, "]"));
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
    Operand operand = parse_unary(parser);
    operand = is_integer(type) ? operand_truncate(parser, operand, type, true)
                               : operand_convert(parser, operand, type);
    const bool is_known = is_integer(type) && type.bits >= 32 && operand.is_known;
    return (Operand){type, is_known, is_known ? operand.number : 0, .is_data = operand.is_data,
                     .sources = operand.sources};
}

static Operand apply_prefix(CParser *parser, Token sign, Operand operand)
{
    if (token_is(sign, "!"))
        operand_test(parser, operand);
    if (token_is(sign, "~"))
        operand_keep_integer(parser, operand);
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
    if (token_is(sign, "-")) {
        operand.number = -operand.number;
        operand.as_real = -operand.as_real;
        operand.lexeme = NULL;
    }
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
    return apply_prefix(parser, token, parse_unary(parser));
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

/* Parses the two branches of ?:, after the question mark. A macro such as MAX compares the values
 * that it chooses from, so if the result is used as a real, they are compared as reals. */
static Operand parse_choice(CParser *parser, Operand condition)
{
    const bool is_from_macro = parser->at[-1].from != parser->at[-1].token.start;
    operand_test(parser, condition);
    const Operand first = parse_until(parser, ":"), second = parse_assignment(parser);
    const Operand chosen = condition.number ? first : second;
    Operand result = operands_combine(parser, NULL, first, second);
    if (is_from_macro && result.form != FORM_WHOLE)
        result.open = chain_join(parser, result.open, condition.compared);
    if (condition.is_known && condition.form == FORM_WHOLE && chosen.is_known &&
        is_integer(result.type)) {
        result.as_real = real_value(chosen);
        result.is_known = true;
        result.number = chosen.number;
    }
    return result;
}

/* Parses what is assigned by `sign` to something of `type`. An integer takes part in the sum or the
 * product before the fraction is dropped. */
static Operand parse_assigned(CParser *parser, Token sign, Type type)
{
    if (token_is(sign, "=") || is_real(type))
        return parse_initializer(parser, type);
    Operand value = parse_assignment(parser);
    if (!token_in(sign, " += -= *= /= ")) {
        operand_keep_integer(parser, value);
    } else if (value.form != FORM_WHOLE && !token_is(sign, "+=") &&
               real_value(value) != value.number) {
        value.form = FORM_SUMMED;
        value.is_known = false;
    }
    return operand_convert(parser, value, type);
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
        const Operand value = parse_assigned(parser, parser->at[-1].token, operand.type);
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

Operand parse_constant(CParser *parser, const char *closer)
{
    const bool needed = parser->needs_constant;
    parser->needs_constant = true;
    const Operand value = closer ? parse_until(parser, closer) : parse_assignment(parser);
    operand_keep_integer(parser, value);
    parser->needs_constant = needed;
    return (Operand){value.type, value.is_known, .number = value.number};
}

int parse_length(CParser *parser, const char *closer)
{
    const Operand value = parse_constant(parser, closer);
    return value.is_known && value.number >= 0 && value.number < 0x1p30 ? (int)value.number
                                                                        : UNKNOWN_LENGTH;
}

bool parse_condition(const Lexemes *lexemes)
{
    CParser parser = c_parser_on(lexemes);
    parser.is_condition = true;
    const Operand value = parse_constant(&parser, NULL);
    c_parser_free(&parser);
    return value.is_known && value.number;
}
