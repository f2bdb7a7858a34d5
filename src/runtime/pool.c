#include "base/clock.h"
#include "runtime/queues.h"

#include <math.h>
#include <stdlib.h>

static void evict_device(void *context, int number)
{
    const Pool *pool = context;
    PoolDevice *own = &pool->devices[number];
    if (own->device)
        device_wait(own->device, &(starling_error){0});
    for (const PoolUser *user = pool->users; user; user = user->next)
        user->release(user->context, number);
    arena_clear(&own->data);
    if (own->columns)
        memset(own->columns, 0, dataset_column_limit(pool->rows) * sizeof *own->columns);
    own->table_count = 0;
    own->shard = (Shard){0};
    own->filled_from = NULL;
}

void pool_evict(Pool *pool)
{
    pool_release(pool, evict_device, pool);
    for (PoolUser *user = pool->users; user; user = user->next)
        user->is_ready = false;
}

static void close_device(void *context, int number)
{
    PoolDevice *own = &((Pool *)context)->devices[number];
    if (own->device)
        own->device->backend->close(own->device);
    own->device = NULL;
    own->unforeseen = 0;
}

void pool_close_devices(Pool *pool)
{
    pool_evict(pool);
    pool_release(pool, close_device, pool);
}

Listener pool_listener(const Pool *pool, bool of_load)
{
    return pool->listener.function && !(of_load && pool->progress_has_pool) ? pool->listener
                                                                            : pool->watcher;
}

bool pool_announce(const Pool *pool, const char *notice)
{
    const starling_progress progress = {.iteration = -1,
                                        .best_cost = INFINITY,
                                        .seconds_left = -1,
                                        .notice = notice,
                                        .is_wrecked = pool->is_poisoned};
    const Listener listener = pool_listener(pool, false);
    return listener.function && listener.function(&progress, listener.context);
}

static int find_card(PoolDevice *own, starling_error *error)
{
    TRY(gpu_describe(own->name.ordinal, &own->card, error));
    if (own->name.size > own->card.multiprocessors)
        return FAIL(error, STARLING_NO_RESOURCE, "the card has only %d multiprocessors",
                    own->card.multiprocessors);
    return gpu_check_usable(&own->card, error);
}

/* A CPU follows the devices. It is the only device if they were all left out. */
static int add_devices(Pool *pool, const DeviceList *names, starling_error *error)
{
    for (int i = 0; i < names->count; i++) {
        PoolDevice *own = &pool->devices[pool->count];
        *own = (PoolDevice){.name = names->names[i]};
        if (!is_gpu(&own->name) || !find_card(own, error)) {
            pool->count++;
            continue;
        }
        error_prefix(error, "%s: ", own->name.text);
        if (!pool->has_fallback)
            return error->status;
        text_format(&pool->warnings, "left out %s\n", error->message);
    }
    pool->devices[pool->count] = (PoolDevice){.name = {PROCESSOR_CPU, .text = "cpu"}};
    pool->count += !pool->count;
    pool->has_fallback &= is_gpu(&pool->devices[0].name);
    for (int i = 0; pool->rows && i < pool_size(pool); i++)
        if (!(pool->devices[i].columns =
                  calloc((size_t)dataset_column_limit(pool->rows), sizeof(DeviceColumn))))
            return NO_MEMORY(error);
    return team_open(pool_size(pool), &pool->team, error);
}

int pool_open(const Pool *wanted, const DeviceList *names, Pool **pool, starling_error *error)
{
    const double start = clock_seconds();
    Pool *opened = calloc(1, sizeof *opened);
    if (!opened) {
        dataset_close(wanted->rows);
        return NO_MEMORY(error);
    }
    *opened = *wanted;
    opened->are_gpus_optional = names->is_optional;
    opened->devices = calloc((size_t)names->count + 1, sizeof(PoolDevice));
    const int status = opened->devices ? add_devices(opened, names, error) : NO_MEMORY(error);
    opened->open_seconds = clock_seconds() - start;
    if (status)
        pool_close(opened);
    else
        *pool = opened;
    return status;
}

void pool_close(Pool *pool)
{
    if (!pool)
        return;
    if (pool->is_poisoned) {
        /* Its threads still use it. Keeping it on a list tells a leak checker so. */
        static Pool *_Atomic poisoned;
        pool->next_poisoned = atomic_exchange(&poisoned, pool);
        return;
    }
    if (pool->team)
        pool_close_devices(pool);
    free(pool->queues);
    team_close(pool->team);
    for (int i = 0; pool->devices && i < pool_size(pool); i++)
        free(pool->devices[i].columns);
    dataset_close(pool->rows);
    text_free(&pool->warnings);
    free(pool->devices);
    free(pool);
}
