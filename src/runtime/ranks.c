#include "runtime/ranks.h"

#include "base/hash.h"
#include "runtime/data/digest.h"

#include <stdlib.h>

int ranks_compare_costs(const Deployment *deployment, starling_error *error)
{
    Cluster *cluster = deployment->pool->cluster;
    int rank = 0;
    TRY(cluster_find_odd(cluster, deployment->code_hash, &rank, error));
    if (rank)
        return BAD_INPUT(error, "rank %d has another cost, or columns of other types, than rank 0",
                         rank);
    TRY(cluster_find_odd(cluster, hash_step(1, (uint64_t)deployment_rows(deployment)), &rank,
                         error));
    return rank ? BAD_INPUT(error, "rank %d has another number of rows than rank 0", rank) : 0;
}

/* Each rank reads its own rows and those of the next, so none reads all of a sharded dataset. */
static int compare_column(const Deployment *deployment, int column, const ShardRows *spans,
                          starling_error *error)
{
    const Pool *pool = deployment->pool;
    const int own = pool->cluster->link.rank, size = pool->cluster->link.size;
    struct {
        uint64_t own, next;
    } mine = {0}, all[MOST_RANKS] = {0};
    ColumnLoad load = {pool->rows, column, pool->precision, spans[own].first,
                       .count = spans[own].end - spans[own].first};
    TRY(digest_rows(&load, &mine.own, error));
    mine.next = mine.own;
    load.first = spans[(own + 1) % size].first;
    load.count = spans[(own + 1) % size].end - load.first;
    if (deployment->plan.row_cluster)
        TRY(digest_rows(&load, &mine.next, error));
    TRY(cluster_gather(pool->cluster, 0, &mine, sizeof mine, all, error));
    for (int rank = 0; rank < size; rank++)
        if (all[rank].next != all[(rank + 1) % size].own)
            return BAD_INPUT(error, "ranks %d and %d have different data in \"%s\"", rank,
                             (rank + 1) % size, dataset_column(pool->rows, column)->name);
    return 0;
}

int ranks_compare_data(const Deployment *deployment, Text *warnings, starling_error *error)
{
    const Pool *pool = deployment->pool;
    const Layout *layout = deployment->layout;
    const Target target = deployment->active[0].home->card.target;
    int rank = 0;
    TRY(cluster_find_odd(pool->cluster,
                         hash_step(target.processor + 1, (uint64_t)target.architecture << 8), &rank,
                         error));
    if (rank)
        text_format(
            warnings,
            "ranks 0 and %d have unlike devices, so the result's last bits may vary between runs\n",
            rank);
    for (int i = 0; i < layout->table_count; i++) {
        const CostTable *table = &deployment->cost->tables[i];
        uint64_t hash = 0;
        TRY(digest_table(table, pool->precision, &hash, error));
        TRY(cluster_find_odd(pool->cluster, hash, &rank, error));
        if (rank)
            return BAD_INPUT(error, "ranks 0 and %d have different data in tables.%s", rank,
                             table->name);
    }
    if (!places_rows(layout))
        return 0;
    ShardRows spans[MOST_RANKS] = {0};
    ShardRows own = shard_rows(&deployment->plan.devices[0].shard);
    own.end = shard_rows(&deployment->plan.devices[deployment->count - 1].shard).end;
    TRY(cluster_gather(pool->cluster, 0, &own, sizeof own, spans, error));
    TRY(dataset_prepare(pool->rows, layout->columns, layout->column_count, error));
    for (int i = 0; i < layout->column_count; i++)
        if (!dataset_column(pool->rows, layout->columns[i])->function)
            TRY(compare_column(deployment, layout->columns[i], spans, error));
    return 0;
}

int ranks_count_sharers(Pool *pool, starling_error *error)
{
    uint64_t own[MOST_DEVICES] = {0};
    uint64_t(*all)[MOST_DEVICES] = calloc((size_t)pool->cluster->link.size, sizeof own);
    if (!all)
        return NO_MEMORY(error);
    for (int i = 0; i < pool->count; i++)
        own[i] = pool->devices[i].card.identity;
    const int status = cluster_gather(pool->cluster, 0, own, sizeof own, all, error);
    for (int i = 0; i < pool->count; i++) {
        pool->devices[i].ranks_on_card = 0;
        for (int rank = 0; rank < pool->cluster->link.size; rank++) {
            bool is_there = false;
            for (int other = 0; other < MOST_DEVICES; other++)
                is_there |= all[rank][other] == own[i];
            pool->devices[i].ranks_on_card += is_there;
        }
    }
    free(all);
    return status;
}
