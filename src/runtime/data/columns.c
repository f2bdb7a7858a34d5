#include "runtime/data/columns.h"

#include "base/host.h"
#include "runtime/data/loading.h"

#include <stdlib.h>

static bool is_generated(const Deployment *deployment, int field)
{
    return dataset_column(deployment->pool->rows, deployment->layout->columns[field])->function;
}

static DeviceColumn *column_of(const ActiveDevice *active, int field)
{
    return &active->home->columns[active->deployment->layout->columns[field]];
}

/* The caller's own array, if it can serve as rows on the host. Only GPU kernels need padding. */
static char *lent_rows(const Deployment *deployment, int field)
{
    const Pool *pool = deployment->pool;
    return (char *)dataset_in_place(pool->rows, deployment->layout->columns[field],
                                    pool->precision);
}

/* Whether it is a CPU device that uses the replica of another. */
static bool shares_replica(const ActiveDevice *active)
{
    return !is_gpu(&active->home->name) && active->source != active;
}

/* The rows that all the active devices stream, in bytes. */
static int64_t streamed_bytes(const Deployment *deployment)
{
    int64_t count = 0;
    for (int i = 0; i < deployment->count; i++) {
        const ShardRows rows = shard_rows(&deployment->plan.devices[i].shard);
        count += rows.end - rows.held_end;
    }
    return count * deployment->layout->row_bytes;
}

int64_t columns_present_bytes(const ActiveDevice *active)
{
    const Layout *layout = active->deployment->layout;
    const int64_t rows = deployment_rows(active->deployment);
    int64_t bytes = 0;
    for (int i = 0; i < layout->column_count; i++)
        if (is_first_use(layout, i) && column_of(active, i)->is_allocated)
            bytes += arena_rounded(padded_bytes(rows, layout->column_bytes[i]));
    return bytes;
}

/* A copy between GPUs is checked by a kernel, so a deployment without code makes none. */
void columns_choose_sources(Deployment *deployment)
{
    for (int i = 0; i < deployment->count; i++) {
        ActiveDevice *active = &deployment->active[i];
        const DeviceName *own = &active->home->name, *first = &active->first_alike->home->name;
        const bool can_copy =
            !deployment_is_spread(deployment) &&
            (!is_gpu(own) || (active->code && (share_a_card(own, first) ||
                                               gpu_can_reach(own->ordinal, first->ordinal))));
        active->source = can_copy ? active->first_alike : active;
    }
}

/* Returns the origin. Kernels copy the padding too, so it must have been written. */
static char *allocate_held(Arena *arena, ShardRows rows, int64_t row_bytes)
{
    const int64_t count = rows.held_end - rows.first;
    char *memory = count ? arena_take(arena, padded_bytes(count, row_bytes), DEVICE_MEMORY) : NULL;
    if (!memory)
        return NULL;
    arena_zero(arena, memory, ROW_PADDING);
    arena_zero(arena, memory + count * row_bytes, 2 * ROW_PADDING);
    return origin_in(memory, rows.first, row_bytes);
}

/* Returns the origin. Pinned memory is copied at the bus's full speed, but a machine must keep some
 * that is not pinned. `all_bytes` is what all devices stream of all columns. */
static char *allocate_streamed(Arena *arena, ShardRows rows, int64_t row_bytes, int64_t all_bytes)
{
    const int64_t installed = host_installed_bytes();
    const int64_t bytes = (rows.end - rows.held_end) * row_bytes;
    if (!arena->status && all_bytes > installed)
        arena->status = FAIL(arena->error, STARLING_NO_RESOURCE,
                             "%s of data would stay on the host, which has %s",
                             number_bytes(all_bytes).text, number_bytes(installed).text);
    if (arena->status)
        return NULL;
    char *memory = all_bytes <= installed / 2 ? arena_take(arena, bytes, VISIBLE_MEMORY) : NULL;
    arena->status = 0;
    memory = memory ? memory : arena_take(arena, bytes, HOST_MEMORY);
    return memory ? memory - rows.held_end * row_bytes : NULL;
}

int columns_allocate(const ActiveDevice *active, starling_error *error)
{
    const Deployment *deployment = active->deployment;
    const ShardRows rows = shard_rows(&active->plan->shard);
    Arena *arena = &active->home->data;
    arena->error = error;
    for (int i = 0; !shares_replica(active) && i < deployment->layout->column_count; i++) {
        if (column_of(active, i)->is_allocated)
            continue;
        const int64_t bytes = deployment->layout->column_bytes[i];
        char *lent = lent_rows(deployment, i);
        Origin origin = {.device = lent && !is_gpu(&active->home->name)
                                       ? lent
                                       : allocate_held(arena, rows, bytes)};
        if (rows.end > rows.held_end && !is_generated(deployment, i))
            origin.host =
                lent ? lent : allocate_streamed(arena, rows, bytes, streamed_bytes(deployment));
        TRY(arena->status);
        *column_of(active, i) = (DeviceColumn){origin, .is_allocated = true};
    }
    return 0;
}

/* For a column that its reader keeps whole. Moving the rows out through a buffer frees them as it
 * goes, where load_column would keep all of them on the host, beside the streamed rows. */
static int load_through_buffer(Device *device, ColumnLoad load, int64_t row_bytes,
                               starling_error *error)
{
    char *to = load.origin + load.first * row_bytes,
         *rows = malloc((size_t)(load.count * row_bytes));
    if (!rows)
        return NO_MEMORY(error);
    load.origin = rows - load.first * row_bytes;
    int status = read_column(&load, error);
    if (!status)
        status = device_copy(device, to, rows, load.count * row_bytes, error);
    free(rows);
    return status;
}

/* Devices that read the file go in a first round, and those that have a source in a second. */
typedef struct Filling {
    ReadMeter *meter;
    bool is_second;
    uint64_t checksums[STARLING_MOST_COLUMNS]; /* by field, of the GPU that others copy from */
    bool has_bad_copy[MOST_DEVICES];           /* by active device */
} Filling;

static int64_t replica_bytes(const Deployment *deployment, int field)
{
    return deployment_rows(deployment) * deployment->layout->column_bytes[field];
}

static int take_checksum(const ActiveDevice *active, int field, uint64_t *sum,
                         starling_error *error)
{
    return active->home->device->backend->checksum(
        active->code, column_of(active, field)->origin.device,
        replica_bytes(active->deployment, field), sum, error);
}

/* Whether another GPU has yet to copy a column from `source`. */
static bool will_be_copied(const ActiveDevice *source, int field)
{
    const Deployment *deployment = source->deployment;
    if (!is_gpu(&source->home->name) || is_generated(deployment, field))
        return false;
    for (const ActiveDevice *other = source + 1; other < deployment->active + deployment->count;
         other++)
        if (other->source == source && !column_of(other, field)->is_filled)
            return true;
    return false;
}

/* Sets `*copied` if the whole column has arrived from the device's source. Behind an IOMMU a copy
 * can report success and leave zeros or rubbish, and a link that has done so is not used again. */
static int copy_from_source(const ActiveDevice *active, int field, Filling *filling, bool *copied,
                            starling_error *error)
{
    Device *device = active->home->device;
    const Transfer transfer = {column_of(active, field)->origin.device,
                               column_of(active->source, field)->origin.device,
                               replica_bytes(active->deployment, field)};
    *copied = false;
    if (!filling->has_bad_copy[active->index])
        TRY(device->backend->copy_from_peer(device, active->source->home->device, transfer, copied,
                                            error));
    if (!*copied)
        return 0;
    uint64_t sum = 0;
    TRY(take_checksum(active, field, &sum, error));
    *copied = sum == filling->checksums[field];
    filling->has_bad_copy[active->index] = !*copied;
    return 0;
}

/* Fills a column that comes from a file or from the caller. */
static int fill_column(const ActiveDevice *active, int field, Filling *filling,
                       starling_error *error)
{
    const Deployment *deployment = active->deployment;
    const Pool *pool = deployment->pool;
    Device *device = active->home->device;
    const Origin origin = column_of(active, field)->origin;
    const ShardRows rows = shard_rows(&active->plan->shard);
    const int64_t row_bytes = deployment->layout->column_bytes[field];
    const bool is_lent = lent_rows(deployment, field);
    ColumnLoad load = {pool->rows,    deployment->layout->columns[field], pool->precision,
                       rows.first,    rows.held_end - rows.first,         origin.device,
                       filling->meter};
    active->home->filled_from = "host";
    if (is_lent && !is_gpu(&device->name))
        return 0;
    device->uploaded_bytes += load.count * row_bytes;
    bool is_there = shares_replica(active) || !load.count;
    if (!is_there && active->source != active) {
        TRY(copy_from_source(active, field, filling, &is_there, error));
        active->home->filled_from = is_there ? active->source->home->name.text : "host";
    }
    if (!is_there)
        TRY(streamed_bytes(deployment) && dataset_is_read_whole(pool->rows, load.column)
                ? load_through_buffer(device, load, row_bytes, error)
                : device->backend->load_column(device, &load, error));
    load.first = rows.held_end;
    load.count = rows.end - rows.held_end;
    load.origin = origin.host;
    return load.count && !is_lent ? read_column(&load, error) : 0;
}

static int fill_device(ActiveDevice *active, void *context, starling_error *error)
{
    Filling *filling = context;
    if ((active->source != active) != filling->is_second)
        return 0;
    for (int i = 0; i < active->deployment->layout->column_count; i++) {
        DeviceColumn *column = column_of(active, i);
        const bool is_missing = !column->is_filled;
        if (is_missing && shares_replica(active))
            *column = *column_of(active->source, i);
        if (is_missing && !is_generated(active->deployment, i))
            TRY(fill_column(active, i, filling, error));
        column->is_filled = true;
        active->origins[i] = column->origin;
        if (will_be_copied(active, i))
            TRY(take_checksum(active, i, &filling->checksums[i], error));
    }
    return 0;
}

static void warn_of_bad_copy(const ActiveDevice *active)
{
    text_format(&active->deployment->pool->warnings,
                "rows that were copied from %s to %s arrived damaged, so they were read from the "
                "host instead. An IOMMU can cause that, and may spoil other programs' copies too\n",
                active->source->home->name.text, active->home->name.text);
}

static int fill(LoadStep *step, starling_error *error)
{
    Deployment *deployment = step->deployment;
    int missing[STARLING_MOST_COLUMNS], count = 0;
    for (int field = 0; field < deployment->layout->column_count; field++) {
        bool is_missing = false;
        for (int i = 0; i < deployment->count; i++)
            is_missing |= !column_of(&deployment->active[i], field)->is_filled;
        if (is_missing)
            missing[count++] = deployment->layout->columns[field];
    }
    TRY(dataset_prepare(deployment->pool->rows, missing, count, error));
    Filling filling = {.meter = &step->meter};
    TRY(deployment_run(deployment, fill_device, &filling, error));
    filling.is_second = true;
    TRY(deployment_run(deployment, fill_device, &filling, error));
    for (int i = 0; i < deployment->count; i++)
        if (filling.has_bad_copy[i])
            warn_of_bad_copy(&deployment->active[i]);
    return columns_generate(deployment, error);
}

/* What a device will read from files. */
static int64_t missing_bytes(const ActiveDevice *active)
{
    const Layout *layout = active->deployment->layout;
    const ShardRows rows = shard_rows(&active->plan->shard);
    int64_t bytes = 0;
    for (int i = 0; active->source == active && i < layout->column_count; i++)
        if (is_first_use(layout, i) && !column_of(active, i)->is_filled &&
            !is_generated(active->deployment, i))
            bytes += layout->column_bytes[i];
    return bytes * (rows.end - rows.first);
}

int columns_load(Deployment *deployment, starling_error *error)
{
    const bool is_spread = deployment_is_spread(deployment);
    LoadStep step = {deployment, .work = fill};
    for (int i = 0; i < deployment->count; i++) {
        const int64_t bytes = missing_bytes(&deployment->active[i]);
        step.bytes = is_spread ? step.bytes + bytes : larger(step.bytes, bytes);
        step.copies += bytes && !is_spread;
    }
    return places_rows(deployment->layout) ? loading_run(&step, error) : 0;
}

/* Only the rows that stay on the device. Streamed ones are generated as they pass. */
static int generate(ActiveDevice *active, void *context, starling_error *error)
{
    (void)context;
    const Shard *shard = &active->plan->shard;
    Device *device = active->home->device;
    StarlingRowLaunch launch = {shard->view, .first = band_chunk(&shard->view, shard->bands.first),
                                .last = shard->held_end};
    if (launch.first >= launch.last ||
        (shares_replica(active) && active->origins[0].device == active->source->origins[0].device))
        return 0;
    for (int i = 0; i < active->deployment->layout->column_count; i++)
        launch.columns[i] = (const unsigned char *)active->origins[i].device;
    TRY(device->backend->run_rows(active->code, ROWS_GENERATE, &launch, error));
    return device_wait(device, error);
}

int columns_generate(Deployment *deployment, starling_error *error)
{
    const Layout *layout = deployment->layout;
    bool is_stale = false;
    uint64_t generator = deployment->code_hash;
    for (int i = 0; i < layout->table_count; i++)
        generator ^= deployment->cost->tables[i].key;
    for (int field = 0; layout->has_generated && field < layout->column_count; field++) {
        for (int i = 0; is_generated(deployment, field) && i < deployment->count; i++) {
            DeviceColumn *column = column_of(&deployment->active[i], field);
            is_stale |= column->generator != generator;
            column->generator = generator;
        }
    }
    return is_stale ? deployment_compute(deployment, generate, NULL, error) : 0;
}
