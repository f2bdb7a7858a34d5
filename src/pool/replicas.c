/* Puts columns on the pool's devices. */
#include "base/number.h"
#include "pool/pool.h"

#include <stdlib.h>

/* GPU kernels copy whole 16 bytes, also at the end of an array. */
enum { PADDING = 16 };

typedef struct Loading {
    Pool *pool;
    int columns[STARLING_MOST_COLUMNS], count;
    void **replicas; /* by member and column */
} Loading;

static int64_t column_bytes(const Dataset *rows, int column, Precision precision)
{
    return dataset_rows(rows) * column_row_bytes(dataset_column(rows, column), precision);
}

int64_t pool_replica_bytes(const Dataset *rows, int column, Precision precision)
{
    return round_up(column_bytes(rows, column, precision) + PADDING, 64);
}

/* The member whose replicas this one uses. */
static int owner_of(const Pool *pool, int member)
{
    for (int other = 0; other < member; other++)
        if (pool->members[other].device->name.processor == PROCESSOR_CPU &&
            pool->members[member].device->name.processor == PROCESSOR_CPU)
            return other;
    return member;
}

static int take_memory(void *context, int member, starling_error *error)
{
    Loading *loading = context;
    const Pool *pool = loading->pool;
    Arena *arena = &pool->members[member].data;
    arena->error = error;
    arena->status = 0;
    for (int i = 0; i < loading->count && owner_of(pool, member) == member; i++) {
        int64_t bytes = pool_replica_bytes(pool->rows, loading->columns[i], pool->precision);
        loading->replicas[member * loading->count + i] = arena_take(arena, bytes, DEVICE_MEMORY);
    }
    return arena->status;
}

static int fill(void *context, int member, starling_error *error)
{
    static const char ZEROS[PADDING];
    const Loading *loading = context;
    const Pool *pool = loading->pool;
    Device *device = pool->members[member].device;
    for (int i = 0; i < loading->count && owner_of(pool, member) == member; i++) {
        char *replica = loading->replicas[member * loading->count + i];
        int64_t bytes = column_bytes(pool->rows, loading->columns[i], pool->precision);
        ColumnLoad load = {pool->rows, loading->columns[i], pool->precision, replica};
        TRY(device->backend->load_column(device, &load, error));
        TRY(device->backend->copy(device, replica + bytes, ZEROS, PADDING, error));
    }
    return device->backend->wait(device, error);
}

static void publish(const Loading *loading)
{
    const Pool *pool = loading->pool;
    for (int member = 0; member < pool->count; member++) {
        for (int i = 0; i < loading->count; i++) {
            int column = loading->columns[i];
            pool->members[member].columns[column] =
                loading->replicas[owner_of(pool, member) * loading->count + i];
            pool->members[member].device->uploaded_bytes +=
                column_bytes(pool->rows, column, pool->precision);
        }
    }
}

/* All memory is taken before any is filled, so that a job that cannot fit is refused at once. */
int pool_load(Pool *pool, const int *columns, int count, starling_error *error)
{
    Loading loading = {.pool = pool};
    for (int i = 0; i < count; i++) {
        bool is_new = !pool->members[0].columns[columns[i]];
        for (int earlier = 0; earlier < i; earlier++)
            is_new &= columns[earlier] != columns[i];
        if (is_new)
            loading.columns[loading.count++] = columns[i];
    }
    TRY(dataset_prepare(pool->rows, loading.columns, loading.count, error));
    loading.replicas = calloc((size_t)pool->count * loading.count + 1, sizeof(void *));
    int status = loading.replicas ? pool_run(pool, take_memory, &loading, error) : NO_MEMORY(error);
    if (!status)
        status = pool_run(pool, fill, &loading, error);
    if (!status)
        publish(&loading);
    for (int i = 0; i < loading.count; i++)
        dataset_release(pool->rows, loading.columns[i]);
    free(loading.replicas);
    return status;
}
