#include "runtime/cluster.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

enum { BROADCAST_BYTES = 1 << 20 };

static int transport(Cluster *cluster, const void *mine, void *all, const int *sizes,
                     starling_error *error)
{
    const starling_cluster *link = &cluster->link;
    char *place = all;
    for (int rank = 0; rank < link->rank; rank++)
        place += sizes[rank];
    if (sizes[link->rank] && place != mine)
        memcpy(place, mine, (size_t)sizes[link->rank]);
    if (link->size == 1 || !link->gather(all, sizes, link->context))
        return 0;
    cluster->has_failed = true;
    return FAIL(error, STARLING_DEVICE_FAILED, "the ranks have lost touch");
}

/* The rank is named unless all have failed, as they do on a bad job. */
static int share_failure(Cluster *cluster, int culprit, int failures, starling_error *error)
{
    int sizes[MOST_RANKS] = {0};
    sizes[culprit] = sizeof *error;
    TRY(transport(cluster, error, error, sizes, error));
    cluster->has_failed = true;
    error->status = cluster->headers[culprit].status;
    return failures < cluster->link.size ? error_prefix(error, "rank %d: ", culprit)
                                         : error->status;
}

static int exchange(Cluster *cluster, ExchangeHeader mine, starling_error *error)
{
    int sizes[MOST_RANKS], culprit = 0, failures = 0;
    sizes[cluster->link.rank] = sizeof mine;
    for (int rank = 0; rank < cluster->link.size; rank++)
        sizes[rank] = sizeof mine;
    TRY(transport(cluster, &mine, cluster->headers, sizes, error));
    for (int rank = cluster->link.size - 1; rank >= 0; rank--)
        if (cluster->headers[rank].status)
            culprit = rank, failures++;
    return failures ? share_failure(cluster, culprit, failures, error) : 0;
}

int cluster_tell(Cluster *cluster, double value, starling_error *error)
{
    return exchange(cluster, (ExchangeHeader){.value = value}, error);
}

int cluster_gather(Cluster *cluster, double value, const void *mine, int64_t bytes, void *all,
                   starling_error *error)
{
    TRY(exchange(cluster, (ExchangeHeader){0, bytes > INT32_MAX ? INT32_MAX : (int)bytes, value},
                 error));
    int sizes[MOST_RANKS] = {0};
    int64_t total = 0;
    for (int rank = 0; rank < cluster->link.size; rank++)
        total += sizes[rank] = cluster->headers[rank].bytes;
    if (total >= INT32_MAX)
        return BAD_INPUT(error, "the ranks can exchange at most 2 GiB at once; lower swarm.size");
    return transport(cluster, mine, all, sizes, error);
}

int cluster_broadcast(Cluster *cluster, Text *text, starling_error *error)
{
    const bool is_first = cluster->link.rank == 0;
    TRY(cluster_tell(cluster, (double)text->length, error));
    const int64_t length = cluster->link.size > 1 ? (int64_t)cluster->headers[0].value : 0;
    char *part = length ? malloc(BROADCAST_BYTES) : NULL;
    int status = length && !part ? NO_MEMORY(error) : 0;
    for (int64_t at = 0; !status && at < length; at += BROADCAST_BYTES) {
        const int64_t bytes = smaller(length - at, BROADCAST_BYTES);
        status = cluster_gather(cluster, 0, is_first ? text->data + at : part, is_first ? bytes : 0,
                                part, error);
        if (!status && !is_first)
            text_add_bytes(text, part, (size_t)bytes);
    }
    free(part);
    return status ? status : text_status(text, error);
}

int cluster_sum(Cluster *cluster, double *value, starling_error *error)
{
    TRY(cluster_tell(cluster, *value, error));
    *value = 0;
    for (int rank = 0; rank < cluster->link.size; rank++)
        *value += cluster->headers[rank].value;
    return 0;
}

int cluster_any(Cluster *cluster, bool *holds, starling_error *error)
{
    double count = *holds;
    TRY(cluster_sum(cluster, &count, error));
    *holds = count > 0;
    return 0;
}

int cluster_find_odd(Cluster *cluster, uint64_t hash, int *rank, starling_error *error)
{
    TRY(cluster_tell(cluster, (double)(hash >> 11), error));
    *rank = 0;
    for (int other = cluster->link.size - 1; other; other--)
        *rank = cluster->headers[other].value != cluster->headers[0].value ? other : *rank;
    return 0;
}

int cluster_agree(Cluster *cluster, int status, starling_error *error)
{
    if (cluster->link.size == 1 || cluster->has_failed)
        return status;
    return exchange(cluster, (ExchangeHeader){.status = status}, error);
}
