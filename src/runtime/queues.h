/* The caller's own tasks on the devices' threads. Between the pool's own rounds each thread serves
 * a queue, and a round begins only when the queues are empty. */
#ifndef STARLING_RUNTIME_QUEUES_H
#define STARLING_RUNTIME_QUEUES_H

#include "runtime/pool.h"

typedef struct Errand {
    int member;         /* whose device is open */
    starling_task task; /* NULL only waits for the device */
    void *context;
} Errand;

/* Returns at once, unless the thread's queue is full. Once an errand has failed, the member's
 * later ones are skipped until queues_wait has reported it. */
int queues_post(Pool *pool, Errand errand, starling_error *error);

/* Waits for a member's errands and for its stream, or with -1 for all members'. */
int queues_wait(Pool *pool, int member, starling_error *error);

/* Lets the errands finish, and hands the threads back. */
void queues_pause(Pool *pool);

void queues_free(Queues *queues);

#endif
