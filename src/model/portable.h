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

#endif
