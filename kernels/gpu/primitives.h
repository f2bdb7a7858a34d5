/* Everything in the GPU kernels that needs a particular instruction. The tests replace this file
 * to run the kernels' logic on a CPU. */
#ifndef STARLING_PRIMITIVES_REPLACED

/* Before sm_70 a kernel has its own copy of an argument whose address it takes. */
#if __CUDA_ARCH__ < 700
#undef __grid_constant__
#define __grid_constant__
#endif

/* A warpgroup reads its weights a row of the banks at a time. */
extern __shared__ __align__(STARLING_WARPGROUPS ? 128 : 16) unsigned char starling_dynamic_shared[];

__forceinline__ unsigned char *shared_memory()
{
    return starling_dynamic_shared;
}

__forceinline__ const void *in_global_memory(const void *address)
{
    __builtin_assume(__isGlobal(address));
    return address;
}

/* These hide from the compiler where a value came from. So it does not work an address out anew for
 * each use, nor start on a rare branch's work ahead of the branch. */
__forceinline__ float computed_once(float value)
{
    asm volatile("" : "+f"(value));
    return value;
}

__forceinline__ const unsigned char *computed_once(const unsigned char *address)
{
    asm volatile("" : "+l"(address));
    return address;
}

/* Runs `act` if the condition holds for this thread, and perhaps if it holds for another of its
 * warp. The threads meet again afterwards; left apart, each part would run what follows by itself.
 */
template <class Act> __forceinline__ void act_as_warp(bool condition, Act act)
{
    const unsigned together = __activemask();
    if (__any_sync(together, condition)) {
        act();
#if __CUDA_ARCH__ >= 700
        __syncwarp(together);
#endif
    }
}

/* Starts a copy of 16 bytes from global to shared memory that bypasses the registers. */
__forceinline__ void start_copy(unsigned char *to, const unsigned char *from)
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;"
                 :
                 : "r"((unsigned)__cvta_generic_to_shared(to)), "l"(from)
                 : "memory");
#else
    *(uint4 *)to = *(const uint4 *)from;
#endif
}

/* Waits for this thread's copies. */
__forceinline__ void finish_copies()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/* Makes a group of this thread's copies since the last call. */
__forceinline__ void group_copies()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/* Waits for all such groups but the latest LEFT. */
template <int LEFT> __forceinline__ void finish_groups()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(LEFT) : "memory");
#endif
}

/* Starts to bring a line into the L2 cache. */
__forceinline__ void prefetch(const void *address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* All of a warp's threads call these. The first two give the `value` of the thread at `lane`, and
 * of the one whose lane differs from the caller's in the bits of `mask`. */
template <class Type> __forceinline__ Type from_lane(Type value, int lane)
{
    return __shfl_sync(~0U, value, lane);
}

template <class Type> __forceinline__ Type from_partner(Type value, int mask)
{
    return __shfl_xor_sync(~0U, value, mask);
}

__forceinline__ bool any_in_warp(bool condition)
{
    return __any_sync(~0U, condition);
}

__forceinline__ unsigned warp_ballot(bool condition)
{
    return __ballot_sync(~0U, condition);
}

#if STARLING_TENSOR_CORES
/* The nearest float with 11 bits of significand. */
__forceinline__ float round_to_tf32(float value)
{
    unsigned bits;
#if __CUDA_ARCH__ >= 900
    asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
#else
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
#endif
    return __uint_as_float(bits);
}

/* Two values as bfloat16, the first in the low half. None becomes infinite. */
__forceinline__ unsigned pack_bf16(float first, float second)
{
    unsigned bits;
    asm("cvt.rn.satfinite.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(second), "f"(first));
    return bits;
}

/* All of a warp's threads call these. They add to `c` the product of `a`, which has 16 rows of 8
 * words, and `b`, which has 8 columns of 8. A word is one tf32 or two bfloat16. With g = lane / 4
 * and t = lane % 4, a thread has
 *   a[0], a[1]: word t of rows g and g + 8       a[2], a[3]: word t + 4 of the same
 *   b[0], b[1]: words t and t + 4 of column g
 *   c[0], c[1]: columns 2t and 2t + 1 of row g   c[2], c[3]: the same of row g + 8 */
#define STARLING_MATRIX_PRODUCT(name, shape, type)                                                 \
    __forceinline__ void name(float *c, const unsigned *a, const unsigned *b)                      \
    {                                                                                              \
        asm("mma.sync.aligned." shape ".row.col.f32." type "." type ".f32 {%0, %1, %2, %3}, "      \
            "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                                        \
            : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])                                       \
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));                   \
    }
STARLING_MATRIX_PRODUCT(multiply_tf32, "m16n8k8", "tf32")
STARLING_MATRIX_PRODUCT(multiply_bf16, "m16n8k16", "bf16")
#endif

#if STARLING_WARPGROUPS
/* Keeps the compiler from moving work on these registers past the products. */
template <int COUNT> __forceinline__ void fix_registers(float *values)
{
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        asm volatile("" : "+f"(values[i]));
}

template <int COUNT> __forceinline__ void fix_registers(unsigned *values)
{
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        asm volatile("" : "+r"(values[i]));
}

/* Counts the bytes of bulk copies as they arrive. It is in shared memory. One thread opens it,
 * before a barrier, and then in each round says how many bytes it expects and starts their copies.
 */
struct Arrivals {
    unsigned long long state;

    __forceinline__ unsigned address() const
    {
        return (unsigned)__cvta_generic_to_shared(this);
    }

    __forceinline__ void open()
    {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(address()) : "memory");
    }

    __forceinline__ void expect(int bytes)
    {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
                     "r"(bytes)
                     : "memory");
    }

    /* All three are multiples of 16. */
    __forceinline__ void copy(unsigned char *to, const unsigned char *from, int bytes)
    {
        asm volatile(
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], "
            "%2, [%3];" ::"r"((unsigned)__cvta_generic_to_shared(to)),
            "l"(from), "r"(bytes), "r"(address())
            : "memory");
    }

    /* Waits for the end of a round, which is odd or even. */
    __forceinline__ void await(int is_odd) const
    {
        asm volatile("{ .reg .pred done; again: "
                     "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; "
                     "@!done bra again; }" ::"r"(address()),
                     "r"(is_odd)
                     : "memory");
    }
};

/* Whether this is the one thread that is chosen from a whole warp. */
__forceinline__ bool is_elected()
{
    unsigned is_chosen;
    asm volatile("{ .reg .pred own; elect.sync _|own, 0xFFFFFFFF; selp.b32 %0, 1, 0, own; }"
                 : "=r"(is_chosen));
    return is_chosen;
}

/* Lets bulk copies see this thread's writes to shared memory, after the next barrier. */
__forceinline__ void show_to_bulk_copies()
{
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/* All of a warpgroup's threads call those below. Products start between these two, as a group. */
__forceinline__ void begin_products()
{
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__forceinline__ void group_products()
{
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/* Waits for all such groups but the latest LEFT. */
template <int LEFT> __forceinline__ void finish_products()
{
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(LEFT) : "memory");
}

/* As the warp's product above, but with one or two TILES of 64 columns. Those are `offset` bytes
 * after `b` in shared memory, as starling_operand_byte has them. `c` has four numbers for each
 * eight columns. */
#define STARLING_FOUR(at) "+f"(c[at]), "+f"(c[at + 1]), "+f"(c[at + 2]), "+f"(c[at + 3])
#define STARLING_TILE(at)                                                                          \
    STARLING_FOUR(at), STARLING_FOUR(at + 4), STARLING_FOUR(at + 8), STARLING_FOUR(at + 12),       \
        STARLING_FOUR(at + 16), STARLING_FOUR(at + 20), STARLING_FOUR(at + 24),                    \
        STARLING_FOUR(at + 28)
#define STARLING_FIRST_TILE                                                                        \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, "   \
    "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define STARLING_SECOND_TILE                                                                       \
    "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, "   \
    "%50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define STARLING_START_PRODUCT(kind, sums, factors, descriptor, flag, options, ...)                \
    asm volatile("{ .reg .pred adds; .reg .b64 b; setp.ne.b32 adds, " flag ", 0; "                 \
                 "mov.b64 b, {" descriptor "}; wgmma.mma_async.sync.aligned." kind " {" sums       \
                 "}, {" factors "}, b, adds, " options "; }"                                       \
                 : __VA_ARGS__                                                                     \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(low),                           \
                   "r"(starling_operand_byte(8, 0) / 16), "r"((int)adds))
#define STARLING_WARPGROUP_PRODUCT(name, types, options)                                           \
    template <int TILES>                                                                           \
    __forceinline__ void name(float *c, const unsigned *a, const unsigned char *b, int offset,     \
                              bool adds)                                                           \
    {                                                                                              \
        const unsigned low = (unsigned)__cvta_generic_to_shared(b) / 16 +                          \
                             (starling_operand_byte(0, 4) / 16 << 16) + offset / 16;               \
        if constexpr (TILES == 1)                                                                  \
            STARLING_START_PRODUCT("m64n64" types, STARLING_FIRST_TILE, "%32, %33, %34, %35",      \
                                   "%36, %37", "%38", options, STARLING_TILE(0));                  \
        else                                                                                       \
            STARLING_START_PRODUCT("m64n128" types, STARLING_FIRST_TILE ", " STARLING_SECOND_TILE, \
                                   "%64, %65, %66, %67", "%68, %69", "%70", options,               \
                                   STARLING_TILE(0), STARLING_TILE(32));                           \
    }
STARLING_WARPGROUP_PRODUCT(start_tf32_product, "k8.f32.tf32.tf32", "1, 1")
STARLING_WARPGROUP_PRODUCT(start_bf16_product, "k16.f32.bf16.bf16", "1, 1, 0")
#endif

/* All of a block's threads call this between their writes that others wait for and their own
 * waiting. Before sm_70, a thread that spins may keep the rest of its warp from ever writing. */
__forceinline__ void finish_posts()
{
#if __CUDA_ARCH__ < 700
    __syncthreads();
#endif
}

/* A read that sees what other blocks have written. */
__forceinline__ unsigned long long read_fresh(const unsigned long long *address)
{
    return *(const volatile unsigned long long *)address;
}

#if __CUDA_ARCH__ >= 800
#define STARLING_HAS_NAN_KEEPING_ORDER
__forceinline__ float larger_or_nan(float a, float b)
{
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

__forceinline__ float smaller_or_nan(float a, float b)
{
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
#endif

#define STARLING_HARDWARE_FUNCTION(name, instruction)                                              \
    __forceinline__ float name(float x)                                                            \
    {                                                                                              \
        asm(instruction ".approx.ftz.f32 %0, %0;" : "+f"(x));                                      \
        return x;                                                                                  \
    }
STARLING_HARDWARE_FUNCTION(hardware_exp2, "ex2")
STARLING_HARDWARE_FUNCTION(hardware_log2, "lg2")
STARLING_HARDWARE_FUNCTION(hardware_sin, "sin")
STARLING_HARDWARE_FUNCTION(hardware_cos, "cos")

#endif
