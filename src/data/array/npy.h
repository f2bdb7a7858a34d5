/* The header of NumPy's .npy format. */
#ifndef STARLING_DATA_ARRAY_NPY_H
#define STARLING_DATA_ARRAY_NPY_H

#include "data/array/grid.h"

/* Describes a grid from the `size` bytes of an .npy, and checks that length. With a reader, the
 * caller holds grid_lock, and the bytes are asked for in order. */
int npy_describe(Grid *grid, int64_t size, starling_error *error);

#endif
