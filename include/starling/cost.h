/* What a cost file can use. Starling includes this itself, after defining the job's precision and
 * sizes; a cost file needs to include it only to keep an editor happy. It is compiled as C for
 * CPUs and as C++ for GPUs, in both cases without the standard headers. */
#ifndef STARLING_COST_H
#define STARLING_COST_H

#if defined(STARLING_SINGLE) && STARLING_SINGLE
typedef float real;
#else
typedef double real;
#endif

typedef struct cplx {
    real re, im;
} cplx;

#ifndef DIM
#define DIM 1
#endif

#define PI ((real)3.14159265358979323846)
#define M_PI PI
#define M_PI_2 (PI / 2)
#define M_PI_4 (PI / 4)
#define M_1_PI ((real)0.31830988618379067154)
#define M_SQRT1_2 ((real)0.70710678118654752440)
#define M_LN10 ((real)2.30258509299404568402)
#define M_E ((real)2.71828182845904523536)
#define M_SQRT2 ((real)1.41421356237309504880)
#define M_LN2 ((real)0.69314718055994530942)
#define FLT_MAX 3.40282346638528859812e38F
#define FLT_MIN 1.17549435082228750797e-38F
#define FLT_EPSILON 1.1920928955078125e-7F
#define DBL_MAX 1.79769313486231570815e308
#define DBL_MIN 2.22507385850720138309e-308
#define DBL_EPSILON 2.22044604925031308085e-16
#define INT_MAX 2147483647
#define HUGE_VAL ((double)INFINITY)

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t;

/* A maths function works in double if an argument is a double, and otherwise in `real`. */
#ifdef __cplusplus
#define STARLING_LIBRARY static __forceinline__
#define restrict __restrict__
#define _Bool bool
#define _Static_assert static_assert
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#define STARLING_AS(like, x) ((decltype((like) + real(0)))(x))
#define STARLING_CALL1(name, x) name(STARLING_AS(x, x))
#define STARLING_CALL2(name, x, y) name(STARLING_AS((x) + (y), x), STARLING_AS((x) + (y), y))
#define STARLING_CALL3(name, x, y, z)                                                              \
    name(STARLING_AS((x) + (y) + (z), x), STARLING_AS((x) + (y) + (z), y),                         \
         STARLING_AS((x) + (y) + (z), z))
#define STARLING_KEEP1(name, x) name(+(x))
#define STARLING_KEEP2(name, x, y) name((decltype((x) + (y)))(x), (decltype((x) + (y)))(y))
#else
#define STARLING_LIBRARY static inline __attribute__((always_inline))
typedef unsigned long size_t;
#define bool _Bool
#define true 1
#define false 0
#define NULL ((void *)0)
#define static_assert _Static_assert
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define STARLING_PICK(name, like) _Generic((like) + (real)0, float : name##f, default : (name))
#define STARLING_CALL1(name, x) STARLING_PICK(name, x)(x)
#define STARLING_CALL2(name, x, y) STARLING_PICK(name, (x) + (y))(x, y)
#define STARLING_CALL3(name, x, y, z) STARLING_PICK(name, (x) + (y) + (z))(x, y, z)
/* clang-format off */
#define STARLING_PICK_ANY(name, like)                                                              \
    _Generic(like, float: name##f, double: (name), int: name##i, default: name##l)
/* clang-format on */
#define STARLING_KEEP1(name, x) STARLING_PICK_ANY(name, +(x))(x)
#define STARLING_KEEP2(name, x, y) STARLING_PICK_ANY(name, (x) + (y))(x, y)
#endif

/* Each processor's own versions of the functions go here, ahead of the macros. */
#ifdef STARLING_GPU
#include "kernels/gpu/math.h"
#elif defined(STARLING_CPU)
#include "kernels/cpu/math.h"
#elif defined(STARLING_TRACED)
#include "kernels/traced/math.h"
#endif
#ifndef STARLING_EXP
#define STARLING_EXP exp
#endif

#define exp(x) STARLING_CALL1(STARLING_EXP, x)
#define exp2(x) STARLING_CALL1(exp2, x)
#define exp10(x) STARLING_CALL1(exp10, x)
#define expm1(x) STARLING_CALL1(expm1, x)
#define log(x) STARLING_CALL1(log, x)
#define log2(x) STARLING_CALL1(log2, x)
#define log10(x) STARLING_CALL1(log10, x)
#define log1p(x) STARLING_CALL1(log1p, x)
#define sqrt(x) STARLING_CALL1(sqrt, x)
#define cbrt(x) STARLING_CALL1(cbrt, x)
#define sin(x) STARLING_CALL1(sin, x)
#define cos(x) STARLING_CALL1(cos, x)
#define tan(x) STARLING_CALL1(tan, x)
#define asin(x) STARLING_CALL1(asin, x)
#define acos(x) STARLING_CALL1(acos, x)
#define atan(x) STARLING_CALL1(atan, x)
#define sinh(x) STARLING_CALL1(sinh, x)
#define cosh(x) STARLING_CALL1(cosh, x)
#define tanh(x) STARLING_CALL1(tanh, x)
#define asinh(x) STARLING_CALL1(asinh, x)
#define acosh(x) STARLING_CALL1(acosh, x)
#define atanh(x) STARLING_CALL1(atanh, x)
#define erf(x) STARLING_CALL1(erf, x)
#define erfc(x) STARLING_CALL1(erfc, x)
#define tgamma(x) STARLING_CALL1(tgamma, x)
#define lgamma(x) STARLING_CALL1(lgamma, x)
#define fabs(x) STARLING_CALL1(fabs, x)
#define floor(x) STARLING_CALL1(floor, x)
#define ceil(x) STARLING_CALL1(ceil, x)
#define round(x) STARLING_CALL1(round, x)
#define trunc(x) STARLING_CALL1(trunc, x)
#define rint(x) STARLING_CALL1(rint, x)
#define pow(x, y) STARLING_CALL2(pow, x, y)
#define atan2(x, y) STARLING_CALL2(atan2, x, y)
#define hypot(x, y) STARLING_CALL2(hypot, x, y)
#define fmod(x, y) STARLING_CALL2(fmod, x, y)
#define remainder(x, y) STARLING_CALL2(remainder, x, y)
#define copysign(x, y) STARLING_CALL2(copysign, x, y)
#define fmin(x, y) STARLING_CALL2(starling_min, x, y)
#define fmax(x, y) STARLING_CALL2(starling_max, x, y)
#define fma(x, y, z) STARLING_CALL3(fma, x, y, z)

/* These three keep integers as integers. */
#define abs(x) STARLING_KEEP1(starling_abs, x)
#define min(x, y) STARLING_KEEP2(starling_min, x, y)
#define max(x, y) STARLING_KEEP2(starling_max, x, y)

#define isnan(x) (!(fabs(x) <= INFINITY))
#define isinf(x) (fabs(x) == INFINITY)
#define isfinite(x) (fabs(x) < INFINITY)

#include "cost_complex.h"
#include "cost_tables.h"

#endif
