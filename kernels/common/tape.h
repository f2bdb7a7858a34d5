/* What the C of a tape needs; see src/compile/tape/to_c.c. */
#include "kernels/common/launch.h"

#ifdef STARLING_GPU
#define STARLING_ROLLED _Pragma("unroll 1")
#define STARLING_UNROLLED _Pragma("unroll")
#else
#define STARLING_ROLLED _Pragma("GCC unroll 1")
#define STARLING_UNROLLED _Pragma("GCC unroll 64")
#endif

typedef union StarlingSlot {
    float single;
    double wide;
    long long whole;
} StarlingSlot;

STARLING_INLINE double starling_from_bits(unsigned long long bits)
{
    StarlingSlot slot;
    slot.whole = (long long)bits;
    return slot.wide;
}
