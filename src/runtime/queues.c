#include "runtime/queues.h"

#include "base/event_count.h"

#include <math.h>
#include <stdlib.h>

enum { QUEUE_LENGTH = 1024, LEAVE = -1 };

typedef struct Queue {
    _Alignas(64) EventCount posted;
    _Alignas(64) EventCount done;
    Errand errands[QUEUE_LENGTH];
} Queue;

/* A worker is the start of this. */
typedef struct Desk {
    starling_worker worker;
    const Pool *pool;
    starling_error failure;
} Desk;

struct Queues {
    Queue *by_thread;
    Desk *by_member;
    bool is_served;
};

const void *starling_worker_array(const starling_worker *worker, const char *name)
{
    const Pool *pool = ((const Desk *)worker)->pool;
    const int column = pool->rows ? dataset_find(pool->rows, name) : -1;
    const Replica *replica = column < 0 ? NULL : &pool->members[worker->device].columns[column];
    if (!replica || !replica->is_filled || !worker->rows)
        return NULL;
    return replica->origin.device +
           worker->first_row *
               column_row_bytes(dataset_column(pool->rows, column), pool->precision);
}

static int call_task(Desk *desk, const Member *member, Errand errand)
{
    const int64_t first = holding_first_row(&member->holding);
    desk->worker = (starling_worker){
        .device = errand.member,
        .name = member->name.text,
        .cuda_ordinal = member->name.processor == PROCESSOR_GPU ? member->name.ordinal : -1,
        .stream = member->device->stream,
        .first_row = first,
        .rows = holding_held_end_row(&member->holding) - first,
        .real_bytes = real_bytes(desk->pool->precision)};
    desk->failure.message[0] = 0;
    const int status = errand.task(&desk->worker, errand.context, &desk->failure);
    if (status && !desk->failure.message[0])
        error_set(&desk->failure, status, "a task returned %d", status);
    return status;
}

static void perform(const Pool *pool, Errand errand)
{
    Desk *desk = &pool->queues->by_member[errand.member];
    const Member *member = &pool->members[errand.member];
    Device *device = member->device;
    starling_error later;
    desk->pool = pool;
    if (desk->failure.status) {
        if (!errand.task && !device->backend->enter(device, &later))
            device->backend->wait(device, &later);
        return;
    }
    int status = device->backend->enter(device, &desk->failure);
    if (!status)
        status = errand.task ? call_task(desk, member, errand)
                             : device->backend->wait(device, &desk->failure);
    desk->failure.status = status;
}

static void serve(void *context, int64_t index, int thread)
{
    (void)index;
    const Pool *pool = context;
    Queue *queue = &pool->queues->by_thread[thread];
    for (bool stays = true; stays; event_count_raise(&queue->done)) {
        const unsigned next = queue->done.value;
        event_count_wait(&queue->posted, next);
        const Errand errand = queue->errands[next % QUEUE_LENGTH];
        stays = errand.member != LEAVE;
        if (stays)
            perform(pool, errand);
    }
}

static void push(Queue *queue, Errand errand)
{
    const unsigned next = queue->posted.value;
    event_count_wait(&queue->done, next - QUEUE_LENGTH);
    queue->errands[next % QUEUE_LENGTH] = errand;
    event_count_raise(&queue->posted);
}

static Queue *queue_of(const Pool *pool, int member)
{
    return &pool->queues->by_thread[member % team_size(pool->team)];
}

static int make_queues(Pool *pool, starling_error *error)
{
    const int threads = team_size(pool->team);
    Queues made = {aligned_alloc(_Alignof(Queue), threads * sizeof(Queue)),
                   calloc((size_t)pool_members(pool), sizeof(Desk)), false};
    if (!made.by_thread || !made.by_member || !(pool->queues = malloc(sizeof made))) {
        free(made.by_thread);
        free(made.by_member);
        return NO_MEMORY(error);
    }
    for (int thread = 0; thread < threads; thread++)
        made.by_thread[thread] = (Queue){0};
    *pool->queues = made;
    return 0;
}

int queues_post(Pool *pool, Errand errand, starling_error *error)
{
    if (!pool->queues)
        TRY(make_queues(pool, error));
    if (!pool->queues->is_served)
        team_start(pool->team, serve, pool);
    pool->queues->is_served = true;
    push(queue_of(pool, errand.member), errand);
    return 0;
}

int queues_wait(Pool *pool, int member, starling_error *error)
{
    const int first = member < 0 ? 0 : member, end = member < 0 ? pool_members(pool) : member + 1;
    int status = 0;
    for (int i = first; pool->queues && i < end; i++)
        if (pool->members[i].device)
            TRY(queues_post(pool, (Errand){.member = i}, error));
    for (int i = first; pool->queues && i < end; i++) {
        Queue *queue = queue_of(pool, i);
        event_count_wait_for(&queue->done, queue->posted.value, INFINITY);
        starling_error *failure = &pool->queues->by_member[i].failure;
        if (failure->status && !status) {
            *error = *failure;
            status = error_prefix(error, "%s: ", pool->members[i].name.text);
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
        push(&pool->queues->by_thread[thread], (Errand){.member = LEAVE});
    team_join(pool->team);
    pool->queues->is_served = false;
}

void queues_free(Queues *queues)
{
    if (queues) {
        free(queues->by_thread);
        free(queues->by_member);
    }
    free(queues);
}
