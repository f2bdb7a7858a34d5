/* A job's constraints as C. See kernels/common/constraints.h. */
#ifndef STARLING_COMPILE_CONSTRAINTS_H
#define STARLING_COMPILE_CONSTRAINTS_H

#include "compile/cost_file/cost_file.h"
#include "compile/source.h"

/* The expressions go at the end of the recipe's code, ahead of the user's macros, and the calls of
 * the user's functions at the end of the file's. */
int constraints_to_c(Scope scope, const CostFile *file, GeneratedSource *generated,
                     starling_error *error);

#endif
