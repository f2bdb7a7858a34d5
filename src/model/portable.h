/* For the files that are compiled both into the library, and as C++ for GPUs. */
#ifndef STARLING_MODEL_PORTABLE_H
#define STARLING_MODEL_PORTABLE_H

/* LITERAL(Type){...} is a compound literal. */
#ifdef STARLING_GPU
#define LITERAL(Type) Type
#else
#define LITERAL(Type) (Type)
#endif

/* Goes before a loop over the rows of a matrix. A small matrix can stay in a GPU's registers only
 * if all such loops are unrolled. */
#if defined(STARLING_GPU) && DIM <= 6
#define UNROLL_IF_SMALL _Pragma("unroll")
#else
#define UNROLL_IF_SMALL
#endif

/* All of a warp's threads must ask whether a condition holds for any of them, or for which: that is
 * a bit for each lane. A CPU's thread is a warp by itself. */
#ifdef STARLING_GPU
#define WARP_LANES STARLING_WARP
#define WARP_LANE ((int)threadIdx.x % WARP_LANES)
#define ANY_IN_WARP(condition) any_in_warp(condition)
#define WARP_BALLOT(condition) warp_ballot(condition)
#define BIT_COUNT(bits) __popc(bits)
#else
#define WARP_LANES 1
#define WARP_LANE 0
#define ANY_IN_WARP(condition) (condition)
#define WARP_BALLOT(condition) ((unsigned)(condition))
#define BIT_COUNT(bits) __builtin_popcount(bits)
#endif

/* Gives what the integer held before. */
#ifdef STARLING_GPU
#define ATOMIC_ADD(address, amount) atomicAdd(address, amount)
#else
#define ATOMIC_ADD(address, amount) __atomic_fetch_add(address, amount, __ATOMIC_RELAXED)
#endif

#endif
