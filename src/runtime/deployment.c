#include "runtime/deployment.h"

#include "base/clock.h"
#include "data/dataset_select.h"

#include <math.h>
#include <stdlib.h>

/* NULL if the pool's device `number` is not active. */
static ActiveDevice *find_active(const Deployment *deployment, int number)
{
    for (int i = 0; i < deployment->count; i++)
        if (deployment->active[i].home == &deployment->pool->devices[number])
            return &deployment->active[i];
    return NULL;
}

typedef struct Call {
    const Deployment *deployment;
    DeviceTask task;
    void *context;
} Call;

static int call_if_active(void *context, int number, starling_error *error)
{
    const Call *call = context;
    ActiveDevice *active = find_active(call->deployment, number);
    return active ? call->task(active, call->context, error) : 0;
}

int deployment_run(Deployment *deployment, DeviceTask task, void *context, starling_error *error)
{
    Call call = {deployment, task, context};
    return pool_run(deployment->pool, INFINITY, call_if_active, &call, error);
}

int deployment_compute(Deployment *deployment, DeviceTask task, void *context,
                       starling_error *error)
{
    Call call = {deployment, task, context};
    const double deadline = faults_deadline(deployment->cost, deployment->iterations);
    const int status = pool_run(deployment->pool, deadline, call_if_active, &call, error);
    TRY(faults_report(deployment, error));
    return status;
}

static void unload(ActiveDevice *active)
{
    if (active->deployment->work)
        active->deployment->work->release(active->work);
    if (active->code)
        active->code->device->backend->unload_code(active->code);
    free(active->code);
    active->code = NULL;
}

static void release(void *deployment, int number)
{
    ActiveDevice *active = find_active(deployment, number);
    if (active)
        unload(active);
}

static Text *binary_for(Deployment *deployment, Target target)
{
    const PoolDevice *devices = deployment->pool->devices;
    int first = 0;
    while (devices[first].card.target.processor != target.processor ||
           devices[first].card.target.architecture != target.architecture)
        first++;
    return &deployment->binaries[first];
}

void deployment_activate(Deployment *deployment, const DeviceNumbers *devices)
{
    if (deployment->count)
        pool_release(deployment->pool, release, deployment);
    deployment->user.is_ready = false;
    deployment->count = devices->count;
    for (int i = 0; i < devices->count; i++) {
        ActiveDevice *active = &deployment->active[i];
        PoolDevice *home = &deployment->pool->devices[devices->numbers[i]];
        *active = (ActiveDevice){deployment,
                                 i,
                                 home,
                                 &deployment->plan.devices[i],
                                 active->work,
                                 binary_for(deployment, home->card.target),
                                 .first_alike = deployment->active};
        while (active->first_alike->home->name.processor != home->name.processor)
            active->first_alike++;
    }
}

int deployment_open(Deployment *deployment, Pool *pool, const Cost *cost, const DeviceWork *work,
                    starling_error *error)
{
    /* A comparison with text reads its column, which must then have the rows that the others will.
     */
    if (pool->rows && dataset_allow_missing(pool->rows, cost_selects_rows(cost)))
        pool_evict(pool);
    deployment->active = calloc((size_t)pool->count, sizeof *deployment->active);
    if (!deployment->active)
        return NO_MEMORY(error);
    deployment->pool = pool;
    deployment->user = (PoolUser){pool->users, release, deployment, false};
    pool->users = &deployment->user;
    deployment->work = work;
    deployment->cost = cost;
    deployment->layout = &deployment->generated.layout;
    for (int i = 0; i < pool->count; i++)
        deployment->wanted.numbers[deployment->wanted.count++] = i;
    deployment_activate(deployment, &deployment->wanted);
    TRY(source_generate(cost, pool->rows, pool->precision, &deployment->generated, error));
    deployment->code_hash = source_hash(&deployment->generated);
    return 0;
}

void deployment_forget_binaries(Deployment *deployment)
{
    for (int i = 0; i < COUNT_OF(deployment->binaries); i++)
        text_free(&deployment->binaries[i]);
    deployment->user.is_ready = false;
}

void deployment_close(Deployment *deployment)
{
    if (!deployment->pool || deployment->pool->is_poisoned)
        return;
    pool_release(deployment->pool, release, deployment);
    PoolUser **link = &deployment->pool->users;
    while (*link != &deployment->user)
        link = &(*link)->next;
    *link = deployment->user.next;
    deployment_forget_binaries(deployment);
    text_free(&deployment->missing);
    source_free(&deployment->generated);
    free(deployment->active);
    memset(deployment, 0, sizeof *deployment);
}

/* A kernel runs only on GPUs, and a plugin where it says. */
static int check_processor(const Cost *cost, const DeviceName *name, starling_error *error)
{
    const char *key = cost->cuda ? "cost.cuda" : cost->plugin;
    starling_error why_not = {0};
    if (is_gpu(name) && cost->plugin && !(cost->custom.entry->processors & STARLING_ON_GPU))
        return FAIL(error, STARLING_NO_RESOURCE, "%s runs only on CPUs, not on %s", key,
                    name->text);
    if (is_gpu(name) || cost_runs_on_cpus(cost))
        return 0;
    const bool has_none = gpu_count(&(int){0}, &why_not);
    return FAIL(error, STARLING_NO_RESOURCE, "%s runs only on GPUs, not on %s%s%s", key, name->text,
                has_none ? ". There is none: " : "", why_not.message);
}

static int compile_for_all(Deployment *deployment, starling_error *error)
{
    const bool needs_code = deployment->work || deployment->layout->has_generated;
    for (int i = 0; needs_code && i < deployment->count; i++) {
        const ActiveDevice *active = &deployment->active[i];
        TRY(check_processor(deployment->cost, &active->home->name, error));
        if (!active->binary->length)
            TRY(compile(&deployment->generated, active->home->card.target, active->binary, error));
    }
    return 0;
}

/* False if there are none. */
static bool drop_islands(Deployment *deployment)
{
    IslandLayout *islands = &deployment->generated.layout.islands;
    const bool has_them = islands->axes;
    deployment->refuses_islands |= has_them;
    *islands = (IslandLayout){0};
    return has_them;
}

int deployment_compile(Deployment *deployment, starling_error *error)
{
    const double start = clock_seconds();
    int status = compile_for_all(deployment, error);
    while (status == STARLING_BAD_INPUT &&
           (drop_islands(deployment) || compile_with_less(&deployment->generated))) {
        deployment_forget_binaries(deployment);
        status = compile_for_all(deployment, error);
    }
    deployment->compile_seconds += clock_seconds() - start;
    return status;
}

int deployment_prefer_what_compiles(Deployment *deployment, starling_error *error)
{
    Pool *pool = deployment->pool;
    if (!pool->are_gpus_optional)
        return 0;
    const double start = clock_seconds();
    const int status = pool->has_fallback ? compile_for_all(deployment, error) : 0;
    deployment->compile_seconds += clock_seconds() - start;
    bool is_refused = status == STARLING_BAD_INPUT;
    TRY(is_refused ? 0 : status);
    TRY(cluster_any(pool->cluster, &is_refused, error));
    pool->are_gpus_optional = !is_refused;
    if (is_refused && pool->has_fallback) {
        deployment->wanted = (DeviceNumbers){{pool->count}, 1};
        deployment_activate(deployment, &deployment->wanted);
    }
    return 0;
}

static int load_code(ActiveDevice *active, void *context, starling_error *error)
{
    (void)context;
    const Layout *layout = active->deployment->layout;
    PoolDevice *home = active->home;
    unload(active);
    Device *device = home->device;
    if (!device)
        TRY((is_gpu(&home->name) ? gpu_open : cpu_open)(&home->name, &device, error));
    home->device = device;
    if (!active->binary->length)
        return 0;
    if (!(active->code = calloc(1, device->backend->code_size)))
        return NO_MEMORY(error);
    *active->code = (Code){device, *layout, .tuning = tuning_for(layout, home->card.target)};
    return device->backend->load_code(active->code, active->binary, error);
}

int deployment_load_code(Deployment *deployment, starling_error *error)
{
    const double start = clock_seconds();
    const int status = deployment_run(deployment, load_code, NULL, error);
    deployment->pool->open_seconds += clock_seconds() - start;
    return status;
}
