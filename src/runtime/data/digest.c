#include "runtime/data/digest.h"

#include "base/clock.h"
#include "base/hash.h"
#include "runtime/data/loading.h"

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

/* Of all the rows, with the column's type and shape. A generated column has only those and the name
 * of its function. */
static int digest_column(ColumnLoad load, uint64_t *hash, starling_error *error)
{
    const Column *column = dataset_column(load.dataset, load.column);
    load.count = column->function ? 0 : dataset_rows(load.dataset);
    TRY(digest_rows(&load, hash, error));
    *hash = hash_bytes(hash_step(*hash, column->element), column->shape,
                       (size_t)column->rank * sizeof *column->shape);
    if (column->function)
        *hash = hash_bytes(*hash, column->function, strlen(column->function));
    return 0;
}

int digest_table(const CostTable *table, Precision precision, uint64_t *hash, starling_error *error)
{
    TRY(dataset_prepare(table->data, &(int){0}, 1, error));
    const int status =
        digest_column((ColumnLoad){table->data, .precision = precision}, hash, error);
    dataset_release(table->data, 0);
    return status;
}

static int digest_columns(LoadStep *step, starling_error *error)
{
    const Layout *layout = step->deployment->layout;
    for (int i = 0; i < layout->column_count; i++)
        TRY(digest_column((ColumnLoad){step->deployment->pool->rows, layout->columns[i],
                                       layout->precision, .meter = &step->meter},
                          (uint64_t *)step->context + i, error));
    return 0;
}

int digest_all(Deployment *deployment, Digests *digests, starling_error *error)
{
    const Layout *layout = deployment->layout;
    Dataset *rows = deployment->pool->rows;
    const double start = clock_seconds();
    const bool is_first_parse = rows && !dataset_is_counted(rows);
    deployment->watched_seconds = 0;
    TRY(loading_select(deployment, error));
    if (digests->are_known)
        return 0;
    for (int i = 0; i < layout->table_count; i++)
        TRY(digest_table(&deployment->cost->tables[i], layout->precision, &digests->tables[i],
                         error));
    int status = rows ? loading_prepare(deployment, error) : 0;
    LoadStep step = {deployment, digest_columns, .context = digests->columns,
                     .bytes = deployment_rows(deployment) * layout->row_bytes};
    if (rows && !status)
        status = loading_run(&step, error);
    /* Text that was first parsed for this stays parsed for the load that follows. */
    for (int i = 0; !is_first_parse && i < layout->column_count; i++)
        dataset_release(rows, layout->columns[i]);
    deployment->load_seconds += rows ? clock_seconds() - start : 0;
    digests->are_known = !status;
    return status;
}
