#include "runtime/data/tables.h"

#include "runtime/data/loading.h"

/* The device that keeps the tables which `active` reads. */
static const ActiveDevice *owner_of(const ActiveDevice *active)
{
    return is_gpu(&active->home->name) ? active : active->first_alike;
}

/* NULL if the device does not have the deployment's table number `table`. */
static DeviceTable *find(const ActiveDevice *active, int64_t table)
{
    PoolDevice *home = active->home;
    for (DeviceTable *item = home->tables; item < home->tables + home->table_count; item++)
        if (item->key == active->deployment->cost->tables[table].key &&
            item->bytes == active->deployment->layout->table_bytes[table])
            return item;
    return NULL;
}

int64_t tables_present_bytes(const ActiveDevice *active)
{
    const Layout *layout = active->deployment->layout;
    int64_t bytes = 0;
    for (int i = 0; i < layout->table_count; i++)
        bytes += find(active, i) ? arena_rounded(round_up(layout->table_bytes[i], 64)) : 0;
    return bytes;
}

/* A CPU reads the caller's own array in place, if it can. */
int tables_allocate(const ActiveDevice *active, starling_error *error)
{
    const Layout *layout = active->deployment->layout;
    PoolDevice *home = active->home;
    home->data.error = error;
    for (int i = 0; owner_of(active) == active && i < layout->table_count; i++) {
        const CostTable *table = &active->deployment->cost->tables[i];
        if (find(active, i))
            continue;
        void *lent = is_gpu(&home->name)
                         ? NULL
                         : (void *)dataset_in_place(table->data, 0, layout->precision);
        void *memory = lent ? lent : arena_take(&home->data, layout->table_bytes[i], DEVICE_MEMORY);
        TRY(home->data.status);
        home->tables[home->table_count++] =
            (DeviceTable){table->key, layout->table_bytes[i], memory, lent != NULL};
    }
    return 0;
}

/* The device's own copy of the step's table, if that has yet to be read; else NULL. */
static DeviceTable *find_unfilled(const ActiveDevice *active, const LoadStep *step)
{
    DeviceTable *item = find(active, step->table - active->deployment->cost->tables);
    return owner_of(active) == active && !item->is_filled ? item : NULL;
}

static int fill_device(ActiveDevice *active, void *context, starling_error *error)
{
    LoadStep *step = context;
    Device *device = active->home->device;
    DeviceTable *item = find_unfilled(active, step);
    if (!item)
        return 0;
    const Dataset *data = step->table->data;
    const ColumnLoad load = {
        data,         0,           step->deployment->pool->precision, 0, dataset_rows(data),
        item->memory, &step->meter};
    TRY(device->backend->load_column(device, &load, error));
    device->uploaded_bytes += item->bytes;
    item->is_filled = true;
    return 0;
}

static int fill(LoadStep *step, starling_error *error)
{
    int status = dataset_prepare(step->table->data, &(int){0}, 1, error);
    if (!status)
        status = deployment_run(step->deployment, fill_device, step, error);
    dataset_release(step->table->data, 0);
    return status;
}

static int bind(ActiveDevice *active, void *context, starling_error *error)
{
    (void)context;
    const int count = active->deployment->layout->table_count;
    Device *device = active->home->device;
    void *variable = NULL;
    for (int i = 0; i < count; i++)
        active->tables[i] = find(owner_of(active), i)->memory;
    TRY(device->backend->find_variable(active->code, "starling_tables", &variable, error));
    TRY(device_copy(device, variable, active->tables, count * (int64_t)sizeof(void *), error));
    return device_wait(device, error);
}

int tables_load(Deployment *deployment, starling_error *error)
{
    const Layout *layout = deployment->layout;
    for (int table = 0; table < layout->table_count; table++) {
        LoadStep step = {deployment, fill, &deployment->cost->tables[table],
                         .bytes = layout->table_bytes[table]};
        for (int i = 0; i < deployment->count; i++)
            step.copies += find_unfilled(&deployment->active[i], &step) != NULL;
        if (step.copies)
            TRY(loading_run(&step, error));
    }
    return layout->table_count ? deployment_run(deployment, bind, NULL, error) : 0;
}
