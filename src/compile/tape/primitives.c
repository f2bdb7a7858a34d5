/* At a kink the derivative is the mean of those on its two sides, as a central difference finds. */
#include "compile/tape/primitives.h"

#include "base/number.h"

#include <math.h>

/* clang-format off */
#define SIGN_OF_A "($a > 0) - ($a < 0)"
#define OF_ONE(name, partial) {#name, #name "($a)", 1, 0, {partial}, .of_one = (name)}
#define STEEP(name, partial) {#name, #name "($a)", 1, IS_STEEP, {partial}, .of_one = (name)}
#define ROUNDING(name) {#name, #name "($a)", 1, MAY_JUMP, .of_one = (name)}
#define OF_TWO(name, traits, by_a, by_b)                                                           \
    {#name, #name "($a, $b)", 2, traits, {by_a, by_b}, .of_two = (name)}
#define INFIX(symbol) {NULL, "$a " symbol " $b", .arguments = 2}

const Primitive PRIMITIVES[] = {
    [OP_CONSTANT] = {0},
    [OP_LOAD] = {.arguments = 1},
    [OP_CAST] = {NULL, "$a", 1, .partials = {"1"}},
    [OP_SELECT] = {NULL, "$a ? $b : $c", 3, .partials = {NULL, "$a", "!$a"}},
    [OP_SELECT_BY_ORDER] = {NULL, "$a ? $b : $c", 3,
                            .partials = {NULL, "$b == $c ? 0.5F : $a", "$b == $c ? 0.5F : !$a"}},
    [OP_MIX] = {NULL, "$a == 0 ? $b : $a == 1 ? $c : $b + $a * ($c - $b)", 3,
                .partials = {"$c - $b", "1 - $a", "$a"}},

    [OP_NEGATE] = {NULL, "-$a", 1, .partials = {"-1"}},
    [OP_ADD] = {NULL, "$a + $b", 2, .partials = {"1", "1"}},
    [OP_SUBTRACT] = {NULL, "$a - $b", 2, .partials = {"1", "-1"}},
    [OP_MULTIPLY] = {NULL, "$a * $b", 2, .partials = {"$b", "$a"}},
    [OP_DIVIDE] = {NULL, "$a / $b", 2, .partials = {"1 / $b", "-$y / $b"}},
    /* A tape works out both sides of a branch, so these must not trap. */
    [OP_QUOTIENT] = {NULL, "$b == 0 ? 0 : $b + 1 == 0 && $b < 0 ? 0 - $a : $a / $b",
                     .arguments = 2},
    [OP_REMAINDER] = {NULL, "$b == 0 || ($b + 1 == 0 && $b < 0) ? 0 : $a % $b", .arguments = 2},
    [OP_SHIFT_LEFT] = INFIX("<<"), [OP_SHIFT_RIGHT] = INFIX(">>"),
    [OP_BIT_AND] = INFIX("&"), [OP_BIT_OR] = INFIX("|"), [OP_BIT_XOR] = INFIX("^"),

    [OP_LESS] = INFIX("<"), [OP_GREATER] = INFIX(">"), [OP_AT_MOST] = INFIX("<="),
    [OP_AT_LEAST] = INFIX(">="), [OP_EQUAL] = INFIX("=="), [OP_UNEQUAL] = INFIX("!="),
    [OP_AND] = INFIX("&"), [OP_OR] = INFIX("|"), [OP_NOT] = {NULL, "!$a", .arguments = 1},

    [OP_PARTIAL] = {0},
    [OP_CHAIN] = {NULL, "($a == 0) | ($b == 0) ? 0 : $a * $b", .arguments = 2},
    [OP_SCALE] = {NULL, "$a * (isfinite($b) ? $b : 0)", .arguments = 2},
    [OP_GIVEN_SEED] = {NULL, "seeds[$a]", .arguments = 1},
    [OP_ROW_SEED] = {NULL, "starling_row_seed(seeds, $a, $b, counts[$a * counts_stride])",
                     .arguments = 2},
    [OP_DIRECTION] = {.form = "direction"},
    [OP_UNIT_SEED] = {NULL, "$a == direction", .arguments = 1},
    [OP_STORE] = {NULL, "values[$a] = $b", .arguments = 2},
    [OP_ACCUMULATE] = {NULL, "gradient[$a * stride] += $b", .arguments = 2},

    OF_ONE(exp, "$y"),
    OF_ONE(exp2, "$y * M_LN2"),
    OF_ONE(exp10, "$y * M_LN10"),
    OF_ONE(expm1, "exp($a)"),
    OF_ONE(log, "1 / $a"),
    OF_ONE(log2, "1 / ($a * M_LN2)"),
    OF_ONE(log10, "1 / ($a * M_LN10)"),
    OF_ONE(log1p, "1 / (1 + $a)"),
    STEEP(sqrt, "0.5F / $y"),
    STEEP(cbrt, "1 / (3 * $y * $y)"),
    OF_ONE(sin, "cos($a)"),
    OF_ONE(cos, "-sin($a)"),
    OF_ONE(tan, "1 + $y * $y"),
    STEEP(asin, "1 / sqrt((1 - $a) * (1 + $a))"),
    STEEP(acos, "-1 / sqrt((1 - $a) * (1 + $a))"),
    OF_ONE(atan, "1 / (1 + $a * $a)"),
    OF_ONE(sinh, "cosh($a)"),
    OF_ONE(cosh, "sinh($a)"),
    OF_ONE(tanh, "(1 - $y) * (1 + $y)"),
    OF_ONE(asinh, "1 / hypot($a, 1)"),
    STEEP(acosh, "1 / (sqrt($a - 1) * sqrt($a + 1))"),
    OF_ONE(atanh, "1 / ((1 - $a) * (1 + $a))"),
    OF_ONE(erf, "STARLING_2_SQRT_PI * exp(-$a * $a)"),
    OF_ONE(erfc, "-STARLING_2_SQRT_PI * exp(-$a * $a)"),
    OF_ONE(tgamma, "$y * starling_digamma($a)"),
    OF_ONE(lgamma, "starling_digamma($a)"),
    OF_ONE(fabs, SIGN_OF_A),
    ROUNDING(floor), ROUNDING(ceil), ROUNDING(round), ROUNDING(trunc), ROUNDING(rint),
    OF_TWO(pow, IS_STEEP, "$b == 0 ? 0 : $b * pow($a, $b - 1)", "$y == 0 ? 0 : $y * log($a)"),
    OF_TWO(atan2, 0, "$b / hypot($a, $b) / hypot($a, $b)", "-$a / hypot($a, $b) / hypot($a, $b)"),
    OF_TWO(hypot, 0, "$y == 0 ? 0 : $a / $y", "$y == 0 ? 0 : $b / $y"),
    OF_TWO(fmod, MAY_JUMP, "1", "rint(($y - $a) / $b)"),
    OF_TWO(remainder, MAY_JUMP, "1", "rint(($y - $a) / $b)"),
    OF_TWO(copysign, MAY_JUMP, "(" SIGN_OF_A ") * copysign(1, $b)", NULL),
    OF_TWO(fmin, 0, "$a == $b ? 0.5F : $a == $y", "$a == $b ? 0.5F : $b == $y"),
    OF_TWO(fmax, 0, "$a == $b ? 0.5F : $a == $y", "$a == $b ? 0.5F : $b == $y")};
/* clang-format on */

Opcode primitive_find(Token name)
{
    for (int i = OP_FIRST_FUNCTION; i < COUNT_OF(PRIMITIVES); i++)
        if (token_is(name, PRIMITIVES[i].name))
            return (Opcode)i;
    return 0;
}
