/* LITERAL(Type){...} is a compound literal, for the files that are also compiled as C++ for GPUs.
 */
#ifndef STARLING_MODEL_LITERAL_H
#define STARLING_MODEL_LITERAL_H

#ifdef __cplusplus
#define LITERAL(Type) Type
#else
#define LITERAL(Type) (Type)
#endif

#endif
