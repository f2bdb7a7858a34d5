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
#define act_as_warp(condition, ...) ((condition) ? (__VA_ARGS__)() : void())
#define start_copy(to, from) double_services->start_copy(to, from)
#define finish_copies() double_services->finish_copies()
#define finish_posts()
#define read_fresh(address)                                                                        \
    (double_services->yield(), *(const volatile unsigned long long *)(address))

// For tests' costs: the card takes so much longer over the launch.
#define double_spend(microseconds) double_services->spend(microseconds)

#define hardware_exp2 exp2f
#define hardware_log2 log2f
#define hardware_sin sinf
#define hardware_cos cosf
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

template <class Type> Type atomicMin(Type *address, Type value)
{
    Type before = *address;
    *address = value < before ? value : before;
    return before;
}
