"""Samples of all the C that the tracer follows."""

HELPERS = """
#define SQUARE(v) ((v) * (v))
typedef struct { real mass; cplx at[2]; int kind; } Body;
struct Pair { real a, b; };
enum Mode { SLOW = 2, FAST };
static const real WEIGHTS[] = {0.5, 1.5, 2.5, 3.5};
static const struct Pair PAIRS[2] = {{1, 2}, {.a = 3, .b = 4}};
static real later(real v);
static real clip(real v, real low, real high)
{
    if (v < low)
        return low;
    if (v > high)
        return high;
    return v;
}
static void swap(real *a, real *b) { real kept = *a; *a = *b; *b = kept; }
static real power(real v, int n) { return n ? v * power(v, n - 1) : 1; }
static real twice(real (*f)(real), real v) { return f(f(v)); }
static Body heavier(Body body, real by) { body.mass *= by; return body; }
static real trace_of(const real m[][2]) { return m[0][0] + m[1][1]; }
static real later(real v) { return sin(v) + v; }
"""

# Each sets v.
CONSTRUCTS = [
    "v = clip(x[0], 0, 1) + clip(x[1], 0, 0.5) + clip(3 * x[2], -1, 1) * x[1];",
    "real a = x[0], b = x[1]; if (a < b) swap(&a, &b); v = a / b;",
    "v = power(x[0], 5) + twice(later, x[1]) + SQUARE(x[2] + 1);",
    "Body one = {x[0], {{x[1], x[2]}}}, two = heavier(one, x[1]);"
    "v = two.mass * one.mass + cabs(two.at[0]) + two.at[1].re + two.kind;",
    "const real m[2][2] = {x[0], x[1], x[2], x[0] * x[2]}; v = trace_of(m) * PAIRS[1].b;",
    "for (const real *p = x; p < x + DIM; p++) v = v * *p + (p - x);",
    "int i = 0; do v += x[i] * x[i] * i; while (++i < 3); while (i--) v += x[i];",
    "for (int i = 0; i < 3; i++) { if (x[i] > 0.5) continue; v += exp(x[i]); }",
    "for (int i = 0; i < 3; i++) { v += x[i] * x[i]; if (v > 0.5) break; }",
    "for (int i = 0; i < 3; i++) for (int j = 0; j < 3; j++) { if (x[j] > x[i]) break;"
    "v += x[j] * x[i]; }",
    "v = WEIGHTS[(int)(x[1] + 1.9)] * x[0] + x[(int)(x[1] * x[1] * 0.7 + 0.1)];",
    "real a[3] = {0}; a[(int)fabs(x[1] * 1.45)] = x[0] * x[2]; a[0] += x[1];"
    "v = a[0] + 2 * a[1] + 3 * a[2];",
    "real a[] = {x[0] * x[0], x[1] * x[2], 7}; v = a[x[0] > 0] * sizeof a / sizeof *a;",
    "switch ((int)(x[1] * 4)) { case 0: v = 1; break; default: v = x[2]; case FAST: v += x[0];"
    "break; case SLOW: v = x[1] * x[0]; case 1: v *= x[2]; }",
    "switch (FAST) { case SLOW: v = x[0]; break; case FAST: v = x[1] * x[2]; break; }",
    "v = x[2] > 0 && sqrt(x[2]) > 1 ? log(x[2]) : x[0] < 0 || !(x[1] > 1) ? x[0] * x[1] : x[2];",
    "unsigned h = 2654435761u; h ^= h << 13; h >>= 20;"
    "v = x[0] * (h % 7) + x[1] * (-7 / 2) + x[2] * (~5 & 15);",
    "int8_t small = (int8_t)200; bool flag = x[0];"
    "v = x[0] * small + x[1] * flag + x[2] * abs(-3) * min(2, 9L);",
    "cplx z = cmake(x[0], x[1]), w = x[2] < 0 ? conj(z) : z;"
    "v = carg(cdiv(cexp(z), csqrt(w))) + clog(cadd(cmul(z, w), cpolar(x[1], x[2]))).re;",
    "v = csqrt(cmake(x[1], x[0] - 0.31)).im;",
    "struct Pair p = (struct Pair){.b = x[0]}, *q = &p; q->a = x[1];v = (q->a -= x[2], p.a * p.b);",
    "const real *side = x[0] > 0 ? x + 1 : x + 2; v = *side * side[-1];",
    "real y = 1; for (int i = 0; i < 12 && fabs(y * y - x[1]) > 1e-15;"
    "i++) y = (y + x[1] / y) / 2; v = y;",
    "const real knots[] = {-2, x[0], 2}, heights[] = {x[1], x[2], 1};"
    "v = interp1(knots, heights, x[1]) + linear(heights, x[0] + 1) * SHAPE(knots, 0);",
    "v = linear(line, 3 * x[0])"
    "+ bilinear(grid, x[0], 4 * x[1]) + trilinear(cube, x[0], x[1], -x[2])"
    "+ interp1(falling, line, x[2]) + linear(grid[1], x[2]) * x[0] + cabs(linear(waves, x[1]));",
    "v = (double)x[0] * 2.5 + fma(x[0], x[1], x[2]) + 'a' * x[1];",
]
ONE_ARGUMENT = (
    "exp exp2 exp10 expm1 log log2 log10 log1p sqrt cbrt sin cos tan asin acos atan sinh cosh tanh "
    "asinh atanh erf erfc tgamma lgamma fabs floor ceil round trunc rint"
)
TWO_ARGUMENTS = "pow atan2 hypot fmod remainder copysign fmin fmax min max"
FUNCTIONS = [
    *(f"v = x[2] * {name}(x[0] * x[1]);" for name in ONE_ARGUMENT.split()),
    *(f"v = x[2] * {name}(x[1], x[0]);" for name in TWO_ARGUMENTS.split()),
    "v = acosh(1 + x[0]) + lgamma(x[2]) + tgamma(20 * x[1]) / 1e10 + pow(x[2], 3) + fabs(x[2]);",
]


def outputs_file(statements, helpers=""):
    """A cost file whose function `outputs` gives the v of each of the statements."""
    blocks = "".join(f"{{ real v = 0; {s} c[{i}] = v; }}\n" for i, s in enumerate(statements))
    code = f"{helpers}real cost(const real *x) {{ return x[0]; }}\n"
    return code + f"void outputs(const real *x, double *c)\n{{\n{blocks}}}\n"
