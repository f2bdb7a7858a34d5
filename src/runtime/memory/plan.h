/* The planner. It decides where the rows go, and predicts each card's memory. It touches no device,
 * so `starling check` and a real run get their figures from the same code.
 *
 * The rows are replicated if they fit on every device beside a useful batch. Otherwise they are
 * sharded by the devices' speed and room, and what still does not fit is streamed. */
#ifndef STARLING_RUNTIME_MEMORY_PLAN_H
#define STARLING_RUNTIME_MEMORY_PLAN_H

#include "backend/gpu.h"
#include "runtime/cluster.h"
#include "runtime/data/shard.h"

/* In the order of PLACEMENT_NAMES. */
typedef enum Placement { PLACE_AUTO, PLACE_REPLICATE, PLACE_SHARD, PLACE_STREAM } Placement;

extern const char *const PLACEMENT_NAMES[];

/* How the problems of `each` are to be searched. All zeros for any other workload. */
typedef struct EachSettings {
    int effort; /* this and the next two as in EachPlan */
    double target;
    int64_t most_evaluations;
    uint64_t seed;
    const double *starts; /* points, one after another */
    int start_count;
    double equality_tolerance;           /* 0 for the precision's own */
    const struct EachProblems *problems; /* set by the layer above, for its own use */
} EachSettings;

/* What the devices are about to be used for. */
typedef struct Workload {
    int64_t count;          /* the most points in a request */
    bool is_resident;       /* a swarm of `count` that lives on the devices, and not requests */
    bool wants_derivatives; /* exact ones, if the cost can have them */
    int64_t subsets_from;   /* it wants subsets if there are so many rows; 0 for never */
    int pso_runs;           /* if not 0, the resident swarm is so many runs of configurable PSO */
    bool wants_islands;
    IslandLayout islands; /* set by the layer above if it wants them, and has GPUs for them */
    EachSettings each;
} Workload;

typedef struct Footprint {
    int64_t bytes, reserved; /* as asked for, and as a GPU's driver rounds them */
} Footprint;

/* One device's memory plan. Devices on one card have the same `allowed` and `taken`. */
typedef struct DevicePlan {
    /* Given to plan_make. */
    const DeviceName *name;
    const Card *card;
    int64_t stack_bytes;    /* of a thread of its kernels */
    int64_t allowed, taken; /* on its card: the most, and what is there for other purposes */
    const char *allowed_by; /* for messages, such as "memory.limit allows" */
    double speed;           /* relative to the other devices */

    /* Found by it. */
    Shard shard;
    int64_t scratch_limit; /* for the buffers that grow with a batch */
    int64_t subset_limit;  /* subsets of the rows that take more are kept in the host's memory */
    Footprint data, work;
} DevicePlan;

/* Predicts what evaluating `workload` takes on a device besides the data, from the `shard` and the
 * `scratch_limit` of `device`. The layer above supplies it. */
typedef Footprint (*WorkFootprint)(const Cost *cost, const Layout *layout, const DevicePlan *device,
                                   Workload workload);

typedef struct Plan {
    const Cost *cost;
    const Layout *layout;
    int64_t rows;
    Workload workload;
    WorkFootprint footprint; /* NULL if the devices only hold data */
    Cluster *cluster;
    Placement wanted;
    DevicePlan devices[MOST_DEVICES];
    int count;

    /* Found by plan_make. */
    Placement placement;
    Cluster
        *row_cluster; /* the cluster, if its ranks share the rows; NULL if this one has them all */
} Plan;

/* Completes a plan whose given fields are set. It gives the best that it can, even one that does
 * not fit, so call plan_check next. A workload of configurable PSO that does not fit becomes one of
 * requests. Every rank takes part. */
int plan_make(Plan *plan, starling_error *error);

/* Fails, with what is needed and what is allowed, if the card of device `index` is too small. */
int plan_check_device(const Plan *plan, int index, starling_error *error);

/* The same for all the devices. */
int plan_check(const Plan *plan, starling_error *error);

typedef struct CardNeed {
    int64_t context, local, data, work, other, total;
} CardNeed;

/* What the driver will count for this process on the card of device `index`. */
CardNeed plan_card_need(const Plan *plan, int index);

/* Whether a device's work on one point is large beside so many exchanges of its bands' sums. */
bool plan_pays_for_exchanges(const Plan *plan, int exchanges);

/* Whether no earlier field of Row has the same column as `field`. */
bool is_first_use(const Layout *layout, int field);

#endif
