/* A deployment is one cost's code and data on some of a pool's devices, the active ones.
 *
 * It knows nothing of how points are evaluated. The layer above keeps its own state for each active
 * device, and says through a DeviceWork what that state needs. memory/admission.h gets a deployment
 * onto its devices. */
#ifndef STARLING_RUNTIME_DEPLOYMENT_H
#define STARLING_RUNTIME_DEPLOYMENT_H

#include "runtime/faults.h"
#include "runtime/pool.h"

/* A deployment's part of one device. */
typedef struct ActiveDevice {
    Deployment *deployment;
    int index;        /* among the active devices */
    PoolDevice *home; /* the pool's record of the device */
    DevicePlan *plan;
    void *work; /* the state of the layer above, which sets it */

    Text *binary; /* shared with the devices that have the same target */
    Code *code;   /* NULL unless it is loaded */

    const struct ActiveDevice *first_alike; /* the first with its kind of processor */
    const struct ActiveDevice *source;      /* whose replica it copies or shares; else itself */
    Origin origins[STARLING_MOST_COLUMNS];  /* by field of Row */
    void *tables[MOST_TABLES];
} ActiveDevice;

typedef int (*DeviceTask)(ActiveDevice *active, void *context, starling_error *error);

/* What the layer above does on a device. All but the first run on the device's thread. */
typedef struct DeviceWork {
    WorkFootprint footprint;
    /* Takes the memory that `footprint` predicted for `active->plan`. The code is loaded. */
    DeviceTask allocate;
    /* Sets `active->plan->speed`, by timing the cost on the rows that the device has. */
    DeviceTask measure;
    /* Frees whatever `allocate` took, which may be nothing. */
    void (*release)(void *work);
} DeviceWork;

/* Devices of a pool, by their numbers. */
typedef struct DeviceNumbers {
    int numbers[MOST_DEVICES], count;
} DeviceNumbers;

struct Deployment {
    Pool *pool;
    PoolUser user;
    const DeviceWork *work; /* NULL if it only holds data */

    const Cost *cost;
    const Layout *layout; /* that of `generated` */
    GeneratedSource generated;
    uint64_t code_hash;
    bool refuses_islands;            /* the compiler has refused the cost with their kernels */
    Text binaries[MOST_DEVICES + 1]; /* by the pool's first device with each target */

    DeviceNumbers wanted; /* the active devices, and any that are left out for now */
    ActiveDevice *active;
    int count;
    Plan plan;

    Text missing;            /* names a column or table with a missing value; see data/missing.h */
    bool has_no_finite_cost; /* for certain, because of that */

    IterationTimes iterations;
    double compile_seconds, load_seconds;
    double watched_seconds; /* of the load under way; see data/loading.h */
};

/* Generates the source of `cost`, and makes all the pool's devices active, but touches none. It
 * borrows `cost` and `work`. Start from {0}, and close the deployment even if this fails. */
int deployment_open(Deployment *deployment, Pool *pool, const Cost *cost, const DeviceWork *work,
                    starling_error *error);

/* Gives back all but the data, which stays in the pool, and leaves the deployment as {0}. Does
 * nothing if the pool is poisoned. */
void deployment_close(Deployment *deployment);

/* Releases the code and the work on the active devices, and makes `devices` the active ones. They
 * stay so until the next admission, which starts from `wanted`. */
void deployment_activate(Deployment *deployment, const DeviceNumbers *devices);

/* Call this after a change of `generated`. The next admission compiles it anew. */
void deployment_forget_binaries(Deployment *deployment);

/* Compiles the source for each active device that has no binary yet. If it does not compile with
 * its islands, its derivatives or its rewritten term, those are dropped. */
int deployment_compile(Deployment *deployment, starling_error *error);

/* Where the pool's GPUs are optional, the CPU takes their place if the cost does not compile for
 * them. Every rank takes part. */
int deployment_prefer_what_compiles(Deployment *deployment, starling_error *error);

/* Opens the active devices that are closed, and loads their binaries anew. */
int deployment_load_code(Deployment *deployment, starling_error *error);

/* Runs `task` on each active device's thread, as pool_run does, without a deadline. */
int deployment_run(Deployment *deployment, DeviceTask task, void *context, starling_error *error);

/* The same for a task that runs the user's code. A crash or a hang in that becomes an error. */
int deployment_compute(Deployment *deployment, DeviceTask task, void *context,
                       starling_error *error);

/* The pool's rows; 0 if it has none. */
static inline int64_t deployment_rows(const Deployment *deployment)
{
    return deployment->pool->rows ? dataset_rows(deployment->pool->rows) : 0;
}

/* Whether the rows are sharded or streamed, so that no device can evaluate a point by itself. */
static inline bool deployment_is_spread(const Deployment *deployment)
{
    return deployment->plan.placement != PLACE_REPLICATE;
}

#endif
