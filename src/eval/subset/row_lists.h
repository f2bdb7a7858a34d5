/* One device's part in picking out single rows and copying them; see kernels/common/row_lists.h. */
#ifndef STARLING_EVAL_SUBSET_ROW_LISTS_H
#define STARLING_EVAL_SUBSET_ROW_LISTS_H

#include "eval/partitioner.h"
#include "eval/row_subset.h"
#include "eval/scan/scan.h"

/* On the device. */
typedef struct RowLists {
    unsigned long long *entries;
    void *parameters;
    void *points, *inputs; /* MOST_COMPARED of each */
    int64_t length;        /* of the entries */
} RowLists;

/* A table of rows in a device's memory, or in that of the host. */
typedef struct RowCopy {
    char *columns[STARLING_MOST_COLUMNS];
} RowCopy;

/* Takes the part's memory: room to rank the rows if `ranks`, and else to copy `rows` at a time. */
void row_lists_take_memory(Program *program, bool ranks, int64_t rows);

/* The entries of the cells of one point. */
static inline int64_t rank_cells(const Layout *layout)
{
    return (int64_t)layout->total_count * STARLING_RANK_CELLS;
}

/* The memory that `rows` take in a copy. */
int64_t row_copy_bytes(const Layout *layout, int64_t rows);

/* Takes that from `arena`. */
RowCopy row_copy_take(const Program *program, Arena *arena, int64_t rows, MemoryKind kind);

/* Those of `count` rising `rows` that are in the device's shard. */
Range row_lists_own(const Program *program, const int64_t *rows, int64_t count);

/* Copies that `part` of the rows to the same places after `place` in `copy`, and waits. */
int row_lists_gather(Program *program, const int64_t *rows, Range part, const RowCopy *copy,
                     int64_t place, starling_error *error);

/* The most rows that can be listed at once. */
static inline int64_t listing_room(const Layout *layout)
{
    return 2 * rank_cells(layout) - 1;
}

/* Lists the rows in `bands` that pass each total's filter, at `point` or with NULL at none. If
 * their `count` is over the room, it writes no `entries`. */
int row_lists_list(Program *program, Bands bands, const void *point,
                   const StarlingRowFilter *filters, int64_t *entries, int64_t *count,
                   starling_error *error);

/* Writes the `cells` of `count` points for the rows in `bands`. `list` has the salt and the bits.
 */
int row_lists_rank(Program *program, Bands bands, const void *points, int count,
                   StarlingRowList list, int64_t *cells, starling_error *error);

/* The most points times rows whose values can be written at once. */
enum { VALUE_ROOM = 2 * STARLING_RANK_CELLS };

/* Writes the `values` of some rows of the small subset, by point, total and row. Those of rows that
 * a total does not select are 0. `part` is whole bands. */
int row_lists_values(Program *program, Range part, const void *points, int count, double *values,
                     starling_error *error);

#endif
