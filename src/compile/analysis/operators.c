/* The types and values that C's binary operators give, and the operations on integers among them
 * that may need a remedy. */
#include "compile/analysis/parser.h"

#include "base/list.h"

#include <math.h>

static const Type INT = {TYPE_INTEGER, .bits = 32}, REAL = {.kind = TYPE_REAL};

Chain chain_join(CParser *parser, Chain a, Chain b)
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
    result->open = chain_join(parser, result->open, (Chain){number, number});
}

/* Data may fill its type. Any other integer is taken for a loop's counter. */
static double magnitude(Operand operand)
{
    if (operand.is_known || operand.number)
        return fabs(operand.number);
    return ldexp(1, !operand.is_data ? 15 : operand.type.bits - (operand.type.bits < 32 ? 0 : 2));
}

double fold_operator(Token sign, double a, double b)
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

static void judge_division(CParser *parser, const Lexeme *sign, Operand left, Operand right,
                           Operand *result)
{
    const bool is_exact =
        right.is_known &&
        (fabs(right.number) == 1 || (left.is_known && fmod(left.number, right.number) == 0));
    if (!result->is_known)
        result->number = magnitude(left);
    result->has_division = true;
    result->divisor = right.lexeme ? right.lexeme : sign;
    if (is_exact)
        return;
    add_operation(parser, sign, result->is_meant_real ? REMEDY_REAL : REMEDY_WARNING, result);
    if (result->is_meant_real && result->form == FORM_WHOLE)
        result->form = FORM_QUOTIENT;
}

/* Whether `factor` is the very divisor of `quotient`, as in N / 2 * 2. That is only of use in
 * integers, where it rounds to a multiple. */
static bool restores(Operand quotient, Operand factor)
{
    return quotient.form == FORM_QUOTIENT && quotient.divisor && factor.lexeme &&
           quotient.divisor->constant == factor.lexeme->constant &&
           token_equals(quotient.divisor->token, factor.lexeme->token);
}

/* The form of an arithmetic result, by those of its operands. */
static Form form_of(Token sign, Operand left, Operand right)
{
    const Form most = left.form > right.form ? left.form : right.form;
    if (most == FORM_WHOLE || most == FORM_SCALED || token_is(sign, "?"))
        return most;
    if (token_is(sign, "*"))
        return FORM_SCALED;
    if (token_is(sign, "/"))
        return right.form == FORM_WHOLE ? most : FORM_SCALED;
    const bool adds_whole =
        token_is(sign, "+") && (left.form == FORM_WHOLE || right.form == FORM_WHOLE);
    return adds_whole && most <= FORM_RAISED ? FORM_RAISED : FORM_SUMMED;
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

static Type common_integer(Type a, Type b)
{
    const int bits = a.bits == 64 || b.bits == 64 ? 64 : 32;
    return (Type){TYPE_INTEGER, .bits = bits,
                  .is_unsigned =
                      (a.is_unsigned && a.bits == bits) || (b.is_unsigned && b.bits == bits)};
}

/* Completes the `result` of + - * / or of a choice. */
static Operand do_arithmetic(CParser *parser, const Lexeme *sign, Operand left, Operand right,
                             Operand result)
{
    const Token token = sign ? sign->token : token_at("?");
    if (token_is(token, "*") && (restores(left, right) || restores(right, left))) {
        operand_truncate(parser, left, INT, false);
        operand_truncate(parser, right, INT, false);
        left.form = right.form = FORM_WHOLE;
    }
    result.open = chain_join(parser, left.open, right.open);
    result.is_meant_real = left.is_meant_real || right.is_meant_real;
    result.has_division = left.has_division || right.has_division;
    result.form = form_of(token, left, right);
    result.as_real = token_is(token, "/")
                         ? real_value(left) / real_value(right)
                         : fold_operator(token, real_value(left), real_value(right));
    if (!is_integer(left.type) || !is_integer(right.type))
        return (Operand){.open = result.open, .form = result.form, .as_real = NAN};
    if (!sign)
        result.number = fmax(magnitude(left), magnitude(right));
    else if (token_is(token, "/"))
        judge_division(parser, sign, left, right, &result);
    else
        judge_range(parser, sign, left, right, &result);
    return result;
}

Operand operands_combine(CParser *parser, const Lexeme *sign, Operand left, Operand right)
{
    const Token token = sign ? sign->token : token_at("?");
    const bool is_logical = token_in(token, " && || ");
    const bool is_comparison = token_in(token, " < > <= >= == != ");
    if (!is_logical && (is_real(left.type) || is_real(right.type))) {
        operands_make_real(parser, left, right);
        return (Operand){.type = is_comparison ? INT : REAL};
    }
    Operand result = {common_integer(left.type, right.type),
                      .is_data = left.is_data || right.is_data,
                      .sources = left.sources | right.sources};
    if (!is_logical && (!left.type.kind || !right.type.kind))
        operand_escape(parser, result);
    if (left.is_known && right.is_known) {
        const double value = fold_operator(token, left.number, right.number);
        result.is_known = !isnan(value);
        result.number = result.is_known ? value : 0;
    }
    if (is_logical) {
        operand_test(parser, left);
        operand_test(parser, right);
    } else if (is_comparison) {
        operands_compare(parser, token, left, right, &result);
    }
    if (is_logical || is_comparison)
        return (Operand){INT, result.is_known, .number = result.is_known ? result.number : 1,
                         .compared = token_in(token, " < > <= >= ")
                                         ? chain_join(parser, left.open, right.open)
                                         : (Chain){0}};
    if (token_in(token, " + - * / ? ") && !left.type.depth && !right.type.depth)
        return do_arithmetic(parser, sign, left, right, result);
    operand_keep_integer(parser, left);
    operand_keep_integer(parser, right);
    if (left.type.depth || right.type.depth)
        return sign && left.type.depth && right.type.depth ? (Operand){.type = INT}
               : left.type.depth
                   ? (Operand){left.type, .is_data = left.is_data, .sources = left.sources}
                   : (Operand){right.type, .is_data = right.is_data, .sources = right.sources};
    /* A remainder or a mask is no larger than a known right side. */
    if (token_in(token, " % & ") && right.is_known && fabs(right.number) <= 0x1p24)
        result.sources = 0;
    return result;
}
