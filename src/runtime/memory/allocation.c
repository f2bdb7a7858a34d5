#include "runtime/memory/allocation.h"

#include "base/hash.h"
#include "runtime/data/columns.h"
#include "runtime/data/tables.h"

/* A device is timed on one band in this many. */
enum { BANDS_PER_TIMED = 32 };

static int allocate(ActiveDevice *active, void *context, starling_error *error)
{
    const Deployment *deployment = active->deployment;
    const CardNeed need = plan_card_need(&deployment->plan, active->index);
    const int64_t limit = deployment->pool->memory.limit;
    PoolDevice *home = active->home;
    home->shard = active->plan->shard;
    home->data.device = home->device;
    home->device->limit = limit;
    home->device->ceiling = limit - need.context - need.local - home->unforeseen;
    if (deployment->work)
        TRY(deployment->work->allocate(active, context, error));
    TRY(tables_allocate(active, error));
    return places_rows(deployment->layout) ? columns_allocate(active, error) : 0;
}

int allocation_take(Deployment *deployment, starling_error *error)
{
    columns_choose_sources(deployment);
    return deployment_run(deployment, allocate, NULL, error);
}

/* Whether the devices of all the ranks differ in model or size. */
static int find_unlike(const Deployment *deployment, bool *are_unlike, starling_error *error)
{
    const char *first = deployment->active[0].home->device->description;
    int odd_rank = 0;
    TRY(cluster_find_odd(deployment->pool->cluster, hash_bytes(0, first, strlen(first)), &odd_rank,
                         error));
    *are_unlike = odd_rank > 0;
    for (int i = 1; i < deployment->count; i++)
        *are_unlike |= strcmp(deployment->active[i].home->device->description, first) != 0;
    return cluster_any(deployment->pool->cluster, are_unlike, error);
}

/* Each is timed on no more rows than the plan gave it. One that got none counts as the slowest. */
int allocation_measure(Deployment *deployment, bool *measured, starling_error *error)
{
    *measured = false;
    if (deployment->work && deployment->plan.placement == PLACE_SHARD)
        TRY(find_unlike(deployment, measured, error));
    if (!*measured)
        return 0;
    for (int i = 0; i < deployment->count; i++) {
        Shard *shard = &deployment->plan.devices[i].shard;
        const int bands = (int)smaller(divide_up(shard->view.bands, BANDS_PER_TIMED),
                                       shard->bands.end - shard->bands.first);
        shard->bands = (Bands){0, bands};
        shard->held_end = band_chunk(&shard->view, bands);
    }
    TRY(allocation_take(deployment, error));
    TRY(tables_load(deployment, error));
    TRY(columns_load(deployment, error));
    TRY(deployment_compute(deployment, deployment->work->measure, NULL, error));
    pool_evict(deployment->pool);
    return 0;
}
