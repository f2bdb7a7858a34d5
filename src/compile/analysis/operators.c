/* The types and values that C's binary operators give, and the operations on integers among them
 * that may need a remedy. */
#include "compile/analysis/parser.h"

#include "base/list.h"

#include <math.h>

static const Type INT = {TYPE_INTEGER, .bits = 32}, REAL = {.kind = TYPE_REAL};

void operand_escape(CParser *parser, Operand operand)
{
    if (operand.sources && (uintptr_t)parser->at[-1].from >= (uintptr_t)parser->users_code)
        parser->converted_data |= operand.sources;
}

void operand_convert(CParser *parser, Operand operand, Type type)
{
    if (type.kind != TYPE_INTEGER && !type.depth)
        operand_escape(parser, operand);
    for (int number = is_real(type) ? operand.open.first : 0; number;
         number = parser->operations[number - 1].next)
        parser->operations[number - 1].is_used_as_real = true;
}

static Chain join(CParser *parser, Chain a, Chain b)
{
    if (!a.first || !b.first)
        return a.first ? a : b;
    parser->operations[a.last - 1].next = b.first;
    return (Chain){a.first, b.last};
}

static void add_operation(CParser *parser, const Lexeme *sign, Remedy remedy, Operand *result)
{
    if (!list_reserve(&parser->operations, &parser->operation_capacity, parser->operation_count + 1,
                      sizeof(IntegerOperation))) {
        parser->failed = true;
        return;
    }
    parser->operations[parser->operation_count++] = (IntegerOperation){sign, .remedy = remedy};
    const int number = (int)parser->operation_count;
    result->open = join(parser, result->open, (Chain){number, number});
}

/* Data may fill its type. Any other integer is taken for a loop's counter. */
static double magnitude(Operand operand)
{
    if (operand.is_known || operand.number)
        return fabs(operand.number);
    return ldexp(1, !operand.is_data ? 15 : operand.type.bits - (operand.type.bits < 32 ? 0 : 2));
}

/* The value of an operator on two known integers. NaN if it is not worked out here. */
static double fold(Token sign, double a, double b)
{
    const bool fits = fabs(a) < 0x1p53 && fabs(b) < 0x1p53, may_shift = b >= 0 && b < 64;
    const int64_t i = fits ? (int64_t)a : 0, j = fits ? (int64_t)b : 0;
    const struct {
        const char *sign;
        double value;
    } results[] = {{"+", a + b},
                   {"-", a - b},
                   {"*", a * b},
                   {"/", b ? trunc(a / b) : NAN},
                   {"%", b ? fmod(a, b) : NAN},
                   {"<<", may_shift ? ldexp(a, (int)b) : NAN},
                   {">>", may_shift ? floor(ldexp(a, -(int)b)) : NAN},
                   {"<", a < b},
                   {">", a > b},
                   {"<=", a <= b},
                   {">=", a >= b},
                   {"==", a == b},
                   {"!=", a != b},
                   {"&&", a && b},
                   {"||", a || b},
                   {"&", fits ? (double)(i & j) : NAN},
                   {"|", fits ? (double)(i | j) : NAN},
                   {"^", fits ? (double)(i ^ j) : NAN}};
    for (size_t k = 0; k < sizeof results / sizeof *results; k++)
        if (token_is(sign, results[k].sign))
            return results[k].value;
    return NAN;
}

/* A counter over a literal, as in i / 8, is usually meant to drop the remainder. */
static void judge_division(CParser *parser, const Lexeme *sign, Operand left, Operand right,
                           Operand *result)
{
    const bool is_exact =
        right.is_known &&
        (fabs(right.number) == 1 || (left.is_known && fmod(left.number, right.number) == 0));
    if (!result->is_known)
        result->number = magnitude(left);
    if (is_exact)
        return;
    if (result->is_meant_real)
        add_operation(parser, sign, REMEDY_REAL, result);
    else if (left.is_known || left.is_data || !right.is_literal)
        add_operation(parser, sign, REMEDY_WARNING, result);
}

/* A sum, difference or product of reals would neither overflow nor wrap around at zero. */
static void judge_range(CParser *parser, const Lexeme *sign, Operand left, Operand right,
                        Operand *result)
{
    const bool is_product = token_is(sign->token, "*");
    if (!result->is_known)
        result->number =
            is_product ? magnitude(left) * magnitude(right) : magnitude(left) + magnitude(right);
    const bool is_long = result->type.bits == 64, wraps = result->type.is_unsigned;
    if (!result->is_meant_real)
        return;
    if (fabs(result->number) >= 0x1p63 || (is_long && wraps))
        add_operation(parser, sign, REMEDY_REAL, result);
    else if (!is_long && (wraps || fabs(result->number) >= 0x1p31))
        add_operation(parser, sign, REMEDY_LONG, result);
}

/* A comparison of integers is left in integers, as a loop's limit needs, unless the other side is
 * data: row->k < N / 2. */
static void judge_comparison(CParser *parser, Operand operand, Operand other)
{
    if (operand.is_meant_real && other.is_data && !operand.is_data)
        operand_convert(parser, operand, REAL);
}

static Type common_integer(Type a, Type b)
{
    const int bits = a.bits == 64 || b.bits == 64 ? 64 : 32;
    return (Type){TYPE_INTEGER, .bits = bits,
                  .is_unsigned =
                      (a.is_unsigned && a.bits == bits) || (b.is_unsigned && b.bits == bits)};
}

Operand operands_combine(CParser *parser, const Lexeme *sign, Operand left, Operand right)
{
    const Token token = sign ? sign->token : token_at("?");
    const bool is_logical = token_in(token, " && || ");
    const bool is_comparison = token_in(token, " < > <= >= == != ");
    if (!is_logical && (is_real(left.type) || is_real(right.type))) {
        operand_convert(parser, left, REAL);
        operand_convert(parser, right, REAL);
        return (Operand){.type = is_comparison ? INT : REAL};
    }
    Operand result = {common_integer(left.type, right.type),
                      .is_data = left.is_data || right.is_data,
                      .sources = left.sources | right.sources};
    if (!is_logical && (!left.type.kind || !right.type.kind))
        operand_escape(parser, result);
    if (left.is_known && right.is_known) {
        const double value = fold(token, left.number, right.number);
        result.is_known = !isnan(value);
        result.number = result.is_known ? value : 0;
    }
    if (token_in(token, " < > <= >= ")) {
        judge_comparison(parser, left, right);
        judge_comparison(parser, right, left);
    }
    if (is_logical || is_comparison)
        return (Operand){INT, result.is_known, .number = result.is_known ? result.number : 1};
    if (left.type.depth || right.type.depth)
        return sign && left.type.depth && right.type.depth ? (Operand){.type = INT}
               : left.type.depth
                   ? (Operand){left.type, .is_data = left.is_data, .sources = left.sources}
                   : (Operand){right.type, .is_data = right.is_data, .sources = right.sources};
    /* A remainder or a mask is no larger than a known right side. */
    if (token_in(token, " % & ") && right.is_known && fabs(right.number) <= 0x1p24)
        result.sources = 0;
    if (!token_in(token, " + - * / ? "))
        return result;
    result.open = join(parser, left.open, right.open);
    result.is_meant_real = left.is_meant_real || right.is_meant_real;
    if (!is_integer(left.type) || !is_integer(right.type))
        return (Operand){.open = result.open};
    if (!sign)
        result.number = fmax(magnitude(left), magnitude(right));
    else if (token_is(token, "/"))
        judge_division(parser, sign, left, right, &result);
    else
        judge_range(parser, sign, left, right, &result);
    return result;
}
