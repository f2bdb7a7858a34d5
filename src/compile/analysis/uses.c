/* Decides from the use of an expression how its operations on integers are done. One with a
 * constant that the job wrote as a real is done in reals unless a use here keeps it in integers. */
#include "compile/analysis/parser.h"

#include <math.h>

static const Type REAL = {.kind = TYPE_REAL};

/* What a use makes of the operations in an expression. */
typedef struct Decision {
    Reading reading;  /* of its quotients */
    bool is_doubtful; /* the other reading may have been meant, and can give another value */
    bool widens;      /* its sums and products must not overflow */
} Decision;

static IntegerOperation *operation_at(CParser *parser, int number)
{
    return number ? &parser->operations[number - 1] : NULL;
}

/* A product that may pass 64 bits, as in a hash, is only made real if it is known to. */
static void decide(CParser *parser, Operand operand, Decision decision)
{
    if (parser->needs_constant && decision.reading != READ_AS_INTEGER)
        decision = (Decision){READ_AS_INTEGER, !parser->is_condition, decision.widens};
    for (IntegerOperation *operation = operation_at(parser, operand.open.first); operation;
         operation = operation_at(parser, operation->next)) {
        if (operation->reading != READ_UNDECIDED)
            continue;
        const bool is_quotient = token_is(operation->sign->token, "/");
        const bool is_widened = decision.widens && (operation->remedy == REMEDY_LONG ||
                                                    (operand.is_known && !parser->needs_constant));
        operation->reading = is_quotient  ? decision.reading
                             : is_widened ? READ_AS_DOUBLE
                                          : READ_AS_INTEGER;
        operation->is_doubtful =
            is_quotient && operation->remedy != REMEDY_WARNING && decision.is_doubtful;
    }
}

void operand_escape(CParser *parser, Operand operand)
{
    if (operand.sources && (uintptr_t)parser->at[-1].from >= (uintptr_t)parser->users_code)
        parser->converted_data |= operand.sources;
}

void operand_keep_integer(CParser *parser, Operand operand)
{
    decide(parser, operand, (Decision){.reading = READ_AS_INTEGER});
}

/* The value of an integer expression once it is read so and its fraction is dropped. */
static Operand truncated(CParser *parser, Operand operand, Decision decision)
{
    decide(parser, operand, decision);
    if (decision.reading != READ_AS_INTEGER && !parser->needs_constant) {
        operand.is_known = isfinite(real_value(operand));
        operand.number = operand.is_known ? trunc(real_value(operand)) : 0;
    }
    return operand;
}

/* A lone quotient gives the same integer either way. */
Operand operand_truncate(CParser *parser, Operand operand, Type type, bool is_cast)
{
    Decision decision = {READ_AS_INTEGER, .widens = operand.has_division || type.bits == 64};
    const double value = real_value(operand);
    if (operand.form <= FORM_QUOTIENT || (operand.is_known && trunc(value) == operand.number))
        return truncated(parser, operand, decision);
    const bool is_likely_same = operand.form == FORM_RAISED && isnan(value);
    if (is_cast)
        decision.reading = is_likely_same ? READ_FOR_SIGN : READ_AS_DOUBLE;
    else if (operand.form == FORM_SCALED && !isnan(value))
        decision.reading = READ_AS_DOUBLE;
    decision.is_doubtful = !is_cast && !is_likely_same;
    return truncated(parser, operand, decision);
}

Operand operand_convert(CParser *parser, Operand operand, Type type)
{
    if (is_integer(type))
        return operand_truncate(parser, operand, type, false);
    if (type.depth)
        operand_keep_integer(parser, operand);
    else
        operand_escape(parser, operand);
    for (IntegerOperation *operation = operation_at(parser, is_real(type) ? operand.open.first : 0);
         operation; operation = operation_at(parser, operation->next)) {
        operation->reading = READ_AS_REAL;
        operation->is_doubtful = false;
    }
    return operand;
}

/* Rounding a lone quotient says that its remainder is to go. Only below zero does floor differ from
 * C's division. */
void operand_round_down(CParser *parser, Operand operand, bool is_floor)
{
    const double value = real_value(operand);
    const bool is_same = operand.is_known
                             ? (is_floor ? floor(value) : trunc(value)) == operand.number
                             : operand.form == FORM_WHOLE;
    const bool is_lone = operand.form <= FORM_RAISED && isnan(value);
    for (IntegerOperation *operation = operation_at(parser, operand.open.first); operation;
         operation = operation_at(parser, operation->next))
        if (operation->remedy == REMEDY_WARNING &&
            (!operand.divisor || (is_floor && operand.is_known && operand.number < 0)))
            operation->reading = READ_AS_REAL;
    decide(parser, operand,
           (Decision){is_same || (!is_floor && operand.form == FORM_QUOTIENT) ? READ_AS_INTEGER
                      : is_lone                                               ? READ_FOR_SIGN
                                                                              : READ_AS_DOUBLE,
                      .widens = true});
}

void operand_test(CParser *parser, Operand operand)
{
    const double value = real_value(operand);
    const bool is_same =
        operand.form == FORM_WHOLE || (operand.is_known && !value == !operand.number);
    decide(parser, operand,
           (Decision){is_same ? READ_AS_INTEGER : READ_AS_DOUBLE, !is_same && isnan(value), true});
}

/* How to read `operand` in a comparison with `other`, if they are not both constants. A test
 * `is_from_below` if it asks whether the operand has reached the other, as >= and < do. The
 * fraction of a positive quotient makes no difference to that. */
static Decision judge_side(const CParser *parser, Operand operand, Operand other, bool is_order,
                           bool is_from_below)
{
    const bool is_scaled = operand.form == FORM_SCALED;
    const bool is_exact = operand.is_known && real_value(operand) == operand.number;
    if (operand.form == FORM_WHOLE || is_exact || !other.type.kind)
        return (Decision){READ_AS_INTEGER, .widens = true};
    if (!is_order || (parser->is_loop_limit && !other.is_known))
        return (Decision){READ_AS_INTEGER, is_scaled, true};
    const bool is_positive =
        operand.is_known ? real_value(operand) > 0 : !other.is_known || other.number > 0;
    if (is_from_below && is_positive && operand.form <= FORM_RAISED && other.form == FORM_WHOLE)
        return (Decision){READ_AS_INTEGER, .widens = true};
    if (operand.is_data ? other.is_known : other.is_data)
        return (Decision){READ_AS_DOUBLE, .widens = true};
    return (Decision){other.is_known ? READ_AS_DOUBLE : READ_AS_INTEGER, true, true};
}

void operands_compare(CParser *parser, Token sign, Operand left, Operand right, Operand *result)
{
    const double a = real_value(left), b = real_value(right);
    Decision first, second;
    if (isnan(a) || isnan(b)) {
        const bool is_order = !token_in(sign, " == != ");
        first = judge_side(parser, left, right, is_order, token_in(sign, " >= < "));
        second = judge_side(parser, right, left, is_order, token_in(sign, " <= > "));
    } else {
        const double value = fold_operator(sign, a, b);
        const bool is_same = result->is_known && value == result->number;
        first = second = (Decision){is_same ? READ_AS_INTEGER : READ_AS_DOUBLE, .widens = true};
        if (!parser->needs_constant)
            result->is_known = true, result->number = value;
    }
    decide(parser, left, first);
    decide(parser, right, second);
}

void operand_doubt(CParser *parser, Operand operand)
{
    decide(parser, operand, (Decision){READ_AS_INTEGER, .is_doubtful = true});
}

void operands_make_real(CParser *parser, Operand left, Operand right)
{
    operand_convert(parser, left, REAL);
    operand_convert(parser, right, REAL);
}
