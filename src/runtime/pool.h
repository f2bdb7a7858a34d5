/* Devices, a thread for each, and the data on them. A device is opened when a problem needs it. */
#ifndef STARLING_RUNTIME_POOL_H
#define STARLING_RUNTIME_POOL_H

#include "base/team.h"
#include "eval/plan.h"

typedef struct MemoryRules {
    int64_t limit; /* for each card; INT64_MAX for none */
    double wait_seconds;
    Placement placement;
} MemoryRules;

typedef struct Replica {
    Origin origin;
    bool is_taken, is_filled;
    uint64_t maker; /* of a generated column: the hash of the code that wrote it */
} Replica;

typedef struct Shelved {
    uint64_t key;
    int64_t bytes;
    void *memory;
    bool is_filled;
} Shelved;

/* The tables on a device, for whichever problems have brought them. */
typedef struct Shelf {
    Shelved items[3 * MOST_TABLES];
    int count;
} Shelf;

typedef struct Member {
    DeviceName name;
    Card card;      /* of a CPU, only the target */
    Device *device; /* NULL until it is needed */
    Arena data;
    Replica *columns; /* by dataset column. CPU devices share whole replicas */
    Shelf shelf;
    Holding holding;         /* of which only the rows hold for every problem */
    const char *filled_from; /* "host", a peer's name, or NULL */
    int ranks_on_card;       /* which share its memory equally */
    int64_t unforeseen;      /* what the driver counted on its card beyond the prediction */
    double seconds;          /* that the latest task took */
    starling_error error;
} Member;

/* Something that keeps memory on the devices, and must give it up when the data goes. */
typedef struct Tenant {
    struct Tenant *next;
    void (*leave)(void *context, int member); /* runs on each device's thread */
    void *context;
    bool is_settled;
} Tenant;

typedef struct Queues Queues;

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
    Queues *queues; /* of the caller's own tasks, or NULL */
    Member *members;
    int count;      /* of those that were asked for */
    bool has_spare; /* they may be left out, and a CPU follows them */
    Tenant *tenants;
    /* A cost was cut off inside the C library, whose locks its thread may still hold. So nothing
     * runs on the threads again, and nothing is given back. */
    bool is_wrecked;
    struct Pool *next_wreck;
    bool is_searching; /* so a progress function must not move the data */
    double open_seconds;
    Text warnings;                       /* a line each */
    starling_progress_function progress; /* hears of waits and loads; may be NULL */
    void *progress_context;
    bool progress_has_pool; /* and could post tasks, which a load cannot bear */
    Listener watcher;       /* hears what `progress` does not */
} Pool;

/* Takes over `wanted->rows`, even on failure, and copies its precision, memory, cluster and
 * has_spare. Opens no device, but checks that each exists. */
int pool_open(const Pool *wanted, const DeviceList *devices, Pool **pool, starling_error *error);
void pool_close(Pool *pool);

typedef int (*PoolTask)(void *context, int member, starling_error *error);

/* Runs the task on every member's thread, with its device entered if it is open, and times it. If
 * several fail, the error is that of the first. */
int pool_run(Pool *pool, PoolTask task, void *context, starling_error *error);

/* The same for a task that runs a cost, on devices that are open. Those that are still at work
 * after `deadline` seconds are interrupted, and their guards have the fault. */
int pool_run_within(Pool *pool, double deadline, PoolTask task, void *context,
                    starling_error *error);

/* As pool_run for giving things back: it runs even on a device that has failed. */
void pool_release(Pool *pool, void (*task)(void *context, int member), void *context);

/* Frees the data and sends the tenants away. The second also closes the devices. */
void pool_evict(Pool *pool);
void pool_vacate(Pool *pool);

/* Who is to hear of a load, or of a wait. */
Listener pool_listener(const Pool *pool, bool of_load);

/* Adds lines to the warnings, unless they are there. */
void pool_warn(Pool *pool, const char *lines);

/* Tells the caller of something that cannot wait for the result. Returns whether it asks to stop.
 */
bool pool_announce(const Pool *pool, const char *notice);

/* Sets `is_wrecked` and tells the caller, without allocating. */
void pool_wreck(Pool *pool);

static inline int pool_members(const Pool *pool)
{
    return pool->count + pool->has_spare;
}

#endif
