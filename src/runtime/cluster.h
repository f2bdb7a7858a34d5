/* Ranks that run the same search in step. A process on its own is a cluster of one. Every rank must
 * make the same calls in the same order.
 *
 * Every exchange starts with a header from each rank, which carries its status. A rank that fails
 * goes straight to cluster_agree, so the others hear of it in whichever exchange they have reached,
 * and all leave with the same error. */
#ifndef STARLING_RUNTIME_CLUSTER_H
#define STARLING_RUNTIME_CLUSTER_H

#include "base/text.h"

enum { MOST_RANKS = 512 };

typedef struct ExchangeHeader {
    int status, bytes;
    double value;
} ExchangeHeader;

typedef struct Cluster {
    starling_cluster link;
    bool has_failed;
    ExchangeHeader headers[MOST_RANKS]; /* of the latest exchange, by rank */
} Cluster;

static const starling_cluster ALONE = {.size = 1, .local_size = 1};

/* An all-gather of one number: afterwards `headers` has each rank's `value`. */
int cluster_tell(Cluster *cluster, double value, starling_error *error);

/* The same, and an all-gather of `bytes` from `mine` into `all`, in the order of the ranks. The
 * ranks' sizes may differ, and `mine` may be at its place in `all`. */
int cluster_gather(Cluster *cluster, double value, const void *mine, int64_t bytes, void *all,
                   starling_error *error);

/* Gives the other ranks, whose texts are empty, the `text` of rank 0. */
int cluster_broadcast(Cluster *cluster, Text *text, starling_error *error);

/* Replaces `*value` with its sum over the ranks. */
int cluster_sum(Cluster *cluster, double *value, starling_error *error);

/* Replaces `*holds` with whether it holds on any rank. */
int cluster_any(Cluster *cluster, bool *holds, starling_error *error);

/* Gives the first rank whose `hash` is not that of rank 0, or 0 if all agree. */
int cluster_find_odd(Cluster *cluster, uint64_t hash, int *rank, starling_error *error);

/* Call this at the end, or after a failure, with this rank's `status`, which `error` describes.
 * Returns the first failure of any rank. */
int cluster_agree(Cluster *cluster, int status, starling_error *error);

#endif
