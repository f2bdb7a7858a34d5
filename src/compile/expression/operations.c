/* Each operation's name, its form in the generated C, and its value on the host. */
#include "compile/expression/operations.h"

#include <math.h>
#include <string.h>

#define OF_ONE(name, value)                                                                        \
    static double name(double a)                                                                   \
    {                                                                                              \
        return value;                                                                              \
    }
#define OF_TWO(name, value)                                                                        \
    static double name(double a, double b)                                                         \
    {                                                                                              \
        return value;                                                                              \
    }

/* clang-format off */
OF_ONE(negative, -a)
OF_ONE(logical_not, a == 0)
OF_ONE(reciprocal, 1 / a)
OF_ONE(sign, a > 0 ? 1 : a < 0 ? -1 : a)
OF_ONE(is_nan, isnan(a) != 0)
OF_ONE(is_finite, isfinite(a) != 0)
OF_TWO(least, b < a || isnan(b) ? b : a)
OF_TWO(most, b > a || isnan(b) ? b : a)
OF_TWO(logical_or, a != 0 || b != 0)
OF_TWO(logical_and, a != 0 && b != 0)
OF_TWO(equal, a == b)
OF_TWO(unequal, a != b)
OF_TWO(at_most, a <= b)
OF_TWO(at_least, a >= b)
OF_TWO(less, a < b)
OF_TWO(greater, a > b)
OF_TWO(sum, a + b)
OF_TWO(difference, a - b)
OF_TWO(product, (a) * (b))
OF_TWO(quotient, a / b)

#define UNARY(name, in_c, features) {#name, #in_c, 1, features, .of_one = (in_c)}
#define SAME(name) UNARY(name, name, 0)
#define BINARY(name, features) {#name, #name, 2, features, .of_two = (name)}
#define INFIX(symbol, value, features) {symbol, symbol, 2, IS_INFIX | (features), .of_two = (value)}
#define COMPARISON(symbol, value) INFIX(symbol, value, IS_COMPARISON | MAY_DROP_NAN)

const Operation OPERATIONS[] = {
    SAME(exp), SAME(log), SAME(sqrt), SAME(sin), SAME(cos), SAME(tan),
    UNARY(abs, fabs, KEEPS_SCALE),
    {"min", "STARLING_LEAST", 0, KEEPS_SCALE, .of_two = least},
    {"max", "STARLING_MOST", 0, KEEPS_SCALE, .of_two = most},
    BINARY(pow, MAY_DROP_NAN), SAME(log2), SAME(log10), SAME(atan), BINARY(atan2, 0), SAME(tanh),
    SAME(floor), SAME(ceil), SAME(round), BINARY(hypot, KEEPS_SCALE), SAME(erf), SAME(erfc),
    SAME(exp2), SAME(exp10), SAME(expm1), SAME(log1p), SAME(cbrt), SAME(asin), SAME(acos),
    SAME(sinh), SAME(cosh), SAME(asinh), SAME(acosh), SAME(atanh), SAME(tgamma), SAME(lgamma),
    UNARY(fabs, fabs, KEEPS_SCALE), SAME(trunc), BINARY(fmod, KEEPS_INTEGERS),
    BINARY(fmin, KEEPS_SCALE | MAY_DROP_NAN), BINARY(fmax, KEEPS_SCALE | MAY_DROP_NAN),
    BINARY(copysign, MAY_DROP_NAN),
    {"isnan", "isnan", 1, MAY_DROP_NAN, .of_one = is_nan},
    {"isfinite", "isfinite", 1, MAY_DROP_NAN, .of_one = is_finite},
    UNARY(ln, log, 0), UNARY(gamma, tgamma, 0), UNARY(arctan, atan, 0),
    {"arctan2", "atan2", 2, .of_two = atan2}, UNARY(arcsin, asin, 0), UNARY(arccos, acos, 0),
    {"sign", "STARLING_SIGN", 1, .of_one = sign},
    {"real", .arguments = 1}, {"imag", .arguments = 1}, {"conj", .arguments = 1},
    {"arg", .arguments = 1}, {"angle", .arguments = 1}, {"sum", .arguments = 1},
    {"dot", .arguments = 2},
    {"linear", "linear", 1, MAY_DROP_NAN, .tables = 1},
    {"bilinear", "bilinear", 2, MAY_DROP_NAN, .tables = 1},
    {"trilinear", "trilinear", 3, MAY_DROP_NAN, .tables = 1},
    {"interp1", "interp1", 1, MAY_DROP_NAN, .tables = 2},

    {"-x", "-", 1, KEEPS_INTEGERS | KEEPS_SCALE, .of_one = negative},
    {"!x", "0 == ", 1, MAY_DROP_NAN, .of_one = logical_not},
    {"1/x", "1 / ", 1, .of_one = reciprocal},
    INFIX("||", logical_or, MAY_DROP_NAN), INFIX("&&", logical_and, MAY_DROP_NAN),
    COMPARISON("==", equal), COMPARISON("!=", unequal), COMPARISON("<=", at_most),
    COMPARISON(">=", at_least), COMPARISON("<", less), COMPARISON(">", greater),
    INFIX("+", sum, KEEPS_INTEGERS | KEEPS_SCALE),
    INFIX("-", difference, KEEPS_INTEGERS | KEEPS_SCALE),
    INFIX("*", product, 0), INFIX("/", quotient, 0),
    {0}};
/* clang-format on */

const Operation *operation_find(const char *name)
{
    const Operation *operation = OPERATIONS;
    while (operation->name && strcmp(operation->name, name) != 0)
        operation++;
    return operation->name ? operation : NULL;
}
