/* Decides where the rows go, and predicts each card's memory. It touches no device. */
#ifndef STARLING_EVAL_PLAN_H
#define STARLING_EVAL_PLAN_H

#include "eval/program_memory.h"
#include "runtime/cluster.h"

typedef enum Placement { PLACE_AUTO, PLACE_REPLICATE, PLACE_SHARD, PLACE_STREAM } Placement;

extern const char *const PLACEMENT_NAMES[];

/* One device's part. Devices on one card have the same `allowed` and `taken`. */
typedef struct Berth {
    /* Given. */
    const DeviceName *name;
    const Card *card;
    int64_t stack_bytes;    /* of a thread of its kernels */
    int64_t allowed, taken; /* on its card: the most, and what is there for other purposes */
    const char *allowed_by; /* such as "memory.limit allows" */
    double speed;

    /* Found. */
    Holding holding;
    int64_t allowance;
    Footprint data, work;
} Berth;

typedef struct Plan {
    const Cost *cost;
    const Layout *layout;
    int64_t rows;
    Workload workload;
    Cluster *cluster;
    Placement wanted, placement;
    Berth berths[MOST_DEVICES];
    int count;
} Plan;

/* Every rank takes part. It gives the best plan that it can, even one that does not fit. */
int plan_make(Plan *plan, starling_error *error);

/* What the driver will count for the process on a berth's card. */
typedef struct CardNeed {
    int64_t context, local, data, work, other, total;
} CardNeed;

CardNeed plan_card_need(const Plan *plan, int berth);

/* Fails, with what is needed and what is allowed, if the plan does not fit a berth's card. */
int plan_check_berth(const Plan *plan, int berth, starling_error *error);

/* The same for all berths. */
int plan_check(const Plan *plan, starling_error *error);

/* Whether the berths' work on a point is large beside so many exchanges of its bands' sums. */
bool plan_pays_for_exchanges(const Plan *plan, int exchanges);

Footprint table_footprint(const Layout *layout, int table);

/* Whether a field of Row is the first to use its column. */
bool is_first_use(const Layout *layout, int field);

#endif
