/* Ranks that run the same search in step. A process on its own is a cluster of one.
 *
 * Every exchange starts with a note from each rank, which carries its status. A rank that fails
 * goes straight to cluster_agree, so the others hear of it in whichever exchange they have reached,
 * and all leave with the same error. */
#ifndef STARLING_RUNTIME_CLUSTER_H
#define STARLING_RUNTIME_CLUSTER_H

#include "base/text.h"

enum { MOST_RANKS = 512 };

typedef struct Note {
    int status, bytes;
    double value;
} Note;

typedef struct Cluster {
    starling_cluster link;
    bool has_failed;
    Note notes[MOST_RANKS]; /* of the latest exchange, by rank */
} Cluster;

static const starling_cluster ALONE = {.size = 1, .local_size = 1};

/* Gives every rank each rank's `value`, in the notes. */
int cluster_tell(Cluster *cluster, double value, starling_error *error);

/* The same, and each rank's bytes in the order of ranks. `mine` may be at its place in `all`. */
int cluster_gather(Cluster *cluster, double value, const void *mine, int64_t bytes, void *all,
                   starling_error *error);

/* Gives the other ranks, whose texts are empty, that of rank 0. */
int cluster_broadcast(Cluster *cluster, Text *text, starling_error *error);

/* Replaces `*holds` with whether it holds on any rank. */
int cluster_any(Cluster *cluster, bool *holds, starling_error *error);

/* The first rank whose hash is not that of rank 0, or 0 if all agree. */
int cluster_find_odd(Cluster *cluster, uint64_t hash, int *rank, starling_error *error);

/* Returns the first failure of any rank. `error` describes `status` on entry. */
int cluster_agree(Cluster *cluster, int status, starling_error *error);

#endif
