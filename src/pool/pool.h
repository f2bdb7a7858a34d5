/* Devices, a thread for each, and the data on them. */
#ifndef STARLING_POOL_POOL_H
#define STARLING_POOL_POOL_H

#include "base/team.h"
#include "device/arena.h"

typedef struct Member {
    Device *device;
    Arena data;
    void **columns; /* by dataset column: its replica, or NULL. CPU devices share one */
    double seconds; /* that the latest task took */
    starling_error error;
} Member;

typedef struct Pool {
    Dataset *rows; /* NULL for a job without them */
    Precision precision;
    Team *team;
    Member *members;
    int count;
    double open_seconds;
    Text warnings; /* a line each */
} Pool;

/* Takes over `rows`, even on failure. Unless the devices are `required`, one that cannot be opened
 * is left out with a warning, and if none is left the CPU stands in. */
int pool_open(const DeviceList *devices, bool required, Dataset *rows, Precision precision,
              Pool **pool, starling_error *error);
void pool_close(Pool *pool);

typedef int (*PoolTask)(void *context, int member, starling_error *error);

/* Runs the task on every device's thread, with the device entered, and times it. If several fail,
 * the error is that of the first. */
int pool_run(Pool *pool, PoolTask task, void *context, starling_error *error);

/* The same for giving things back: it runs even on a device that has failed. */
void pool_release(Pool *pool, void (*task)(void *context, int member), void *context);

/* Gives every device the listed columns, unless it has them. */
int pool_load(Pool *pool, const int *columns, int count, starling_error *error);

/* What a replica of a column takes. */
int64_t pool_replica_bytes(const Dataset *rows, int column, Precision precision);

#endif
