/* Hyperslabs, which as in HDF5 are rectangular parts of an array, and copies between two layouts.
 * `rank` is always the number of axes, and `fortran` says that the first axis varies fastest. */
#ifndef STARLING_DATA_ARRAY_HYPERSLAB_H
#define STARLING_DATA_ARRAY_HYPERSLAB_H

#include "data/column.h"

enum { MOST_AXES = MOST_ROW_AXES + 1 };

typedef struct Hyperslab {
    int64_t start[MOST_AXES], count[MOST_AXES];
} Hyperslab;

/* The distance between neighbours along each axis. */
typedef struct Strides {
    int64_t of[MOST_AXES];
} Strides;

/* The strides of a dense array of `shape` whose elements each take `unit`. */
Strides strides_of(int rank, const int64_t *shape, bool fortran, int64_t unit);

/* The offset of the element at `index`. */
int64_t strides_offset(int rank, const Strides *strides, const int64_t *index);

/* The number of tiles of `shape` that cover `region`. Those at its far edges are cut short. */
int64_t hyperslab_tile_count(int rank, const Hyperslab *region, const int64_t *shape);

/* The tile with this `number` among them. */
Hyperslab hyperslab_tile(int rank, const Hyperslab *region, const int64_t *shape, bool fortran,
                         int64_t number);

/* The largest hyperslab of at most `most` elements that is contiguous in a dense array of `shape`,
 * and starts at its element number `first`. */
Hyperslab hyperslab_run(int rank, const int64_t *shape, bool fortran, int64_t first, int64_t most);

/* All sizes are in bytes. */
typedef struct StridedCopy {
    int rank;
    const int64_t *count;
    Strides from, to;
    int bytes;         /* of an element: 1, 2, 4, 8 or 16 */
    int64_t at, limit; /* the first element goes to `at`; any outside 0 to `limit` is left out */
} StridedCopy;

/* Copies the `copy->count` elements along each axis from `source` to `destination`. */
void strided_copy(const StridedCopy *copy, const char *source, char *destination);

#endif
