/* Complex arithmetic, as operations on the nodes of real and imaginary parts. A part that is 0 by
 * its form takes no part in them, so 2j * z is two products, and an infinity makes no NaN there. */
#include "compile/expression/parser.h"

static int number(Graph *graph, double value)
{
    return graph_add(graph, (Node){NODE_NUMBER, .number = value});
}

int complex_part(Graph *graph, int part)
{
    return part < 0 ? number(graph, 0) : part;
}

static int call(Graph *graph, const char *name, int a)
{
    return graph_apply(graph, name, complex_part(graph, a), -1);
}

static int call_two(Graph *graph, const char *name, int a, int b)
{
    a = complex_part(graph, a);
    return graph_apply(graph, name, a, complex_part(graph, b));
}

static int negative(Graph *graph, int a)
{
    return a < 0 ? a : call(graph, "-x", a);
}

static int plus(Graph *graph, int a, int b)
{
    return a < 0 ? b : b < 0 ? a : call_two(graph, "+", a, b);
}

static int minus(Graph *graph, int a, int b)
{
    return b < 0 ? a : a < 0 ? negative(graph, b) : call_two(graph, "-", a, b);
}

static int times(Graph *graph, int a, int b)
{
    return a < 0 || b < 0 ? NO_PART : call_two(graph, "*", a, b);
}

static int over(Graph *graph, int a, int b)
{
    return a < 0 ? a : call_two(graph, "/", a, b);
}

static int choose(Graph *graph, int condition, int yes, int no)
{
    const bool is_double = !graph->failed && graph->nodes[yes].is_double;
    return graph_add(graph,
                     (Node){NODE_SELECTION, NULL, {condition, yes, no}, 3, .is_double = is_double});
}

/* The order of calls within one expression is not fixed in C, and that of the nodes must be. */
static Value multiply(Graph *graph, Value a, Value b)
{
    const int rr = times(graph, a.re, b.re), ii = times(graph, a.im, b.im);
    const int ri = times(graph, a.re, b.im), ir = times(graph, a.im, b.re);
    const int re = minus(graph, rr, ii);
    return (Value){re, plus(graph, ri, ir)};
}

static Value divide_parts(Graph *graph, Value a, int divisor)
{
    const int re = over(graph, a.re, divisor);
    return (Value){re, over(graph, a.im, divisor)};
}

static Value times_j(Graph *graph, Value a)
{
    return (Value){negative(graph, a.im), a.re};
}

static Value over_j(Graph *graph, Value a)
{
    return (Value){a.im, negative(graph, a.re)};
}

static Value conjugate(Graph *graph, Value a)
{
    return (Value){a.re, negative(graph, a.im)};
}

/* The divisor is first scaled to about 1, so that its square cannot leave the range. */
static Value divide(Graph *graph, Value a, Value b)
{
    if (b.im < 0 || b.re < 0)
        return b.im < 0 ? divide_parts(graph, a, b.re)
                        : over_j(graph, divide_parts(graph, a, b.im));
    const int width = call(graph, "abs", b.re),
              scale = plus(graph, width, call(graph, "abs", b.im));
    const Value unit = divide_parts(graph, b, scale);
    const int first = times(graph, unit.re, b.re),
              norm = plus(graph, first, times(graph, unit.im, b.im));
    return divide_parts(graph, multiply(graph, a, conjugate(graph, unit)), norm);
}

static Value modulus(Graph *graph, Value a)
{
    return real_value(call_two(graph, "hypot", a.re, a.im));
}

static Value argument(Graph *graph, Value a)
{
    return real_value(call_two(graph, "atan2", a.im, a.re));
}

/* (f(re) * cos(im), g(re) * sin(im)), which is exp, sinh or cosh. */
static Value turned(Graph *graph, const char *f, const char *g, Value a)
{
    const int first = call(graph, f, a.re), second = f == g ? first : call(graph, g, a.re);
    const int re = a.im < 0 ? first : times(graph, first, call(graph, "cos", a.im));
    return (Value){re, a.im < 0 ? NO_PART : times(graph, second, call(graph, "sin", a.im))};
}

static Value exponential(Graph *graph, Value a)
{
    static const char NAME[] = "exp";
    return turned(graph, NAME, NAME, a);
}

static Value hyperbolic_sine(Graph *graph, Value a)
{
    return turned(graph, "sinh", "cosh", a);
}

static Value hyperbolic_cosine(Graph *graph, Value a)
{
    return turned(graph, "cosh", "sinh", a);
}

/* By the addition theorem, which cannot overflow as a quotient of the two above would. */
static Value hyperbolic_tangent(Graph *graph, Value a)
{
    const int t = call(graph, "tanh", a.re), s = call(graph, "tan", a.im), one = number(graph, 1);
    return divide(graph, (Value){t, s}, (Value){one, times(graph, t, s)});
}

static Value sine(Graph *graph, Value a)
{
    return over_j(graph, hyperbolic_sine(graph, times_j(graph, a)));
}

static Value cosine(Graph *graph, Value a)
{
    return hyperbolic_cosine(graph, times_j(graph, a));
}

static Value tangent(Graph *graph, Value a)
{
    return over_j(graph, hyperbolic_tangent(graph, times_j(graph, a)));
}

static Value logarithm(Graph *graph, Value a)
{
    const int re = call(graph, "log", modulus(graph, a).re);
    return (Value){re, argument(graph, a).re};
}

/* The larger part comes from a sum without cancellation, and the other from their product. */
static Value square_root(Graph *graph, Value a)
{
    const int re = complex_part(graph, a.re), zero = number(graph, 0), two = number(graph, 2);
    const int size = modulus(graph, a).re, sum = plus(graph, size, call(graph, "abs", re));
    const int large = call(graph, "sqrt", over(graph, sum, two));
    const int quotient = over(graph, a.im, times(graph, two, large));
    const int small = choose(graph, call_two(graph, "==", large, zero), a.im, quotient);
    const int is_left = call_two(graph, "<", re, zero);
    const int first = choose(graph, is_left, call(graph, "abs", small), large);
    return (Value){first, choose(graph, is_left, call_two(graph, "copysign", large, a.im), small)};
}

static Value power(Graph *graph, Value a, Value b)
{
    if (b.im >= 0)
        return exponential(graph, multiply(graph, logarithm(graph, a), b));
    const int size = call_two(graph, "pow", modulus(graph, a).re, b.re);
    const int angle = times(graph, argument(graph, a).re, b.re);
    const int re = times(graph, size, call(graph, "cos", angle));
    return (Value){re, times(graph, size, call(graph, "sin", angle))};
}

static Value opposite(Graph *graph, Value a)
{
    const int re = negative(graph, a.re);
    return (Value){re, negative(graph, a.im)};
}

static Value reciprocal(Graph *graph, Value a)
{
    return divide(graph, real_value(number(graph, 1)), a);
}

static Value real_part(Graph *graph, Value a)
{
    return real_value(complex_part(graph, a.re));
}

static Value imaginary_part(Graph *graph, Value a)
{
    return real_value(complex_part(graph, a.im));
}

static Value has_nan(Graph *graph, Value a)
{
    const int first = call(graph, "isnan", a.re);
    return real_value(call_two(graph, "||", first, call(graph, "isnan", a.im)));
}

static Value add(Graph *graph, Value a, Value b)
{
    const int re = plus(graph, a.re, b.re);
    return (Value){re, plus(graph, a.im, b.im)};
}

static Value subtract(Graph *graph, Value a, Value b)
{
    const int re = minus(graph, a.re, b.re);
    return (Value){re, minus(graph, a.im, b.im)};
}

static Value equal(Graph *graph, Value a, Value b)
{
    const int first = call_two(graph, "==", a.re, b.re);
    return real_value(call_two(graph, "&&", first, call_two(graph, "==", a.im, b.im)));
}

static Value unequal(Graph *graph, Value a, Value b)
{
    return real_value(call(graph, "!x", equal(graph, a, b).re));
}

/* clang-format off */
static const struct {
    const char *name;
    Value (*of_one)(Graph *, Value);
    Value (*of_two)(Graph *, Value, Value);
} RULES[] = {
    {"abs", .of_one = modulus}, {"arg", .of_one = argument}, {"angle", .of_one = argument},
    {"real", .of_one = real_part}, {"imag", .of_one = imaginary_part}, {"conj", .of_one = conjugate},
    {"exp", .of_one = exponential}, {"log", .of_one = logarithm}, {"ln", .of_one = logarithm},
    {"sqrt", .of_one = square_root}, {"sin", .of_one = sine}, {"cos", .of_one = cosine},
    {"tan", .of_one = tangent}, {"sinh", .of_one = hyperbolic_sine},
    {"cosh", .of_one = hyperbolic_cosine}, {"tanh", .of_one = hyperbolic_tangent},
    {"isnan", .of_one = has_nan}, {"-x", .of_one = opposite}, {"1/x", .of_one = reciprocal},
    {"+", .of_two = add}, {"-", .of_two = subtract}, {"*", .of_two = multiply},
    {"/", .of_two = divide}, {"pow", .of_two = power}, {"==", .of_two = equal},
    {"!=", .of_two = unequal}, {0}};
/* clang-format on */

bool complex_apply(Graph *graph, const Operation *operation, Value a, Value b, Value *result)
{
    int i = 0;
    while (RULES[i].name && strcmp(RULES[i].name, operation->name) != 0)
        i++;
    if (RULES[i].name)
        *result = RULES[i].of_one ? RULES[i].of_one(graph, a) : RULES[i].of_two(graph, a, b);
    return RULES[i].name;
}
