#include "eval/digest.h"

#include "backend/readers.h"
#include "base/hash.h"
#include "base/number.h"

#include <stdlib.h>

enum { GROUP_BYTES = 1 << 16 };

/* The sum of the hashes of groups of rows, so that threads can take them in any order. */
typedef struct Digest {
    char *buffers;
    int64_t group_rows;
    atomic_uint_fast64_t sum;
} Digest;

static int digest_block(const ReadPlan *plan, void *context, int reader, int64_t first,
                        int64_t count, starling_error *error)
{
    Digest *digest = context;
    char *buffer = NULL;
    TRY(read_buffered(plan, digest->buffers, reader, first, count, &buffer, error));
    for (int64_t row = 0; row < count; row += digest->group_rows)
        digest->sum +=
            hash_bytes((uint64_t)(first + row), buffer + row * plan->row_bytes,
                       (size_t)(smaller(digest->group_rows, count - row) * plan->row_bytes));
    return 0;
}

int digest_rows(const ColumnLoad *load, uint64_t *hash, starling_error *error)
{
    *hash = 0;
    if (!load->count)
        return 0;
    ReadPlan plan = read_plan(load);
    Digest digest = {.group_rows = larger(GROUP_BYTES / plan.row_bytes, 1)};
    plan.block_rows = round_up(plan.block_rows, digest.group_rows);
    digest.buffers = malloc(read_buffers_bytes(&plan));
    const int status =
        digest.buffers ? read_blocks(&plan, digest_block, &digest, error) : NO_MEMORY(error);
    free(digest.buffers);
    *hash = digest.sum;
    return status;
}

/* With its type and shape. A generated column has only those. */
static int digest_column(const Dataset *data, int index, Precision precision, uint64_t *hash,
                         starling_error *error)
{
    const Column *column = dataset_column(data, index);
    const int64_t rows = column->function ? 0 : dataset_rows(data);
    TRY(digest_rows(&(ColumnLoad){data, index, precision, .count = rows}, hash, error));
    *hash = hash_bytes(hash_step(*hash, column->element), column->shape,
                       (size_t)column->rank * sizeof *column->shape);
    if (column->function)
        *hash = hash_bytes(*hash, column->function, strlen(column->function));
    return 0;
}

int digest_table(const CostTable *table, Precision precision, uint64_t *hash, starling_error *error)
{
    TRY(dataset_prepare(table->data, &(int){0}, 1, error));
    const int status = digest_column(table->data, 0, precision, hash, error);
    dataset_release(table->data, 0);
    return status;
}

int digest_columns(Problem *problem, starling_error *error)
{
    const Layout *layout = &problem->layout;
    for (int i = 0; i < layout->column_count; i++)
        TRY(digest_column(problem->pool->rows, layout->columns[i], layout->precision,
                          &problem->digests.columns[i], error));
    return 0;
}
