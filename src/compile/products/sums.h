/* Finds the sums of products in a term's tape. A product is a weight, which is any value of the
 * particle alone, times a factor, which is a number of the row.
 *
 * A sum's factors, in the order of the row, are its row vector, and its weights in that order are
 * its weight vector. Sums share vectors: the two parts of a complex sum have one row vector, as the
 * units of a neural network's layer do. For many particles and rows, they are a matrix product. */
#ifndef STARLING_COMPILE_PRODUCTS_SUMS_H
#define STARLING_COMPILE_PRODUCTS_SUMS_H

#include "base/allocations.h"
#include "compile/tape/tape.h"
#include "model/layout.h"

/* Further sums stay as they are written, and so do shorter ones. */
enum { MOST_SUMS = 256, FEWEST_PRODUCTS = 8 };

typedef struct Addend {
    int node;
    bool is_negated;
} Addend;

typedef struct Product {
    Addend weight;
    int column; /* the factor is this element of this field of Row */
    int64_t element;
    Addend whole; /* the product itself */
} Product;

typedef struct ProductSum {
    int root;
    Product *products;
    Addend *others; /* the addends that are no such products */
    int count, other_count;
    bool is_gathered; /* the factors are not neighbours in one column. Then all of them are reals */
    int row_vector, weight_vector;
} ProductSum;

/* The vectors are known by the first sum that has each. */
typedef struct ProductSums {
    ProductSum list[MOST_SUMS];
    const ProductSum *row_vectors[MOST_SUMS], *weight_vectors[MOST_SUMS];
    int count, row_vector_count, weight_vector_count;
    bool *reads_row; /* by node */
} ProductSums;

/* Fills `sums`, which starts as {0}, from the tape of a term. Its arrays are in `memory`. */
int sums_find(const Tape *tape, const Layout *layout, Allocations *memory, ProductSums *sums,
              starling_error *error);

#endif
