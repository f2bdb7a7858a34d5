// Goes ahead of a kernel's source, and stands in for what CUDA C++ has built in.
#include "double.h"

#include <math.h>
#include <string.h>

#undef INFINITY
#undef NAN

static const DoubleServices *double_services;

#define STARLING_PRIMITIVES_REPLACED
#define __global__
#define __device__
#define __constant__
#define __shared__ static
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) alignas(bytes)
#define threadIdx (double_services->self()->thread)
#define blockIdx (double_services->self()->block)
#define blockDim (double_services->self()->threads)
#define gridDim (double_services->self()->blocks)

#define __syncthreads() double_services->barrier(0)
#define __syncthreads_or(vote) double_services->barrier(vote)
#define shared_memory() (double_services->self()->shared)
#define in_global_memory(address) (address)
#define computed_once(address) (address)
#define act_as_warp(condition, ...) ((condition) ? (__VA_ARGS__)() : void())
#define start_copy(to, from) double_services->start_copy(to, from)
#define group_copies() double_services->group_copies()
#define finish_copies() double_services->finish_groups(-1)
#define prefetch(address)
#define __syncwarp() from_lane(0, 0)
#define finish_posts()
#define read_fresh(address)                                                                        \
    (double_services->yield(), *(const volatile unsigned long long *)(address))

// For tests' costs: the card takes so much longer over the launch.
#define double_spend(microseconds) double_services->spend(microseconds)

#define hardware_exp2 exp2f
#define hardware_log2 log2f
#define hardware_sin sinf
#define hardware_cos cosf
#define __ffs __builtin_ffs
#define __fadd_rn(a, b) ((a) + (b))
#define __fmul_rn(a, b) ((a) * (b))
#define __dmul_rn(a, b) ((a) * (b))
#define __int_as_float(bits) __builtin_bit_cast(float, (int)(bits))
#define __uint_as_float(bits) __builtin_bit_cast(float, (unsigned)(bits))
#define __float_as_uint(value) __builtin_bit_cast(unsigned, value)
#define __double_as_longlong(value) __builtin_bit_cast(long long, value)
#define __longlong_as_double(bits) __builtin_bit_cast(double, bits)

template <class Type> Type atomicAdd(Type *address, Type value)
{
    Type before = *address;
    *address += value;
    return before;
}

template <class Type> Type atomicMax(Type *address, Type value)
{
    const Type old = *address;
    *address = value > old ? value : old;
    return old;
}

template <class Type> Type atomicMin(Type *address, Type value)
{
    Type before = *address;
    *address = value < before ? value : before;
    return before;
}

template <int LEFT> void finish_groups()
{
    double_services->finish_groups(LEFT);
}

template <class Type> Type from_lane(Type value, int lane)
{
    DoubleWords own;
    memcpy(&own, &value, sizeof value);
    memcpy(&value, double_services->share_in_warp(&own) + lane, sizeof value);
    return value;
}

template <class Type> Type from_partner(Type value, int mask)
{
    return from_lane(value, (int)threadIdx.x % DOUBLE_WARP ^ mask);
}

inline unsigned warp_ballot(bool condition)
{
    const DoubleWords own = {{condition}}, *all = double_services->share_in_warp(&own);
    unsigned lanes = 0;
    for (int lane = 0; lane < DOUBLE_WARP; lane++)
        lanes |= (unsigned)(all[lane].words[0] != 0) << lane;
    return lanes;
}

inline bool any_in_warp(bool condition)
{
    return warp_ballot(condition) != 0;
}

inline int __popc(unsigned bits)
{
    return __builtin_popcount(bits);
}

// To the nearest float whose last `dropped` bits are zero, and of two to the even one.
inline unsigned double_round(float value, int dropped)
{
    const unsigned bits = __float_as_uint(value), half = 1U << (dropped - 1);
    return (value != value ? 0x7FFFFFFF : bits + half - 1 + (bits >> dropped & 1)) >>
           dropped << dropped;
}

inline float round_to_tf32(float value)
{
    return __uint_as_float(double_round(value, 13));
}

inline unsigned pack_bf16(float first, float second)
{
    const auto finite = [](float value) {
        const unsigned bits = double_round(value, 16);
        return isinf(__uint_as_float(bits)) ? bits - 0x10000 : bits;
    };
    return finite(first) >> 16 | finite(second);
}

// Tensor cores round their sums towards zero.
inline float double_truncate(double sum)
{
    const float nearest = (float)sum;
    return isfinite(nearest) && fabs((double)nearest) > fabs(sum) ? nextafterf(nearest, 0)
                                                                  : nearest;
}

inline double double_tf32_product(unsigned x, unsigned y)
{
    return (double)__uint_as_float(x >> 13 << 13) * __uint_as_float(y >> 13 << 13);
}

inline double double_bf16_product(unsigned x, unsigned y)
{
    return (double)__uint_as_float(x << 16) * __uint_as_float(y << 16) +
           (double)__uint_as_float(x >> 16 << 16) * __uint_as_float(y >> 16 << 16);
}

inline void double_multiply(float *c, const unsigned *a, const unsigned *b,
                            double (*product)(unsigned, unsigned))
{
    const DoubleWords own = {{a[0], a[1], a[2], a[3], b[0], b[1]}};
    const DoubleWords *all = double_services->share_in_warp(&own);
    const int g = (int)threadIdx.x % DOUBLE_WARP / 4, t = (int)threadIdx.x % 4;
    for (int i = 0; i < 4; i++) {
        double sum = c[i];
        for (int k = 0; k < 8; k++)
            sum += product(all[4 * g + k % 4].words[k / 4 * 2 + i / 2],
                           all[4 * (2 * t + i % 2) + k % 4].words[4 + k / 4]);
        c[i] = double_truncate(sum);
    }
}

// A warpgroup's products are done at once, by each warp for itself.
template <int> void fix_registers(const void *)
{
}

template <int> void finish_products()
{
}

// A copy arrives when the thread that started it waits, and the others wait for that.
struct Arrivals {
    int missing_bytes;
    short rounds, is_started;

    void open()
    {
        *this = {};
    }

    void expect(int bytes)
    {
        missing_bytes = bytes;
        is_started = 1 + threadIdx.x;
    }

    void copy(unsigned char *to, const unsigned char *from, int bytes)
    {
        double_services->start_bulk_copy(this, to, from, bytes);
        missing_bytes -= bytes;
    }

    void await(int is_odd)
    {
        if (rounds % 2 == is_odd && is_started == 1 + threadIdx.x) {
            if (missing_bytes)
                __builtin_trap();
            double_services->finish_bulk_copies(this);
            *this = {0, (short)(rounds + 1)};
        }
        while (rounds % 2 == is_odd)
            double_services->yield();
    }
};

#define is_elected() (threadIdx.x % DOUBLE_WARP == 0)
#define show_to_bulk_copies()
#define begin_products()
#define group_products()

template <int TILES, double product(unsigned, unsigned)>
void double_multiply_wide(float *c, const unsigned *a, const unsigned char *b, bool adds)
{
    const DoubleWords own = {{a[0], a[1], a[2], a[3]}};
    const DoubleWords *quad =
        double_services->share_in_warp(&own) + threadIdx.x % DOUBLE_WARP / 4 * 4;
    const int t = (int)threadIdx.x % 4;
    for (int i = 0; i < 32 * TILES; i++) {
        const unsigned *column = (const unsigned *)b + i / 4 * 64 + (2 * t + i % 2) * 4;
        double sum = adds ? c[i] : 0;
        for (int k = 0; k < 8; k++)
            sum += product(quad[k % 4].words[k / 4 * 2 + i / 2 % 2], column[k / 4 * 32 + k % 4]);
        c[i] = double_truncate(sum);
    }
}

#define multiply_tf32(c, a, b) double_multiply(c, a, b, double_tf32_product)
#define multiply_bf16(c, a, b) double_multiply(c, a, b, double_bf16_product)

template <int TILES>
void start_tf32_product(float *c, const unsigned *a, const unsigned char *b, int offset, bool adds)
{
    double_multiply_wide<TILES, double_tf32_product>(c, a, b + offset, adds);
}

template <int TILES>
void start_bf16_product(float *c, const unsigned *a, const unsigned char *b, int offset, bool adds)
{
    double_multiply_wide<TILES, double_bf16_product>(c, a, b + offset, adds);
}
