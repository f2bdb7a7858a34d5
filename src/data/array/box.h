/* Rectangular parts of an array, and copies between two layouts of one. */
#ifndef STARLING_DATA_ARRAY_BOX_H
#define STARLING_DATA_ARRAY_BOX_H

#include "data/column.h"

enum { MOST_AXES = MOST_ROW_AXES + 1 };

typedef struct Box {
    int64_t start[MOST_AXES], count[MOST_AXES];
} Box;

/* The distance between neighbours along each axis. */
typedef struct Strides {
    int64_t of[MOST_AXES];
} Strides;

/* Of an array without gaps whose elements take `unit`. */
Strides box_strides(int rank, const int64_t *shape, bool fortran, int64_t unit);
int64_t box_offset(int rank, const Strides *strides, const int64_t *index);

/* A region is cut from its start into tiles of one shape, but for those at its far edges. They are
 * numbered in Fortran or C order. */
int64_t box_tile_count(int rank, const Box *region, const int64_t *shape);
Box box_tile(int rank, const Box *region, const int64_t *shape, bool fortran, int64_t number);

Box box_run(int rank, const int64_t *shape, bool fortran, int64_t first, int64_t most);

/* All sizes are in bytes. */
typedef struct BoxCopy {
    int rank;
    const int64_t *count;
    Strides from, to;
    int bytes;         /* of an element: 1, 2, 4, 8 or 16 */
    int64_t at, limit; /* the first element goes to `at`; any outside 0 to `limit` is left out */
} BoxCopy;

void box_copy(const BoxCopy *copy, const char *source, char *destination);

#endif
