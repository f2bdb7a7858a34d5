/* The maths functions of GPU kernels that differ from CUDA's own. This is inside namespace
 * starling, so each hides CUDA's function of that name. */
#include "kernels/common/launch.h"
#include "kernels/gpu/primitives.h"

#define STARLING_DEFINE_ORDER(head, type, smaller, larger, magnitude)                              \
    head __forceinline__ type starling_min(type a, type b)                                         \
    {                                                                                              \
        return smaller;                                                                            \
    }                                                                                              \
    head __forceinline__ type starling_max(type a, type b)                                         \
    {                                                                                              \
        return larger;                                                                             \
    }                                                                                              \
    head __forceinline__ type starling_abs(type a)                                                 \
    {                                                                                              \
        return magnitude;                                                                          \
    }

STARLING_DEFINE_ORDER(, float, fminf(a, b), fmaxf(a, b), fabsf(a))
STARLING_DEFINE_ORDER(, double, ::fmin(a, b), ::fmax(a, b), ::fabs(a))
STARLING_DEFINE_ORDER(template <class Whole>, Whole, b<a ? b : a, b> a ? b : a, a < 0 ? -a : a)

/* A product that is rounded only with its sum, and one that is rounded by itself. */
#define STARLING_DEFINE_PRODUCTS(type, fused, unfused)                                             \
    __forceinline__ type fused_product(type a, type b, type c)                                     \
    {                                                                                              \
        return fused(a, b, c);                                                                     \
    }                                                                                              \
    __forceinline__ type unfused_product(type a, type b)                                           \
    {                                                                                              \
        return unfused(a, b);                                                                      \
    }

STARLING_DEFINE_PRODUCTS(float, fmaf, __fmul_rn)
STARLING_DEFINE_PRODUCTS(double, ::fma, __dmul_rn)

#define STARLING_DEFINE_PAIR(name, single)                                                         \
    __forceinline__ double name(double x)                                                          \
    {                                                                                              \
        return ::name(x);                                                                          \
    }                                                                                              \
    __forceinline__ float name(float x)                                                            \
    {                                                                                              \
        return single;                                                                             \
    }

/* Even a branch that is never taken keeps a thread from overlapping one sine with the next, which
 * triples the time of a lone warp. So a cost without rows first runs speculatively, without the
 * branch for huge angles. It records its largest angle, and is run again if that was huge. The
 * compiler sees what was stored in `speculating`, and makes one copy of the cost for each case. */
#define STARLING_SPECULATES                                                                        \
    (STARLING_CALLS_SINE && STARLING_SINGLE && !STARLING_FAST_MATH && !STARLING_HAS_ROWS &&        \
     !STARLING_IS_CUSTOM)
__shared__ int speculating[STARLING_MOST_THREADS];
__shared__ float largest_angle[STARLING_MOST_THREADS];
constexpr float STARLING_HUGE_ANGLE = 32768;

__forceinline__ bool is_speculating()
{
    return STARLING_SPECULATES && speculating[threadIdx.x];
}

#if STARLING_FAST_MATH

STARLING_DEFINE_PAIR(exp, hardware_exp2(x * 1.44269504089F))
STARLING_DEFINE_PAIR(exp2, hardware_exp2(x))
STARLING_DEFINE_PAIR(exp10, hardware_exp2(x * 3.32192809489F))
STARLING_DEFINE_PAIR(log, hardware_log2(x) * 0.69314718056F)
STARLING_DEFINE_PAIR(log2, hardware_log2(x))
STARLING_DEFINE_PAIR(log10, hardware_log2(x) * 0.30102999566F)
STARLING_DEFINE_PAIR(sin, hardware_sin(x))
STARLING_DEFINE_PAIR(cos, hardware_cos(x))
STARLING_DEFINE_PAIR(tan, hardware_sin(x) / hardware_cos(x))

/* The logarithm would lose negative bases with whole exponents, and 0 to the power 0. */
__forceinline__ float general_power(float x, float y)
{
    return x > 0 ? hardware_exp2(y * hardware_log2(x)) : powf(x, y);
}

#else

/* CUDA's sinf and cosf inline a long path for huge arguments at every call, and choose between
 * two polynomials. Reducing by half turns needs one polynomial, and is as accurate (2 ulp). */
template <bool COSINE> __noinline__ float sine_of_huge(float x)
{
    return COSINE ? cosf(x) : sinf(x);
}

template <bool COSINE> __forceinline__ float sine(float x)
{
    if (is_speculating())
        largest_angle[threadIdx.x] = fmaxf(largest_angle[threadIdx.x], fabsf(x));
    else if (__builtin_expect(fabsf(x) > STARLING_HUGE_ANGLE, 0))
        return sine_of_huge<COSINE>(x);
    /* Adding 1.5 * 2^23 rounds to a whole number, which is then in the low bits. */
    const float rounder = 12582912.0F;
    float shifted =
        COSINE ? __fadd_rn(fmaf(x, 0.318309886F, 0.5F), rounder) : fmaf(x, 0.318309886F, rounder);
    float half_turns = __fadd_rn(shifted, -rounder);
    if (COSINE)
        half_turns = __fadd_rn(half_turns, -0.5F);
    float r = fmaf(half_turns, -3.141592741F, x);
    r = fmaf(half_turns, 8.742277657e-8F, r);
    r = fmaf(half_turns, 3.430249020e-15F, r);
    float square = __fmul_rn(r, r);
    r = __uint_as_float(__float_as_uint(r) ^ (__float_as_uint(shifted) << 31));
    float series = fmaf(square, 2.6027758e-6F, -1.9808306e-4F);
    series = fmaf(series, square, 8.33305e-3F);
    series = fmaf(series, square, -0.16666658F);
    return fmaf(__fmul_rn(series, square), r, r);
}

STARLING_DEFINE_PAIR(sin, sine<false>(x))
STARLING_DEFINE_PAIR(cos, sine<true>(x))

__forceinline__ float general_power(float x, float y)
{
    return powf(x, y);
}

#endif

#if STARLING_PRODUCT_SCAN
/* CUDA's log1pf has a branch, and the scan of products has too few warps to hide one. With 1 + x =
 * 2^e * (1 + f), this is e * log(2) and a polynomial in f (2 ulp). The hardware's logarithm serves
 * where 1 + x is huge, or not positive. */
__forceinline__ float branchless_log1p(float x)
{
    const float sum = __fadd_rn(1, x);
    const unsigned exponent = (__float_as_uint(sum) - 0x3F3504F3U) & 0xFF800000U;
    const float scale = __uint_as_float(0x3F800000U - exponent);
    const float f = fmaf(x, scale, __fadd_rn(scale, -1));
    float series = fmaf(f, 0.0870043486F, -0.142674938F);
    series = fmaf(fmaf(series, f, 0.149147704F), f, -0.165775836F);
    series = fmaf(fmaf(series, f, 0.199630633F), f, -0.250013381F);
    series = fmaf(fmaf(series, f, 0.333339095F), f, -0.5F);
    series = fmaf(__fmul_rn(series, f), f, f);
    const float usual = fmaf((float)(int)exponent, 0.693147181F / (1 << 23), series);
    return (x > -1) & (x < 1e30F) ? usual : __fmul_rn(hardware_log2(sum), 0.693147181F);
}

STARLING_DEFINE_PAIR(log1p, branchless_log1p(x))
#endif

/* The test folds away when the exponent is a constant. */
__forceinline__ float pow(float x, float y)
{
    return y == 2 ? x * x : general_power(x, y);
}

__forceinline__ double pow(double x, double y)
{
    return y == 2 ? x * x : ::pow(x, y);
}
