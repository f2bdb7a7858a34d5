/* Divides work across the ranks, and a rank's part across its devices, by their measured times. It
 * serves every kind of work, keeps the devices' usage, and touches no device.
 *
 * The calls for one batch are partition_ranks, partition_devices, the work itself, partition_record
 * and partition_gather. Work that is not divided across ranks leaves out the first and the last. */
#ifndef STARLING_EVAL_PARTITIONER_H
#define STARLING_EVAL_PARTITIONER_H

#include "backend/device_name.h"
#include "eval/range.h"
#include "runtime/balancer.h"

/* What is divided. Each kind has its own speeds. A resident swarm's particles are points. */
typedef enum WorkKind {
    WORK_POINTS,
    WORK_JACOBIANS,
    WORK_GRADIENTS,
    WORK_PROBLEMS, /* of `each` */
    WORK_SWARM_ISLANDS,
    WORK_HOP_ISLANDS,
    WORK_SMALL_POINTS, /* these four are on subsets of the rows, and may be too quick to divide */
    WORK_SMALL_DERIVATIVES,
    WORK_LARGE_POINTS,
    WORK_LARGE_DERIVATIVES,
    WORK_BANDS,
    WORK_KINDS
} WorkKind;

/* What a device has done since a search began. */
typedef struct Usage {
    int64_t evaluations;
    double busy_seconds;
    double rows_read; /* summed over the points evaluated */
} Usage;

/* Bands are never divided across ranks by time. */
typedef struct Balancers {
    Balancer devices[WORK_KINDS], ranks[WORK_BANDS];
} Balancers;

typedef struct Partitioner {
    Cluster *cluster;
    int count; /* of this rank's devices */
    Balancers balancers;
    bool is_untimed; /* the batches are unlike the usual ones, and must not move the split */

    /* Of the batch under way. Each balancer is NULL unless it awaits the batch's times. */
    Balancer *by_rank, *by_device;
    Range own;    /* this rank's part */
    double start; /* when it got that */

    /* By device. */
    Range parts[MOST_DEVICES];
    double seconds[MOST_DEVICES]; /* spent on those so far, which the caller adds to */
    int64_t shares[MOST_DEVICES]; /* to show: the latest points, or the bands of spread rows */
    Usage usage[MOST_DEVICES];
} Partitioner;

/* Forgets all times and usage, and prepares for `count` devices on this rank of `cluster`. */
void partitioner_start(Partitioner *partitioner, Cluster *cluster, int count);

/* From now on one device takes each batch of points or derivatives, as long as that is quick. It
 * suits batches that are too small to fill a GPU. */
void partitioner_keep_quick_points_whole(Partitioner *partitioner);

/* Divides `count` items across the ranks, and returns this rank's. All ranks divide them alike. */
Range partition_ranks(Partitioner *partitioner, WorkKind kind, int64_t count);

/* Divides `range` into `parts`, which follow each other in the order of the devices. */
void partition_devices(Partitioner *partitioner, WorkKind kind, Range range);

/* Call this when the devices are done with `parts`, even ones that the caller set itself. It moves
 * `seconds` to the usage and the balancer. Each item was worked on `repeats` times. */
void partition_record(Partitioner *partitioner, int64_t repeats);

/* Completes `outputs`, an array with `item_bytes` for each item, in which each rank has written its
 * own items. Call it for each such array. The first call also records the ranks' times. */
int partition_gather(Partitioner *partitioner, void *outputs, int64_t item_bytes,
                     starling_error *error);

/* Both of those, for work that the devices have done in turns. A rank's time is then that of its
 * slowest device, without its waits for the other ranks. */
int partition_end_turns(Partitioner *partitioner, void *outputs, int64_t item_bytes,
                        starling_error *error);

#endif
