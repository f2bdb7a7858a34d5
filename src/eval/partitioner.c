#include "eval/partitioner.h"

#include "base/clock.h"

void partitioner_start(Partitioner *partitioner, Cluster *cluster, int count)
{
    memset(partitioner, 0, sizeof *partitioner);
    partitioner->cluster = cluster;
    partitioner->count = count;
    Balancers *balancers = &partitioner->balancers;
    /* Only points fill warps and vectors, and so run faster in round numbers. */
    for (int kind = 0; kind < WORK_KINDS; kind++) {
        balancer_start(&balancers->devices[kind], count, kind != WORK_POINTS);
        if (kind != WORK_BANDS)
            balancer_start(&balancers->ranks[kind], cluster->link.size, kind != WORK_POINTS);
    }
}

Range partition_ranks(Partitioner *partitioner, WorkKind kind, int64_t count)
{
    Balancer *balancer = partitioner->by_rank = &partitioner->balancers.ranks[kind];
    balancer_split(balancer, count);
    Range own = {0};
    for (int rank = 0; rank <= partitioner->cluster->link.rank; rank++)
        own = (Range){own.first + own.count, balancer->shares[rank]};
    partitioner->start = clock_seconds();
    return partitioner->own = own;
}

void partition_devices(Partitioner *partitioner, WorkKind kind, Range range)
{
    Balancer *balancer = partitioner->by_device = &partitioner->balancers.devices[kind];
    balancer_split(balancer, range.count);
    for (int i = 0; i < partitioner->count; range.first += balancer->shares[i++])
        partitioner->parts[i] = (Range){range.first, balancer->shares[i]};
}

void partition_record(Partitioner *partitioner, int64_t repeats)
{
    double *seconds = partitioner->seconds;
    for (int i = 0; i < partitioner->count; i++) {
        partitioner->usage[i].busy_seconds += partitioner->parts[i].count ? seconds[i] : 0;
        seconds[i] /= (double)repeats;
    }
    if (partitioner->by_device)
        balancer_record(partitioner->by_device, seconds);
    partitioner->by_device = NULL;
    memset(seconds, 0, partitioner->count * sizeof *seconds);
}

int partition_gather(Partitioner *partitioner, void *outputs, int64_t item_bytes,
                     starling_error *error)
{
    Cluster *cluster = partitioner->cluster;
    if (cluster->link.size == 1)
        return 0;
    TRY(cluster_gather(cluster, clock_seconds() - partitioner->start,
                       (char *)outputs + partitioner->own.first * item_bytes,
                       partitioner->own.count * item_bytes, outputs, error));
    double seconds[MOST_RANKS];
    for (int rank = 0; rank < cluster->link.size; rank++)
        seconds[rank] = cluster->headers[rank].value;
    if (partitioner->by_rank)
        balancer_record(partitioner->by_rank, seconds);
    partitioner->by_rank = NULL;
    return 0;
}
