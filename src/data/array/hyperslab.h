/* Rectangular parts of an array, and copies between two layouts of one. */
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

/* Of an array without gaps whose elements take `unit`. */
Strides strides_of(int rank, const int64_t *shape, bool fortran, int64_t unit);
int64_t strides_offset(int rank, const Strides *strides, const int64_t *index);

/* A region is cut from its start into tiles of one shape, but for those at its far edges. They are
 * numbered in Fortran or C order. */
int64_t hyperslab_tile_count(int rank, const Hyperslab *region, const int64_t *shape);
Hyperslab hyperslab_tile(int rank, const Hyperslab *region, const int64_t *shape, bool fortran,
                         int64_t number);

Hyperslab hyperslab_run(int rank, const int64_t *shape, bool fortran, int64_t first, int64_t most);

/* All sizes are in bytes. */
typedef struct StridedCopy {
    int rank;
    const int64_t *count;
    Strides from, to;
    int bytes;         /* of an element: 1, 2, 4, 8 or 16 */
    int64_t at, limit; /* the first element goes to `at`; any outside 0 to `limit` is left out */
} StridedCopy;

void strided_copy(const StridedCopy *copy, const char *source, char *destination);

#endif
