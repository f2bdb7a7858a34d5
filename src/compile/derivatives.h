/* Generates the C of a cost's exact derivatives, for kernels/common/derivatives.h. */
#ifndef STARLING_COMPILE_DERIVATIVES_H
#define STARLING_COMPILE_DERIVATIVES_H

#include "compile/source.h"

/* Traces the cost's functions and differentiates them. That fills the layout's `derivatives` and
 * `generated->derivative_code`, or else `generated->obstacle`, which is no failure. Call it once,
 * after source_generate. */
int derivatives_generate(const Cost *cost, GeneratedSource *generated, starling_error *error);

#define DERIVATIVES_REFUSED "the compiler refused the derivatives"

/* Takes the derivatives out of `generated` again, because of the `obstacle`. */
void derivatives_drop(GeneratedSource *generated, const char *obstacle);

#endif
