/* Reads a column in blocks on several threads. */
#ifndef STARLING_BACKEND_READERS_H
#define STARLING_BACKEND_READERS_H

#include "backend/device.h"

#include <stdatomic.h>

enum { MOST_READERS = 16 };

typedef struct ReadPlan {
    const ColumnLoad *load;
    int64_t rows, row_bytes, block_rows;
    int readers;
} ReadPlan;

/* `reader` is from 0 to readers - 1, and no two threads have the same. */
typedef int (*BlockTask)(const ReadPlan *plan, void *context, int reader, int64_t first,
                         int64_t count, starling_error *error);

/* The load has at least one row. */
ReadPlan read_plan(const ColumnLoad *load);

/* A buffer for each reader takes this much, and read_buffered puts a block in the reader's. */
size_t read_buffers_bytes(const ReadPlan *plan);
int read_buffered(const ReadPlan *plan, char *buffers, int reader, int64_t first, int64_t count,
                  char **block, starling_error *error);

/* Stops at a failure, and reports the one that is earliest in the file. */
int read_blocks(const ReadPlan *plan, BlockTask task, void *context, starling_error *error);

/* Into the host's memory. */
int read_column(const ColumnLoad *load, starling_error *error);

/* While it is attached, a meter counts what any thread reads of a dataset, and can stop them. */
typedef struct ReadMeter {
    struct ReadMeter *next;
    const Dataset *dataset;
    atomic_int_fast64_t bytes;
    atomic_bool is_stopped;
} ReadMeter;

/* Start from {0}. Detach it only when the reads have ended. */
void read_meter_attach(ReadMeter *meter, const Dataset *dataset);
void read_meter_detach(ReadMeter *meter);

/* The failure of a load that was stopped. */
int read_stopped(starling_error *error);

#endif
