/* Devices, a thread for each, and the data on them. A device is opened when it is first needed, and
 * its data stays for later problems while there is room. One thread at a time may use a pool. */
#ifndef STARLING_RUNTIME_POOL_H
#define STARLING_RUNTIME_POOL_H

#include "backend/arena.h"
#include "base/team.h"
#include "runtime/memory/plan.h"

/* A job's `memory`. */
typedef struct MemoryRules {
    int64_t limit; /* for each card; INT64_MAX for none */
    double wait_seconds;
    Placement placement;
} MemoryRules;

/* A device's rows of one column. */
typedef struct DeviceColumn {
    Origin origin;
    bool is_allocated, is_filled;
    uint64_t generator; /* of a generated column: the hash of the code that wrote it */
} DeviceColumn;

/* A device's copy of a table, for any problem that names the same source. */
typedef struct DeviceTable {
    uint64_t key; /* CostTable's */
    int64_t bytes;
    void *memory;
    bool is_filled;
} DeviceTable;

/* One of a pool's devices, open or not. Its place in the pool is its number. */
typedef struct PoolDevice {
    DeviceName name;
    Card card;      /* of a CPU, only the target */
    Device *device; /* NULL until it is needed */

    Arena data;
    DeviceColumn *columns; /* by dataset column. CPU devices share whole replicas */
    DeviceTable tables[3 * MOST_TABLES];
    int table_count;
    Shard shard;             /* its rows are every problem's, but its view is the latest one's */
    const char *filled_from; /* "host", a peer's name, or NULL */

    int ranks_on_card;    /* which share its memory equally */
    int64_t unforeseen;   /* what the driver counted on its card beyond the prediction */
    double seconds;       /* that the latest task took */
    starling_error error; /* of the latest task */
} PoolDevice;

/* Gives back what `context` has on device `number`. It runs on that device's thread. */
typedef void (*ReleaseTask)(void *context, int number);

/* Something that keeps memory on the devices, and must give it up when the data is evicted. */
typedef struct PoolUser {
    struct PoolUser *next;
    ReleaseTask release;
    void *context;
    bool is_ready; /* it has all that it needs on the devices; an eviction clears this */
} PoolUser;

typedef struct Listener {
    starling_progress_function function; /* may be NULL */
    void *context;
} Listener;

typedef struct Pool {
    Dataset *rows; /* NULL for a job without them */
    Precision precision;
    MemoryRules memory;
    Cluster *cluster;
    Team *team;
    struct Queues *queues; /* of the caller's own tasks, or NULL */
    PoolDevice *devices;
    int count;         /* of those that were asked for */
    bool has_fallback; /* the job named none, so full ones may be left out; a CPU follows them */
    bool are_gpus_optional; /* as in DeviceList */
    PoolUser *users;
    /* A cost was cut off inside the C library, whose locks its thread may still hold. So nothing
     * runs on the threads again, and nothing is given back. */
    bool is_poisoned;
    struct Pool *next_poisoned;
    bool is_searching; /* so a progress function must not move the data */
    double open_seconds;
    Text warnings;          /* a line each */
    Listener listener;      /* the search's, which hears of waits and loads */
    bool progress_has_pool; /* that one could queue tasks, so it must not be called in a load */
    Listener watcher;       /* hears what `listener` does not */
} Pool;

/* Opens a pool of the devices in `names`. It checks that each exists, but opens none. Takes over
 * `wanted->rows`, even on failure, and copies its precision, memory, cluster and has_fallback. */
int pool_open(const Pool *wanted, const DeviceList *names, Pool **pool, starling_error *error);

/* Gives everything back. The pool's users have been freed. */
void pool_close(Pool *pool);

/* The length of `devices`, with any fallback. */
static inline int pool_size(const Pool *pool)
{
    return pool->count + pool->has_fallback;
}

typedef int (*PoolTask)(void *context, int number, starling_error *error);

/* Runs `task` on every device's thread, with the device entered if it is open, and times it. If
 * several fail, the error is that of the first. Devices that are still at work after `deadline`
 * seconds, which may be infinite, are interrupted, and their guards have the fault. */
int pool_run(Pool *pool, double deadline, PoolTask task, void *context, starling_error *error);

/* The same for giving things back: `task` runs even on a device that has failed. */
void pool_release(Pool *pool, ReleaseTask task, void *context);

/* Frees the data, and has every user release its memory. The devices stay open. */
void pool_evict(Pool *pool);

/* Evicts, and then closes the devices, which gives back their contexts too. */
void pool_close_devices(Pool *pool);

/* Who is to hear of a load, or with `of_load` false of a wait. */
Listener pool_listener(const Pool *pool, bool of_load);

/* Gives the caller a notice that cannot wait for the result. Returns whether it asks to stop. It
 * allocates nothing, so it is safe in a poisoned pool. */
bool pool_announce(const Pool *pool, const char *notice);

#endif
