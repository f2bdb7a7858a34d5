/* Everything in the GPU kernels that needs a particular instruction. The tests replace this file
 * to run the kernels' logic on a CPU. */
#ifndef STARLING_PRIMITIVES_REPLACED

/* Before sm_70 a kernel has its own copy of an argument whose address it takes. */
#if __CUDA_ARCH__ < 700
#undef __grid_constant__
#define __grid_constant__
#endif

extern __shared__ __align__(16) unsigned char starling_dynamic_shared[];

__forceinline__ unsigned char *shared_memory()
{
    return starling_dynamic_shared;
}

__forceinline__ const void *in_global_memory(const void *address)
{
    __builtin_assume(__isGlobal(address));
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
