#include "backend/readers.h"

#include "base/team.h"

#include <pthread.h>

/* Large enough for the bus, and small enough that pinning one for each reader is quick. */
enum { BLOCK_BYTES = 2 << 20, BLOCKS_A_READER = 4 };

typedef struct BlockReads {
    const ReadPlan *plan;
    BlockTask task;
    void *context;
    pthread_mutex_t lock;
    atomic_int_fast64_t failed_block;
    starling_error *error;

} BlockReads;

int read_stopped(starling_error *error)
{
    return FAIL(error, STARLING_NO_RESOURCE, "stopped while loading the data");
}

ReadPlan read_plan(const ColumnLoad *load)
{
    ReadPlan plan = {load, .row_bytes = column_row_bytes(
                               dataset_column(load->dataset, load->column), load->precision)};
    plan.block_rows = smaller(larger(BLOCK_BYTES / plan.row_bytes, 1), load->count);
    int64_t wanted = divide_up(load->count, plan.block_rows * BLOCKS_A_READER);
    int64_t affordable = larger(4 * MOST_READERS * (int64_t)BLOCK_BYTES / plan.row_bytes, 1);
    plan.readers =
        (int)smaller(smaller(wanted, affordable), smaller(team_default_threads(), MOST_READERS));
    return plan;
}

size_t read_buffers_bytes(const ReadPlan *plan)
{
    return (size_t)(plan->readers * plan->block_rows * plan->row_bytes);
}

int read_buffered(const ReadPlan *plan, char *buffers, int reader, int64_t first, int64_t count,
                  char **block, starling_error *error)
{
    const ColumnLoad *load = plan->load;
    *block = buffers + reader * plan->block_rows * plan->row_bytes;
    return dataset_read(load->dataset, load->column, load->precision, first, count, *block, error);
}

static int read_metered(const BlockReads *reads, int64_t block, int reader, starling_error *error)
{
    const ReadPlan *plan = reads->plan;
    ReadMeter *meter = plan->load->meter;
    const int64_t first = block * plan->block_rows;
    const int64_t count = smaller(plan->block_rows, plan->load->count - first);
    if (meter && meter->is_stopped)
        return read_stopped(error);
    TRY(reads->task(plan, reads->context, reader, plan->load->first + first, count, error));
    if (meter)
        meter->bytes += count * plan->row_bytes;
    return 0;
}

static void read_block(void *context, int64_t block, int reader)
{
    BlockReads *reads = context;
    starling_error error;
    if (block > atomic_load(&reads->failed_block) || !read_metered(reads, block, reader, &error))
        return;
    pthread_mutex_lock(&reads->lock);
    if (block < atomic_load(&reads->failed_block)) {
        atomic_store(&reads->failed_block, block);
        *reads->error = error;
    }
    pthread_mutex_unlock(&reads->lock);
}

int read_blocks(const ReadPlan *plan, BlockTask task, void *context, starling_error *error)
{
    BlockReads reads = {plan, task, context, PTHREAD_MUTEX_INITIALIZER, INT64_MAX, error};
    Team *team = NULL;
    TRY(team_open(plan->readers - 1, &team, error));
    team_run_shared(team, divide_up(plan->load->count, plan->block_rows), read_block, &reads);
    team_close(team);
    return reads.failed_block == INT64_MAX ? 0 : error->status;
}

static int read_to_host(const ReadPlan *plan, void *context, int reader, int64_t first,
                        int64_t count, starling_error *error)
{
    (void)context, (void)reader;
    const ColumnLoad *load = plan->load;
    return dataset_read(load->dataset, load->column, load->precision, first, count,
                        load->origin + first * plan->row_bytes, error);
}

int read_column(const ColumnLoad *load, starling_error *error)
{
    ReadPlan plan = read_plan(load);
    if (!dataset_is_read_whole(load->dataset, load->column))
        return read_blocks(&plan, read_to_host, NULL, error);
    TRY(dataset_move(load->dataset, load->column, load->precision, load->first, load->count,
                     load->origin + load->first * plan.row_bytes, error));
    if (load->meter)
        load->meter->bytes += load->count * plan.row_bytes;
    return 0;
}
