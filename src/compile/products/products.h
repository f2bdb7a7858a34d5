/* Rewrites a term whose work is mostly sums of products, for the kernels that take those as matrix
 * products; see kernels/common/products.h. */
#ifndef STARLING_COMPILE_PRODUCTS_PRODUCTS_H
#define STARLING_COMPILE_PRODUCTS_PRODUCTS_H

#include "compile/source.h"

/* Sets the layout's `products` and the texts for them in `generated`. If the term has such sums but
 * stays as written, which is no failure, it sets `generated->product_obstacle`. Call it once. */
int products_generate(const Cost *cost, GeneratedSource *generated, starling_error *error);

/* Takes them out of `generated` again, because of the `obstacle`. */
void products_drop(GeneratedSource *generated, const char *obstacle);

/* Keeps them, but in plain arithmetic, because of the `obstacle`. */
void products_avoid_tensor_cores(GeneratedSource *generated, const char *obstacle);

#endif
