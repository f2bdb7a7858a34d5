/* Splits a term around its sums of products; see kernels/common/products.h. */
#ifndef STARLING_COMPILE_PRODUCTS_SPLIT_H
#define STARLING_COMPILE_PRODUCTS_SPLIT_H

#include "compile/products/sums.h"

/* Start from {0}, and free both tapes. */
typedef struct SplitTerm {
    Tape weights; /* stores the weight vectors, and then the hoisted values */
    Tape rest;    /* its outputs are the term's. Its last arrays are the hoisted values and sums */
    Addend *stored; /* what `weights` stores at each place, as a node of the term; none for a 0 */
    int *rest_uses; /* by node of `rest` */
} SplitTerm;

/* Fills `split` and what `products` has of the rest. Its sizes of the vectors must be set. */
int term_split(const Tape *term, const ProductSums *sums, Allocations *memory,
               ProductLayout *products, SplitTerm *split, starling_error *error);

/* Makes the rest store its outputs, and says of each of its products whether it is fused with a
 * sum. A GPU thread has many copies of the rest, and left to choose a compiler may round them
 * unalike. */
void split_finish_rest(SplitTerm *split);

#endif
