/* The caller's own tasks on the devices' threads. Between the pool's own rounds each thread serves
 * a queue, and a round begins only when the queues are empty. */
#ifndef STARLING_RUNTIME_QUEUES_H
#define STARLING_RUNTIME_QUEUES_H

#include "runtime/pool.h"

typedef struct QueuedTask {
    int number;         /* of a device of the pool that is open */
    starling_task task; /* NULL only waits for the device */
    void *context;
} QueuedTask;

/* Queues a task and returns at once, unless its thread's queue is full. Once a task has failed,
 * that device's later ones are skipped until queues_wait has reported it. */
int queues_post(Pool *pool, QueuedTask queued, starling_error *error);

/* Waits for the tasks and the stream of device `number`, or with -1 for those of all devices. */
int queues_wait(Pool *pool, int number, starling_error *error);

/* Lets the queued tasks finish, and frees the threads for a round. */
void queues_pause(Pool *pool);

#endif
