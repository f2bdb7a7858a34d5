/* Reads rows of a column from its file, in blocks on several threads. */
#ifndef STARLING_BACKEND_READERS_H
#define STARLING_BACKEND_READERS_H

#include "backend/device.h"

#include <stdatomic.h>

enum { MOST_READERS = 16 };

/* Lets another thread follow loads, and stop them. Start from {0}. */
typedef struct ReadMeter {
    atomic_int_fast64_t bytes; /* read so far */
    atomic_bool is_stopped;
} ReadMeter;

/* Rows first to first + count - 1 of a column that dataset_prepare has been called for. */
struct ColumnLoad {
    const Dataset *dataset;
    int column;
    Precision precision;
    int64_t first, count;
    char *origin;     /* where row 0 would go */
    ReadMeter *meter; /* or NULL */
};

typedef struct ReadPlan {
    const ColumnLoad *load;
    int64_t row_bytes, block_rows;
    int readers;
} ReadPlan;

/* Handles the block of `count` rows from `first`. `reader` is from 0 to readers - 1, and no two
 * threads have the same. */
typedef int (*BlockTask)(const ReadPlan *plan, void *context, int reader, int64_t first,
                         int64_t count, starling_error *error);

/* Chooses the blocks and the number of threads for a load of at least one row. */
ReadPlan read_plan(const ColumnLoad *load);

/* Calls `task` for every block. Stops at a failure, and reports the earliest one in the file. */
int read_blocks(const ReadPlan *plan, BlockTask task, void *context, starling_error *error);

/* The size of `buffers` for read_buffered: a block for each reader. */
size_t read_buffers_bytes(const ReadPlan *plan);

/* For a BlockTask. Reads its block into its reader's part of `buffers`, and gives that part. */
int read_buffered(const ReadPlan *plan, char *buffers, int reader, int64_t first, int64_t count,
                  char **block, starling_error *error);

/* Does a whole load whose `origin` is in the host's memory. */
int read_column(const ColumnLoad *load, starling_error *error);

/* Sets and returns the failure of a load that its meter stopped. */
int read_stopped(starling_error *error);

#endif
