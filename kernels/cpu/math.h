/* The maths library for CPU kernels, declared so that gcc calls glibc's vector versions.
 * STARLING_VECTOR_MATHS is 1 where glibc has the first five, and 2 from glibc 2.35 on. */

#if STARLING_VECTOR_MATHS >= 1 && !defined(__clang__)
#define STARLING_VECTOR __attribute__((const, simd("notinbranch")))
#else
#define STARLING_VECTOR __attribute__((const))
#endif
#if STARLING_VECTOR_MATHS >= 2
#define STARLING_NEWER_VECTOR STARLING_VECTOR
#else
#define STARLING_NEWER_VECTOR __attribute__((const))
#endif
#define STARLING_SCALAR __attribute__((const))

#define STARLING_DECLARE1(kind, name)                                                              \
    kind double name(double);                                                                      \
    kind float name##f(float)
#define STARLING_DECLARE2(kind, name)                                                              \
    kind double name(double, double);                                                              \
    kind float name##f(float, float)

STARLING_DECLARE1(STARLING_VECTOR, exp);
STARLING_DECLARE1(STARLING_VECTOR, log);
STARLING_DECLARE1(STARLING_VECTOR, sin);
STARLING_DECLARE1(STARLING_VECTOR, cos);
STARLING_DECLARE2(STARLING_VECTOR, pow);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, exp2);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, exp10);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, expm1);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, log2);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, log10);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, log1p);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, cbrt);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, tan);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, asin);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, acos);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, atan);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, sinh);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, cosh);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, tanh);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, asinh);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, acosh);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, atanh);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, erf);
STARLING_DECLARE1(STARLING_NEWER_VECTOR, erfc);
STARLING_DECLARE2(STARLING_NEWER_VECTOR, atan2);
STARLING_DECLARE2(STARLING_NEWER_VECTOR, hypot);
STARLING_DECLARE1(STARLING_SCALAR, sqrt);
STARLING_DECLARE1(STARLING_SCALAR, tgamma);
STARLING_DECLARE1(STARLING_SCALAR, lgamma);
STARLING_DECLARE1(STARLING_SCALAR, fabs);
STARLING_DECLARE1(STARLING_SCALAR, floor);
STARLING_DECLARE1(STARLING_SCALAR, ceil);
STARLING_DECLARE1(STARLING_SCALAR, round);
STARLING_DECLARE1(STARLING_SCALAR, trunc);
STARLING_DECLARE1(STARLING_SCALAR, rint);
STARLING_DECLARE2(STARLING_SCALAR, fmod);
STARLING_DECLARE2(STARLING_SCALAR, remainder);
STARLING_DECLARE2(STARLING_SCALAR, copysign);
STARLING_DECLARE2(STARLING_SCALAR, fmin);
STARLING_DECLARE2(STARLING_SCALAR, fmax);
double fma(double, double, double);
float fmaf(float, float, float);

/* The library's fmin and fmax are calls, which would keep a loop scalar. As there, a NaN loses. */
#define STARLING_DEFINE_ORDER(type, suffix, magnitude)                                             \
    static inline type starling_min##suffix(type a, type b)                                        \
    {                                                                                              \
        return (b < a) | (a != a) ? b : a;                                                         \
    }                                                                                              \
    static inline type starling_max##suffix(type a, type b)                                        \
    {                                                                                              \
        return (b > a) | (a != a) ? b : a;                                                         \
    }                                                                                              \
    static inline type starling_abs##suffix(type a)                                                \
    {                                                                                              \
        return magnitude(a);                                                                       \
    }

STARLING_DEFINE_ORDER(double, , __builtin_fabs)
STARLING_DEFINE_ORDER(float, f, __builtin_fabsf)
STARLING_DEFINE_ORDER(int, i, __builtin_abs)
STARLING_DEFINE_ORDER(long, l, __builtin_labs)

/* The library's vector exp takes a slow path for each argument whose result underflows, as a
 * Gaussian's tail does all the time. Those are masked out: a branch would keep the loop scalar. */
static inline double starling_exp(double x)
{
    union {
        double value;
        long bits;
    } number = {x};
    long mask = (long)(x < -746) - 1;
    number.bits &= mask;
    number.value = exp(number.value);
    number.bits &= mask;
    return number.value;
}

/* In single precision a short series does as well without a call (under 2 ulp). Adding 1.5 * 2^23
 * rounds to a whole number. The power of two is applied in halves, to reach the subnormals. */
static inline float starling_expf(float x)
{
    union {
        float value;
        unsigned bits;
    } number = {x > 89 ? 89 : x}, shifted, low, high;
    unsigned mask = (unsigned)(x < -104) - 1;
    number.bits &= mask;
    shifted.value = number.value * 1.44269504F + 12582912.0F;
    float doublings = shifted.value - 12582912.0F;
    float r = number.value - doublings * 0.693359375F + doublings * 2.12194440e-4F;
    float series = (((r * (1.0F / 5040) + 1.0F / 720) * r + 1.0F / 120) * r + 1.0F / 24) * r;
    series = ((series + 1.0F / 6) * r + 0.5F) * (r * r) + r + 1;
    low.bits = ((shifted.bits >> 1) + 127) << 23;
    high.bits = ((shifted.bits - (shifted.bits >> 1) + 127) << 23) & mask;
    return series * low.value * high.value;
}
#define STARLING_EXP starling_exp
