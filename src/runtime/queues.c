#include "runtime/queues.h"

#include "base/event_count.h"

#include <math.h>
#include <stdlib.h>

/* A task for device LEAVE tells the thread to stop serving its queue. */
enum { QUEUE_LENGTH = 1024, LEAVE = -1 };

/* A ring that the caller's thread writes and one device thread reads. */
typedef struct Queue {
    _Alignas(64) EventCount posted;
    _Alignas(64) EventCount done;
    QueuedTask tasks[QUEUE_LENGTH];
} Queue;

typedef struct Worker {
    starling_worker public; /* first, so that starling_worker_array can find the rest */
    const Pool *pool;
    starling_error failure;
} Worker;

typedef struct Queues {
    Worker workers[MOST_DEVICES + 1]; /* by device */
    bool is_served;
    Queue by_thread[];
} Queues;

const void *starling_worker_array(const starling_worker *worker, const char *name)
{
    const Pool *pool = ((const Worker *)worker)->pool;
    const int column = pool->rows ? dataset_find(pool->rows, name) : -1;
    const DeviceColumn *own = column < 0 ? NULL : &pool->devices[worker->device].columns[column];
    if (!own || !own->is_filled || !worker->rows)
        return NULL;
    return own->origin.device +
           worker->first_row *
               column_row_bytes(dataset_column(pool->rows, column), pool->precision);
}

static int call_task(const Pool *pool, Worker *worker, QueuedTask queued)
{
    const PoolDevice *own = &pool->devices[queued.number];
    const ShardRows rows = shard_rows(&own->shard);
    worker->pool = pool;
    worker->public = (starling_worker){.device = queued.number,
                                       .name = own->name.text,
                                       .cuda_ordinal = is_gpu(&own->name) ? own->name.ordinal : -1,
                                       .stream = own->device->stream,
                                       .first_row = rows.first,
                                       .rows = rows.held_end - rows.first,
                                       .real_bytes = real_bytes(pool->precision)};
    worker->failure.message[0] = 0;
    const int status = queued.task(&worker->public, queued.context, &worker->failure);
    if (status && !worker->failure.message[0])
        error_set(&worker->failure, status, "a task returned %d", status);
    return status;
}

/* After a failure, tasks are skipped. Waits still happen, but do not replace that failure. */
static void perform(const Pool *pool, QueuedTask queued)
{
    Worker *worker = &pool->queues->workers[queued.number];
    Device *device = pool->devices[queued.number].device;
    starling_error later, *error = worker->failure.status ? &later : &worker->failure;
    if (worker->failure.status && queued.task)
        return;
    int status = device->backend->enter(device, error);
    if (!status)
        status = queued.task ? call_task(pool, worker, queued) : device_wait(device, error);
    error->status = status;
}

static void serve(void *context, int64_t index, int thread)
{
    (void)index;
    const Pool *pool = context;
    Queue *queue = &pool->queues->by_thread[thread];
    for (bool stays = true; stays; event_count_raise(&queue->done)) {
        const unsigned next = queue->done.value;
        event_count_wait(&queue->posted, next);
        const QueuedTask queued = queue->tasks[next % QUEUE_LENGTH];
        stays = queued.number != LEAVE;
        if (stays)
            perform(pool, queued);
    }
}

static void push(Queue *queue, QueuedTask queued)
{
    const unsigned next = queue->posted.value;
    event_count_wait(&queue->done, next - QUEUE_LENGTH);
    queue->tasks[next % QUEUE_LENGTH] = queued;
    event_count_raise(&queue->posted);
}

static Queue *queue_of(const Pool *pool, int number)
{
    return &pool->queues->by_thread[number % team_size(pool->team)];
}

int queues_post(Pool *pool, QueuedTask queued, starling_error *error)
{
    if (!pool->queues) {
        const size_t bytes = sizeof(Queues) + team_size(pool->team) * sizeof(Queue);
        if (!(pool->queues = aligned_alloc(_Alignof(Queues), bytes)))
            return NO_MEMORY(error);
        memset(pool->queues, 0, bytes);
    }
    if (!pool->queues->is_served)
        team_start(pool->team, serve, pool);
    pool->queues->is_served = true;
    push(queue_of(pool, queued.number), queued);
    return 0;
}

int queues_wait(Pool *pool, int number, starling_error *error)
{
    const int first = number < 0 ? 0 : number, end = number < 0 ? pool_size(pool) : number + 1;
    int status = 0;
    for (int i = first; pool->queues && i < end; i++)
        if (pool->devices[i].device)
            TRY(queues_post(pool, (QueuedTask){.number = i}, error));
    for (int i = first; pool->queues && i < end; i++) {
        Queue *queue = queue_of(pool, i);
        event_count_wait_for(&queue->done, queue->posted.value, INFINITY);
        starling_error *failure = &pool->queues->workers[i].failure;
        if (failure->status && !status) {
            *error = *failure;
            status = error_prefix(error, "%s: ", pool->devices[i].name.text);
        }
        failure->status = 0;
    }
    return status;
}

void queues_pause(Pool *pool)
{
    if (!pool->queues || !pool->queues->is_served)
        return;
    for (int thread = 0; thread < team_size(pool->team); thread++)
        push(&pool->queues->by_thread[thread], (QueuedTask){.number = LEAVE});
    team_join(pool->team);
    pool->queues->is_served = false;
}
