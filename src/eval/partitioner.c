#include "eval/partitioner.h"

#include "base/clock.h"

#include <math.h>

/* A few round trips to a GPU. */
static const double LEAST_DIVIDED_SECONDS = 150e-6;
static const double QUICK_SECONDS = 1e-3;

void partitioner_start(Partitioner *partitioner, Cluster *cluster, int count)
{
    memset(partitioner, 0, sizeof *partitioner);
    partitioner->cluster = cluster;
    partitioner->count = count;
    Balancers *balancers = &partitioner->balancers;
    /* Only points fill warps and vectors, and so run faster in round numbers. */
    for (int kind = 0; kind < WORK_KINDS; kind++) {
        const bool is_on_subset = kind >= WORK_SMALL_POINTS && kind < WORK_BANDS;
        balancer_start(&balancers->devices[kind], count, kind != WORK_POINTS);
        balancers->devices[kind].least_seconds = is_on_subset ? LEAST_DIVIDED_SECONDS : 0;
        if (kind == WORK_BANDS)
            continue;
        balancer_start(&balancers->ranks[kind], cluster->link.size, kind != WORK_POINTS);
        balancers->ranks[kind].least_seconds = balancers->devices[kind].least_seconds;
    }
}

void partitioner_keep_quick_points_whole(Partitioner *partitioner)
{
    Balancers *balancers = &partitioner->balancers;
    for (int kind = WORK_POINTS; kind <= WORK_GRADIENTS; kind++)
        balancers->devices[kind].least_seconds = balancers->ranks[kind].least_seconds =
            QUICK_SECONDS;
}

/* Returns the balancer if it awaits the batch's times. */
static Balancer *split(const Partitioner *partitioner, Balancer *balancer, int64_t count,
                       int64_t *shares)
{
    if (partitioner->is_untimed) {
        balancer_guess(balancer, count, shares);
        return NULL;
    }
    balancer_split(balancer, count);
    memcpy(shares, balancer->shares, balancer->devices * sizeof *shares);
    return balancer;
}

Range partition_ranks(Partitioner *partitioner, WorkKind kind, int64_t count)
{
    int64_t shares[MOST_RANKS];
    partitioner->by_rank = split(partitioner, &partitioner->balancers.ranks[kind], count, shares);
    Range own = {0};
    for (int rank = 0; rank <= partitioner->cluster->link.rank; rank++)
        own = (Range){own.first + own.count, shares[rank]};
    partitioner->start = clock_seconds();
    return partitioner->own = own;
}

void partition_devices(Partitioner *partitioner, WorkKind kind, Range range)
{
    int64_t shares[MOST_DEVICES];
    partitioner->by_device =
        split(partitioner, &partitioner->balancers.devices[kind], range.count, shares);
    for (int i = 0; i < partitioner->count; range.first += shares[i++])
        partitioner->parts[i] = (Range){range.first, shares[i]};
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

int partition_end_turns(Partitioner *partitioner, void *outputs, int64_t item_bytes,
                        starling_error *error)
{
    double seconds = 0;
    for (int i = 0; i < partitioner->count; i++)
        seconds = fmax(seconds, partitioner->seconds[i]);
    partition_record(partitioner, 1);
    partitioner->start = clock_seconds() - seconds;
    return partition_gather(partitioner, outputs, item_bytes, error);
}
