/* A job's constraints as C. See kernels/constraints.h. */
#ifndef STARLING_JIT_CONSTRAINTS_H
#define STARLING_JIT_CONSTRAINTS_H

#include "jit/cost_file.h"
#include "jit/recipe.h"

/* The expressions go at the end of the recipe's code, ahead of the user's macros, and the calls of
 * the user's functions at the end of the file's. */
int constraints_to_c(Scope scope, const CostFile *file, Recipe *recipe, starling_error *error);

#endif
