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

/* Whether the condition holds for any thread of a warp, all of which must ask. */
#ifdef STARLING_GPU
#define ANY_IN_WARP(condition) any_in_warp(condition)
#else
#define ANY_IN_WARP(condition) (condition)
#endif

/* Gives what the integer held before. */
#ifdef STARLING_GPU
#define ATOMIC_ADD(address, amount) atomicAdd(address, amount)
#else
#define ATOMIC_ADD(address, amount) __atomic_fetch_add(address, amount, __ATOMIC_RELAXED)
#endif

#endif
